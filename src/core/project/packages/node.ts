import { parse as parseYaml } from 'yaml';
import { createGlobMatcher } from '../../base/globs';
import { normalizeUserPath } from '../../base/paths';
import { type DetectedPackage, SCRIPT_EXTENSIONS } from './package';
import { getRelativePath, getStrings, getTable, listAncestors, type SourceTree } from './source-tree';

const LOCKFILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
};
type PackageManager = keyof typeof LOCKFILES;
const PACKAGE_MANAGERS = Object.keys(LOCKFILES) as PackageManager[];

const TEST_SCRIPT_NAMES = ['test', 'test:ci', 'test:run', 'test:once', 'test:unit'];
/** Matches a script that reruns on file changes, and so never exits. */
const WATCH_MODE =
  /--watch(All|-all)?(=true)?(?=\s|$)(?!\s+false)|\b(vitest (watch|dev)|nodemon)\b|\b(mocha|vitest|ava)\b[^&|;]* -w\b/;
/** For the last command of a script: the argument that makes a runner exit after one run. */
const SINGLE_RUN_ARGUMENTS: [script: RegExp, argument: string][] = [
  [/\bvitest\b(?!.*\brun\b)/, '--run'],
  [/\b(react-scripts|craco|react-app-rewired) test\b(?!.*--watchAll=false)/, '--watchAll=false'],
  [/\bng test\b(?!.*(--watch[= ]false|--no-watch))/, '--watch=false'],
  [/\bkarma start\b(?!.*--single-run)/, '--single-run'],
];
/** Scripts that take test files, with the files that each runs when it has no config. */
const SELECTABLE_SCRIPTS: [script: RegExp, globs: string[]][] = [
  [/^node --test$/, ['**/*.test.{js,mjs,cjs}', 'test/*.{js,mjs,cjs}']],
  [/^jest$/, ['**/*.{test,spec}.{js,jsx,ts,tsx}']],
  [/^(vitest( run| --run)?|bun test)$/, [`**/*.{test,spec}.${SCRIPT_EXTENSIONS}`]],
  [/^mocha$/, ['test/*.{js,mjs,cjs}']],
];
const RUNNER_CONFIG = /^((jest|vitest|vite|node)\.(config|workspace)\.|\.mocharc|test\/mocha\.opts|bunfig\.toml)/;
const DEPENDENCY_KEYS = ['dependencies', 'devDependencies', 'optionalDependencies'];

/**
 * Detects the packages of each workspace and each standalone package. A nested package that is in no workspace counts
 * only if it has its own lockfile.
 */
export function detectNodePackages(tree: SourceTree): DetectedPackage[] {
  const directories = tree.findDirectories('package.json');
  const enclosingWorkspace = findWorkspaceRoot(tree, tree.projectDirectory);
  const roots = directories.filter((directory) => {
    if (directory === tree.projectDirectory) return true;
    if (tree.isAuxiliary(directory) || findWorkspaceRoot(tree, directory) !== undefined) return false;
    const isNested = listAncestors(directory).some((ancestor) => directories.includes(ancestor));
    return !isNested || findLockfileManager(tree, directory) !== undefined;
  });
  const workspaces = new Set([
    ...roots.map((root) => (root === tree.projectDirectory ? (enclosingWorkspace ?? root) : root)),
    // A project such as `apps/` has members of a workspace above it, and no manifest of its own.
    ...directories.flatMap((directory) => {
      const workspace = findWorkspaceRoot(tree, directory);
      return workspace !== undefined && !directories.includes(workspace) ? [workspace] : [];
    }),
  ]);
  return [...workspaces].flatMap((workspace) => {
    const members = directories.filter((directory) => findWorkspaceRoot(tree, directory) === workspace);
    return detectWorkspacePackages(tree, workspace, directories.includes(workspace), members);
  });
}

/**
 * Returns the builds that the tests need, the root, and then the `members` unless the root has a test command. A
 * package that is in no workspace is a workspace without `members`.
 */
function detectWorkspacePackages(
  tree: SourceTree,
  root: string,
  isInProject: boolean,
  members: string[],
): DetectedPackage[] {
  const manager = detectManager(tree, root);
  const createPackage = (directory: string): DetectedPackage => ({
    ecosystem: 'node',
    directory,
    setup: [],
    ...detectTestCommands(tree, directory, manager),
    otherCommands: ['lint', 'build']
      .filter((name) => name in readScripts(tree, directory))
      .map((name) => [manager, 'run', name]),
  });
  const rootPackage: DetectedPackage = isInProject
    ? createPackage(root)
    : { ecosystem: 'node', directory: root, setup: [] };
  const hasDependencies = members.length > 0 || listDependencies(readManifest(tree, root)).length > 0;
  // A package with tests and no dependency gets a setup too, for the card that adds its first one.
  if (hasDependencies || rootPackage.check || findLockfileManager(tree, root))
    rootPackage.setup = [getInstallCommand(tree, root, manager)];
  const packages = [rootPackage, ...(rootPackage.check ? [] : members.map(createPackage))];
  const testedDirectories = rootPackage.check
    ? [root, ...members]
    : packages.filter(({ check }) => check).map(({ directory }) => directory);
  const { pretest, test } = readScripts(tree, root);
  const isBuiltByTestScript = rootPackage.check && /\b(build|turbo|nx|wireit)\b/.test(`${pretest} ${test}`);
  const builds = (isBuiltByTestScript ? [] : listUnbuiltDependencies(tree, root, testedDirectories)).map(
    (directory): DetectedPackage => ({ ecosystem: 'node', directory, setup: [], check: [manager, 'run', 'build'] }),
  );
  return [...builds, ...packages];
}

