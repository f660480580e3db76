import { parse as parseToml } from 'smol-toml';
import { createGlobMatcher } from '../../base/globs';
import { normalizeUserPath } from '../../base/paths';
import { type DetectionOptions, type DetectedPackage, TEST_FILE_GLOBS } from './package';
import {
  getParentDirectory,
  getRelativePath,
  getStrings,
  getTable,
  isWithin,
  joinPath,
  listAncestors,
  type SourceTree,
} from './source-tree';

const TEST_GROUP_NAMES = ['test', 'tests', 'testing', 'dev', 'develop', 'development'];
const REQUIREMENTS_FILES = [
  'requirements.txt',
  'requirements/base.txt',
  ...TEST_GROUP_NAMES.flatMap((name) => [
    `requirements-${name}.txt`,
    `requirements_${name}.txt`,
    `${name}-requirements.txt`,
    `${name}_requirements.txt`,
    `requirements/${name}.txt`,
    `${name}/requirements.txt`,
  ]),
];
const MANIFESTS = ['pyproject.toml', 'setup.py', 'Pipfile', 'pytest.ini', 'tox.ini', 'manage.py'];
const PYTEST_REQUIREMENT = /(^|["'\s])pytest\b/im;
/** Settings that change which files pytest collects, or that apply a threshold to the whole run. */
const COLLECTION_SETTINGS =
  /addopts|testpaths|python_(files|classes|functions)|norecursedirs|collect_ignore|pytest_\w*collect/;

/** How to create a package's environment, and the prefixes of the commands that run in it. */
interface PythonEnvironment {
  setup: string[][];
  python: string[];
  pytest: string[];
}

export function detectPythonPackages(tree: SourceTree, options: DetectionOptions): DetectedPackage[] {
  const candidates = tree
    .findDirectories(...MANIFESTS, ...REQUIREMENTS_FILES.filter((name) => !name.includes('/')))
    .filter((directory) => !tree.isAuxiliary(directory));
  // The members of a uv workspace whose root configures pytest are tested from that root.
  const directories = candidates.filter((directory) => {
    const root = findUvWorkspaceRoot(tree, directory);
    return root === undefined || root === directory || !candidates.includes(root) || !readPytestConfig(tree, root);
  });
  // Scripts with tests and no manifest.
  if (directories.length === 0) directories.push(tree.projectDirectory);
  return directories.flatMap((directory) => {
    const nestedDirectories = directories
      .filter((otherDirectory) => otherDirectory !== directory && isWithin(directory, otherDirectory))
      .map((otherDirectory) => getRelativePath(directory, otherDirectory));
    return detectPackage(tree, directory, nestedDirectories, candidates.length > 0, options) ?? [];
  });
}

/**
 * Tests with unittest or Django if there is no sign of pytest and they discover every test, and otherwise with pytest.
 * `nestedDirectories` are other packages, whose files are excluded.
 */
function detectPackage(
  tree: SourceTree,
  directory: string,
  nestedDirectories: string[],
  hasManifest: boolean,
  options: DetectionOptions,
): DetectedPackage | undefined {
  const files = tree
    .listFiles(directory)
    .filter((path) => !nestedDirectories.some((nestedDirectory) => isWithin(nestedDirectory, path)));
  const isTest = createGlobMatcher(
    hasManifest ? [...TEST_FILE_GLOBS.python, '**/tests.py'] : ['{,test/,tests/}test_*.py'],
  );
  const testFiles = files.filter((path) => isTest(path));
  const pytestConfig = readPytestConfig(tree, directory);
  const hasTests = testFiles.length > 0 || /testpaths|python_files|doctest/.test(pytestConfig);
  if (!hasTests && !hasManifest) return undefined;

  const conftests = files.filter((path) => /(^|\/)conftest\.py$/.test(path));
  const isPytestDeclared = [...MANIFESTS, 'setup.cfg', ...REQUIREMENTS_FILES].some((name) =>
    PYTEST_REQUIREMENT.test(tree.read(directory, name)),
  );
  const usesPytest = isPytestDeclared || pytestConfig !== '' || conftests.length > 0;
  const unittestArguments = usesPytest ? undefined : getUnittestArguments(tree, directory, testFiles);
  const environment = detectEnvironment(tree, directory, hasTests, !unittestArguments, options);
  const result: DetectedPackage = { ecosystem: 'python', directory, setup: environment.setup };
  if (!hasTests) return result;
  if (unittestArguments) return { ...result, check: [...environment.python, ...unittestArguments] };

  const settings = [
    ...[directory, ...listAncestors(directory)].map((parent) => readPytestConfig(tree, parent)),
    ...conftests.map((path) => tree.read(directory, path)),
  ];
  // pytest collects a tests.py only when it is named.
  const namedFiles = pytestConfig || testFiles.some((path) => !/(^|\/)tests\.py$/.test(path)) ? [] : testFiles;
  const isSelectable =
    namedFiles.length + nestedDirectories.length === 0 && !COLLECTION_SETTINGS.test(settings.join('\n'));
  return {
    ...result,
    check: [
      ...environment.pytest,
      ...nestedDirectories.map((nestedDirectory) => `--ignore=${nestedDirectory}`),
      ...namedFiles,
    ],
    selection: isSelectable ? { command: environment.pytest, globs: TEST_FILE_GLOBS.python } : undefined,
  };
}

function readPyproject(tree: SourceTree, directory: string): Record<string, unknown> {
  return tree.parse(directory, 'pyproject.toml', parseToml);
}

/** Returns the text of the pytest settings in `directory`, or the empty string if it has none. */
function readPytestConfig(tree: SourceTree, directory: string): string {
  const dedicatedFile = ['pytest.ini', '.pytest.ini', 'pytest.toml'].find((name) => tree.has(directory, name));
  if (dedicatedFile) return `${tree.read(directory, dedicatedFile)}\n`;
  const { pytest } = getTable(readPyproject(tree, directory), 'tool');
  if (pytest) return JSON.stringify(pytest);
  const sharedFiles = ['tox.ini', 'setup.cfg'].map((name) => tree.read(directory, name));
  return sharedFiles.find((text) => /^\[(tool:)?pytest\]/m.test(text)) ?? '';
}

/** Returns the interpreter's arguments, if unittest or Django discovers every one of `testFiles`. */
function getUnittestArguments(tree: SourceTree, directory: string, testFiles: string[]): string[] | undefined {
  if (/django/i.test(tree.read(directory, 'manage.py'))) return ['manage.py', 'test'];
  const isUnittestModule = (path: string): boolean => {
    const text = tree.read(directory, path);
    return (
      /(^|\/)test[^/]*$/.test(path) &&
      /\bunittest\b/.test(text) &&
      !/^(async )?def test|^class Test\w*:|\bpytest\b/m.test(text)
    );
  };
  if (testFiles.length === 0 || !testFiles.every(isUnittestModule)) return undefined;
  const isDiscoveredFrom = (start: string): boolean =>
    testFiles.every(
      (path) =>
        isWithin(start, path) &&
        listAncestors(path).every((parent) => isWithin(parent, start) || tree.has(directory, `${parent}/__init__.py`)),
    );
  const start = ['', ...testFiles.map(getParentDirectory)].find(isDiscoveredFrom);
  return start === undefined ? undefined : ['-m', 'unittest', 'discover', ...(start ? ['-s', start] : [])];
}

/** Returns `directory` or its ancestor, if that is the root of a uv workspace that includes `directory`. */
function findUvWorkspaceRoot(tree: SourceTree, directory: string): string | undefined {
  return [directory, ...listAncestors(directory)].find((root) => {
    const { members, exclude } = getTable(readPyproject(tree, root), 'tool', 'uv', 'workspace');
    const isMatch = (globs: unknown): boolean =>
      createGlobMatcher(getStrings(globs).map((glob) => `${normalizeUserPath(glob)}/pyproject.toml`))(
        `${getRelativePath(root, directory)}/pyproject.toml`,
      );
    return members !== undefined && (root === directory || (isMatch(members) && !isMatch(exclude)));
  });
}

/** Lists the extras or groups in `table` that tests need: those named for tests, else one that has pytest. */
function listTestGroups(table: Record<string, unknown>): string[] {
  const hasPytest = (name: string): boolean => PYTEST_REQUIREMENT.test(JSON.stringify(table[name]));
  const names = TEST_GROUP_NAMES.filter((name) => name in table && (name.startsWith('test') || hasPytest(name)));
  return names.some(hasPytest) ? names : [...names, ...Object.keys(table).filter(hasPytest).slice(0, 1)];
}

/** Uses the first tool that the package is configured for: uv, Poetry, Pipenv, else pip. */
function detectEnvironment(
  tree: SourceTree,
  directory: string,
  hasTests: boolean,
  needsPytest: boolean,
  options: DetectionOptions,
): PythonEnvironment {
  const pyproject = readPyproject(tree, directory);
  const tools = getTable(pyproject, 'tool');
  const extras = listTestGroups(getTable(pyproject, 'project', 'optional-dependencies'));
  const groups = listTestGroups(getTable(pyproject, 'dependency-groups'));
  // Only `python -m` puts the working directory on sys.path, which a package that is not installed needs.
  const needsWorkingDirectory =
    !('build-system' in pyproject) && tree.listFiles(directory).some((path) => /^(?!src\/|tests?\/).*\.py$/.test(path));
  const createEnvironment = (setup: string[], run: string[]): PythonEnvironment => ({
    setup: [setup],
    python: [...run, 'python'],
    pytest: [...run, ...(needsWorkingDirectory ? ['python', '-m'] : []), 'pytest'],
  });

  const workspaceRoot = findUvWorkspaceRoot(tree, directory);
  const isPoetry = tree.has(directory, 'poetry.lock') || 'poetry' in tools;
  const isUvLocked = tree.has(workspaceRoot ?? directory, 'uv.lock');
  if (isUvLocked || workspaceRoot !== undefined || ('uv' in tools && 'project' in pyproject && !isPoetry)) {
    const defaultGroups = getTable(tools, 'uv')['default-groups'] ?? ['dev'];
    const flags = [
      ...(isUvLocked ? ['--frozen'] : []),
      ...(workspaceRoot === undefined ? [] : ['--all-packages']),
      ...extras.map((name) => `--extra=${name}`),
      ...groups
        .filter((name) => defaultGroups !== 'all' && !getStrings(defaultGroups).includes(name))
        .map((name) => `--group=${name}`),
    ];
    // Without it, `uv run pytest` would start a pytest on PATH, in another environment.
    const isPytestMissing = [directory, workspaceRoot ?? directory].every(
      (parent) => !PYTEST_REQUIREMENT.test(tree.read(parent, 'pyproject.toml')),
    );
    const overlay = needsPytest && isPytestMissing ? ['--with=pytest'] : [];
    return createEnvironment(['uv', 'sync', ...flags], ['uv', 'run', ...flags, ...overlay]);
  }
  if (isPoetry) {
    const poetryGroups = getTable(tools, 'poetry', 'group');
    const flags = [
      ...[...extras, ...listTestGroups(getTable(tools, 'poetry', 'extras'))].map((name) => `--extras=${name}`),
      ...[...new Set([...groups, ...listTestGroups(poetryGroups)])]
        .filter((name) => getTable(poetryGroups, name).optional === true)
        .map((name) => `--with=${name}`),
    ];
    return createEnvironment(['poetry', 'install', ...flags], ['poetry', 'run']);
  }
  if (tree.has(directory, 'Pipfile')) {
    const verb = tree.has(directory, 'Pipfile.lock') ? 'sync' : 'install';
    return createEnvironment(['pipenv', verb, '--dev'], ['pipenv', 'run']);
  }
  return detectPipEnvironment(tree, directory, hasTests, needsPytest, options);
}

/** The setup creates `.venv`. Commands use an existing `.venv` or `venv`, else the system's Python. */
function detectPipEnvironment(
  tree: SourceTree,
  directory: string,
  hasTests: boolean,
  needsPytest: boolean,
  { isWindows, exists }: DetectionOptions,
): PythonEnvironment {
  const pyproject = readPyproject(tree, directory);
  const setuptoolsText = tree.read(directory, 'setup.py') + tree.read(directory, 'setup.cfg');
  const extras = [
    ...listTestGroups(getTable(pyproject, 'project', 'optional-dependencies')),
    ...TEST_GROUP_NAMES.filter((name) =>
      new RegExp(`extras_require[^]*?(["']${name}["']\\s*:|\\s${name}\\s*=)`).test(setuptoolsText),
    ),
  ];
  const groups = getTable(pyproject, 'dependency-groups');
  // Listed by name, because `pip install --group` needs pip 25.1.
  const listGroup = (name: string, parents: string[] = []): string[] =>
    [parents.includes(name) ? [] : (groups[name] ?? [])]
      .flat()
      .flatMap((item) =>
        typeof item === 'string' ? item : listGroup(String(getTable(item)['include-group']), [...parents, name]),
      );
  const { dependencies } = getTable(pyproject, 'project');
  const isInstallable = 'build-system' in pyproject || tree.has(directory, 'setup.py');
  // setuptools may reject the layout of an application without a build system, so only its dependencies are installed.
  const isSrcLayout = 'project' in pyproject && tree.listFiles(directory).some((path) => /^src\/.*\.py$/.test(path));
  const optionalDependencies = getTable(pyproject, 'project', 'optional-dependencies');
  const requirements = [
    ...REQUIREMENTS_FILES.filter((name) => tree.has(directory, name)).flatMap((name) => ['-r', name]),
    ...(isInstallable || isSrcLayout
      ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.']
      : [dependencies, ...extras.map((name) => optionalDependencies[name])].flatMap(getStrings)),
    ...listTestGroups(groups).flatMap((name) => listGroup(name)),
  ];
  const isNeeded = hasTests || requirements.length > 0;
  if (needsPytest && !requirements.includes('pytest')) requirements.push('pytest');

  const systemPython = isWindows ? 'python' : 'python3';
  const getInterpreter = (environment: string): string =>
    isWindows ? `${environment}\\Scripts\\python.exe` : `${environment}/bin/python`;
  const python =
    ['.venv', 'venv'].map(getInterpreter).find((path) => exists?.(joinPath(directory, path)) ?? true) ?? systemPython;
  const install = [getInterpreter('.venv'), '-m', 'pip', 'install', ...requirements];
  return {
    setup: isNeeded ? [[systemPython, '-m', 'venv', '.venv'], ...(requirements.length > 0 ? [install] : [])] : [],
    python: [python],
    pytest: [python, '-m', 'pytest'],
  };
}
