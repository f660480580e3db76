import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import which from 'which';
import { type ShellCommand, formatCommand } from '../../core/plan/plan';
import { isInside } from '../fs/paths';
import { readOrDefault } from '../fs/text';
import { Git, REPOSITORY_VARIABLES } from '../git/git';
import { captureStdout } from '../process/capture';
import { getPathKey } from '../process/cli-command';
import { getConfigVariables } from './stage-repository';

// A variable that points into the user's checkout would make a stage run or change the user's files instead of its own.

/** These variables locate the user's own state and credentials, which a workspace has no copy of. */
const UNCHANGED_VARIABLE = /^(BATUTA_.*|XDG_.*|HOME|TMPDIR|TEMP|TMP|CLAUDE_CONFIG_DIR|CODEX_HOME)$/i;

/** An absolute path starts a value, or follows punctuation, a `file://` or a one-letter option such as `-I`. */
const PATH_START = /(?:(?<![\w.~-])|(?<=(?:^|\s)-[A-Za-z]))(?:\/(?!\/)|[A-Za-z]:[\\/]|\\\\)/g;
/** A space ends a path only before an option or another path, since "/work/app copy" is not inside "/work/app". */
const SEGMENT_END = /[\\/"',;]|\s+(?=[-/])|$/g;

const PYTHON_MANIFESTS = ['pyproject.toml', 'setup.py'];
const PRINT_SITE_DIRECTORIES = 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\\n")';
const PYTHON_TIMEOUT_MS = 10_000;

/** Returns the environment of a stage in the workspace `directory`. An undefined value removes a variable. */
export type EnvironmentFactory = (directory: string) => NodeJS.ProcessEnv;

/** `top` is the top of the user's checkout, `root` is the project's directory in it, and `setup` is the config's. */
export async function createEnvironmentFactory(
  top: string,
  root: string,
  setup: ShellCommand[],
): Promise<EnvironmentFactory> {
  // In a repository that contains the home directory, every installed tool is inside the checkout too.
  const checkout = [top, root].find((directory) => !isInside(directory, homedir()));
  // VS Code sets this variable for its own helpers. It would turn an Electron app that a stage starts into plain Node.
  const env: NodeJS.ProcessEnv = { ...process.env, ELECTRON_RUN_AS_NODE: undefined };
  // These install into whichever virtual environment is active, which the user and every workspace would then share.
  if (setup.some((command) => /\b(poetry|pipenv)\b/.test(formatCommand(command)))) deactivateVirtualEnv(env);
  if (checkout !== undefined && (env.VIRTUAL_ENV || (await hasPythonManifest(checkout))))
    await bypassEditableInstalls(env, checkout);
  return (directory) => {
    const redirect = (value: string): string =>
      checkout === undefined ? value : redirectPaths(value, checkout, join(directory, relative(top, checkout)));
    const entries = Object.entries(env).map(([name, value]): [string, string | undefined] => [
      name,
      value === undefined || UNCHANGED_VARIABLE.test(name) ? value : redirect(value),
    ]);
    return { ...Object.fromEntries(entries), ...REPOSITORY_VARIABLES, ...getConfigVariables(directory) };
  };
}

async function hasPythonManifest(checkout: string): Promise<boolean> {
  return (
    PYTHON_MANIFESTS.some((file) => existsSync(join(checkout, file))) ||
    (await new Git(checkout).readText(['ls-files', '--', ...PYTHON_MANIFESTS.map((file) => `*/${file}`)])) !== ''
  );
}

/** Returns the path of `path` within `checkout`, however links spell either. Undefined if it is outside. */
function findRelativePath(checkout: string, path: string): string | undefined {
  if (!isAbsolute(path)) return undefined;
  if (isInside(checkout, path)) return relative(checkout, path);
  if (!existsSync(path)) return undefined;
  const [realCheckout, realPath] = [realpathSync.native(checkout), realpathSync.native(path)];
  return isInside(realCheckout, realPath) ? relative(realCheckout, realPath) : undefined;
}

/** Replaces `checkout` by `workspace` in each entry of a path list, and inside text such as an option or a URL. */
function redirectPaths(value: string, checkout: string, workspace: string): string {
  const redirectEntry = (entry: string): string => {
    let [result, position] = ['', 0];
    for (const { index } of entry.matchAll(PATH_START)) {
      const match = index < position ? undefined : findCheckoutPrefix(checkout, entry.slice(index));
      if (!match) continue;
      result += entry.slice(position, index) + join(workspace, match.path);
      position = index + match.length;
    }
    return result + entry.slice(position);
  };
  return value.split(delimiter).map(redirectEntry).join(delimiter);
}

/** Finds the shortest prefix of `text` that is a path inside `checkout`. The rest of the path need not exist. */
function findCheckoutPrefix(checkout: string, text: string): { length: number; path: string } | undefined {
  for (const { index: length, 0: terminator } of text.matchAll(SEGMENT_END)) {
    const prefix = text.slice(0, length);
    const path = findRelativePath(checkout, prefix);
    if (path !== undefined) return { length, path };
    if (/[\\/]/.test(terminator) && length > 0 && !existsSync(prefix)) break;
  }
  return undefined;
}

/**
 * `pip install -e` makes an interpreter import the user's checkout from any directory. A virtual environment that has such
 * an install is deactivated, so that a stage cannot point it elsewhere either. For any other interpreter, the same
 * directories go first in PYTHONPATH, to be redirected with the rest.
 */
async function bypassEditableInstalls(env: NodeJS.ProcessEnv, checkout: string): Promise<void> {
  const isOutside = (path: string): boolean => findRelativePath(checkout, path) === undefined;
  const findInstalls = (): Promise<string[]> =>
    listEditableDirectories(listPathEntries(env).filter(isOutside), checkout);
  let directories = await findInstalls();
  if (directories.length > 0 && env.VIRTUAL_ENV && isOutside(env.VIRTUAL_ENV)) {
    deactivateVirtualEnv(env);
    directories = await findInstalls();
  }
  if (directories.length > 0) env.PYTHONPATH = [...directories, env.PYTHONPATH].filter(Boolean).join(delimiter);
}

function listPathEntries(env: NodeJS.ProcessEnv): string[] {
  return (env[getPathKey(env)] ?? '').split(delimiter);
}

function deactivateVirtualEnv(env: NodeJS.ProcessEnv): void {
  const { VIRTUAL_ENV: directory } = env;
  if (!directory) return;
  env[getPathKey(env)] = listPathEntries(env)
    .filter((entry) => !isInside(directory, entry))
    .join(delimiter);
  env.VIRTUAL_ENV = env.POETRY_ACTIVE = env.PIPENV_ACTIVE = undefined;
}

/** Lists the directories of `checkout` that the first Python on `pathEntries` imports from. */
async function listEditableDirectories(pathEntries: string[], checkout: string): Promise<string[]> {
  const options = { path: pathEntries.join(delimiter), nothrow: true } as const;
  const python = which.sync('python', options) ?? which.sync('python3', options);
  if (!python) return [];
  const stdout = await captureStdout(python, ['-I', '-c', PRINT_SITE_DIRECTORIES], {
    cwd: checkout,
    timeoutMs: PYTHON_TIMEOUT_MS,
  });
  if (!stdout) return [];
  const linkFiles = stdout
    .split(/\r?\n/)
    .flatMap((directory) => readOrDefault(() => readdirSync(directory), []).map((name) => join(directory, name)))
    .filter((file) => /\.pth$|__editable__.*\.py$/.test(file));
  const directories = linkFiles.flatMap((file) => {
    const text = readFileSync(file, 'utf8');
    if (file.endsWith('.pth')) return text.split(/\r?\n/);
    // A finder module maps each package's name to its directory.
    const mapping = /^MAPPING\b.*/m.exec(text)?.[0] ?? '';
    return [...mapping.matchAll(/: '([^']+)'/g)].map(([, path = '']) => dirname(path.replaceAll('\\\\', '\\')));
  });
  return [...new Set(directories)].filter((directory) => findRelativePath(checkout, directory) !== undefined);
}