function readManifest(tree: SourceTree, directory: string): Record<string, unknown> {
  return tree.parse(directory, 'package.json', JSON.parse);
}

function readScripts(tree: SourceTree, directory: string): Record<string, string | undefined> {
  const scripts = Object.entries(getTable(readManifest(tree, directory), 'scripts'));
  return Object.fromEntries(scripts.map(([name, script]) => [name, String(script).trim()]));
}

function listDependencies(manifest: Record<string, unknown>): string[] {
  return DEPENDENCY_KEYS.flatMap((key) => Object.keys(getTable(manifest, key)));
}

/** Returns the nearest directory above `directory` whose workspace globs include it. */
function findWorkspaceRoot(tree: SourceTree, directory: string): string | undefined {
  return listAncestors(directory).find((ancestor) => {
    const { workspaces } = readManifest(tree, ancestor);
    const globs = tree.has(ancestor, 'pnpm-workspace.yaml')
      ? getStrings(tree.parse(ancestor, 'pnpm-workspace.yaml', parseYaml).packages)
      : getStrings(getTable(workspaces).packages ?? workspaces);
    const manifestPath = `${getRelativePath(ancestor, directory)}/package.json`;
    const isMatch = (glob: string): boolean =>
      createGlobMatcher([`${normalizeUserPath(glob)}/package.json`])(manifestPath);
    return globs.some(isMatch) && !globs.some((glob) => glob.startsWith('!') && isMatch(glob.slice(1)));
  });
}

function findLockfileManager(tree: SourceTree, directory: string): PackageManager | undefined {
  return PACKAGE_MANAGERS.find((manager) => tree.has(directory, ...LOCKFILES[manager]));
}

/** Returns `name@version` from the manifest, or the empty string. */
function readDeclaredManager(tree: SourceTree, directory: string): string {
  const { packageManager, devEngines } = readManifest(tree, directory);
  if (typeof packageManager === 'string') return packageManager;
  const { name } = getTable([getTable(devEngines).packageManager].flat()[0]);
  return typeof name === 'string' ? name : '';
}

/** Prefers the declared manager, then the lockfile's, then one whose config file exists, then npm. */
function detectManager(tree: SourceTree, directory: string): PackageManager {
  const [declaredName] = readDeclaredManager(tree, directory).split('@');
  return (
    PACKAGE_MANAGERS.find((manager) => manager === declaredName) ??
    findLockfileManager(tree, directory) ??
    (tree.has(directory, 'pnpm-workspace.yaml') ? 'pnpm' : tree.has(directory, '.yarnrc.yml') ? 'yarn' : 'npm')
  );
}

function getInstallCommand(tree: SourceTree, directory: string, manager: PackageManager): string[] {
  const isLocked = tree.has(directory, ...LOCKFILES[manager]);
  if (manager === 'npm') return isLocked ? ['npm', 'ci'] : ['npm', 'install', '--no-package-lock'];
  if (!isLocked) return [manager, 'install'];
  const isYarnBerry =
    manager === 'yarn' &&
    (/^yarn@(?!1\.)/.test(readDeclaredManager(tree, directory)) ||
      /^__metadata:/m.test(tree.read(directory, 'yarn.lock')));
  return [manager, 'install', isYarnBerry ? '--immutable' : '--frozen-lockfile'];
}

/**
 * Uses the first of `TEST_SCRIPT_NAMES` that is not in watch mode, else the first without its watch flags. With no test
 * script, uses Bun's own runner if it applies.
 */
function detectTestCommands(
  tree: SourceTree,
  directory: string,
  manager: PackageManager,
): Pick<DetectedPackage, 'check' | 'selection' | 'skipReason'> {
  const scripts = readScripts(tree, directory);
  const names = TEST_SCRIPT_NAMES.filter((name) => scripts[name] && !/no test specified/i.test(scripts[name]));
  // npm needs "--" before a script's arguments. pnpm would pass it on to the script.
  const separator = manager === 'npm' ? ['--'] : [];
  for (const name of names) {
    const script = scripts[name] ?? '';
    // `bun test` is Bun's own runner, not the script.
    const runScript = name === 'test' && manager !== 'bun' ? [manager, name] : [manager, 'run', name];
    const invokedScripts = [...script.matchAll(/\b(?:p?npm|yarn|bun) (?:run )?([\w:-]+)/g)].map(
      ([, invokedName = '']) => scripts[invokedName] ?? '',
    );
    if ([script, ...invokedScripts].some((text) => WATCH_MODE.test(text))) continue;
    const lastCommand = script.split(/[&|;]/).at(-1) ?? '';
    const singleRunArgument = SINGLE_RUN_ARGUMENTS.find(([pattern]) => pattern.test(lastCommand))?.[1];
    const command = [...runScript, ...separator, ...(singleRunArgument ? [singleRunArgument] : [])];
    const globs = SELECTABLE_SCRIPTS.find(([pattern]) => pattern.test(script))?.[1];
    const isSelectable =
      globs && !scripts[`pre${name}`] && !scripts[`post${name}`] && !hasRunnerConfig(tree, directory);
    return { check: singleRunArgument ? command : runScript, selection: isSelectable ? { command, globs } : undefined };
  }
  const [watchScriptName] = names;
  if (watchScriptName !== undefined) {
    const check = getSingleRunCommand(scripts[watchScriptName] ?? '', manager);
    return check ? { check } : { skipReason: `The "${watchScriptName}" script runs in watch mode and never exits.` };
  }
  const isBunTest = createGlobMatcher([`**/*[._]{test,spec}.${SCRIPT_EXTENSIONS}`]);
  const usesBunRunner =
    manager === 'bun' &&
    tree.listFiles(directory).some((path) => isBunTest(path) && isBunRunnerTest(tree, directory, path));
  return usesBunRunner ? { check: ['bun', 'test'] } : {};
}

/** A test in a nested package is left to that package's own script. */
function isBunRunnerTest(tree: SourceTree, directory: string, path: string): boolean {
  const isNested = listAncestors(path).some((parent) => parent && tree.has(directory, `${parent}/package.json`));
  return !isNested && !/\b(vitest|@jest\/globals|@playwright\/test)['"]/.test(tree.read(directory, path));
}

/** Returns a watch-mode `script` without its watch flags, if it is a known runner with literal arguments. */
function getSingleRunCommand(script: string, manager: PackageManager): string[] | undefined {
  if (!/^(jest|vitest|mocha|ava|node|bun)( +[\w./=:,@-]+)*$/.test(script)) return undefined;
  const [runner = '', ...args] = script
    .split(/ +/)
    .filter((word) => !/^(--watch(All|-all)?(=true)?|-w|watch|dev)$/.test(word));
  if (runner === 'node' || runner === 'bun') return [runner, ...args];
  const launcher = {
    npm: ['npm', 'exec', '--no', '--'],
    pnpm: ['pnpm', 'exec'],
    yarn: ['yarn', 'run'],
    bun: ['bun', 'run'],
  };
  return [...launcher[manager], runner, ...(runner === 'vitest' ? ['--run'] : []), ...args];
}

/** A runner's config can exclude a test file, add others, or set a coverage threshold that a subset misses. */
function hasRunnerConfig(tree: SourceTree, directory: string): boolean {
  const manifest = readManifest(tree, directory);
  return (
    'jest' in manifest ||
    'mocha' in manifest ||
    [directory, ...listAncestors(directory)].some((parent) =>
      tree.listFiles(parent).some((path) => RUNNER_CONFIG.test(path)),
    )
  );
}

/** Lists the workspace members that `directories` import and whose entry point is build output, dependencies first. */
function listUnbuiltDependencies(tree: SourceTree, root: string, directories: string[]): string[] {
  const membersByName = new Map(
    tree
      .listFiles('')
      .flatMap((path) => (path.endsWith('/package.json') ? [path.slice(0, -'/package.json'.length)] : []))
      .filter((directory) => findWorkspaceRoot(tree, directory) === root)
      .map((directory) => [readManifest(tree, directory).name, directory]),
  );
  const visitedMembers = new Set<string>();
  const unbuiltMembers: string[] = [];
  const visitDependencies = (directory: string): void => {
    for (const name of listDependencies(readManifest(tree, directory))) {
      const member = membersByName.get(name);
      if (member === undefined || visitedMembers.has(member)) continue;
      visitedMembers.add(member);
      visitDependencies(member);
      const { main, exports } = readManifest(tree, member);
      const entryPoints = JSON.stringify([main, exports]).match(/[^"*]+\.[cm]?js(?=")/g) ?? [];
      const isUnbuilt = entryPoints.some((path) => !tree.has(member, normalizeUserPath(path)));
      if (isUnbuilt && readScripts(tree, member).build) unbuiltMembers.push(member);
    }
  };
  directories.forEach(visitDependencies);
  return unbuiltMembers;
}
