import { existsSync } from 'node:fs';
import { cp, lstat, readlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, posix, resolve } from 'node:path';
import { CACHE_DIRECTORIES, isDependencyPath } from '../../core/project/build-output';
import type { ProjectConfig } from '../../core/project/config';
import { isDependencyFile } from '../../core/project/setup';
import { computeDigest } from '../../core/base/digest';
import { type ShellCommand, formatCommand } from '../../core/plan/plan';
import { isInside, getRelativePath } from '../fs/paths';
import { getStats } from '../fs/text';
import { Git } from '../git/git';
import { GITLINK_MODE, type IndexEntry } from '../git/trees';
import { deletePaths, listUntrackedFiles } from './ignored-files';
import { getHooksDirectory, type SourceRepository } from './stage-repository';
import { excludeSetupOutput, toGitlinks } from './submodules';
import type { Workspace } from './workspace';

/** Commands whose output depends only on the manifests and lockfiles, provided that they write only dependencies. */
const INSTALL_COMMAND =
  /^(cd [\w./-]+ && )?((npm|pnpm|yarn|bun|bundle|composer|poetry) (ci|install)|(uv|pipenv) sync|go mod download|cargo fetch)( --[\w=./-]+)*$/;

const LIST_IGNORED_FILES = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--'];

/** Lists the ignored files that match the `carry` globs, relative to the project. */
export async function listFilesToCopy(root: string, globs: string[]): Promise<string[]> {
  if (globs.length === 0) return [];
  return new Git(root).readFields([...LIST_IGNORED_FILES, ...globs.map((glob) => `:(glob)${glob}`)]);
}

/** Lists the hooks that git ignores in the user's checkout, such as Husky's, relative to the top of the repository. */
export async function listIgnoredHooks(source: SourceRepository): Promise<string[]> {
  const directory = getHooksDirectory(source);
  if (!isInside(source.top, directory) || isInside(source.commonDir, directory)) return [];
  return source.git.readFields([...LIST_IGNORED_FILES, `:(literal)${getRelativePath(source.top, directory) || '.'}`]);
}

/** The files to copy into a new workspace, and the commands to run in it. */
export interface WorkspaceSetup {
  /** The top of the user's checkout. */
  top: string;
  /** The project's directory within its repository. */
  projectPath: string;
  /** The ignored files to copy, relative to `top`. */
  copiedFiles: string[];
  commands: ProjectConfig['setup'];
}

/** Runs a setup command, and resolves to its error message if it fails. */
export type SetupRunner = (command: ShellCommand) => Promise<string | undefined>;

/** Whether a change to the tracked file `path` requires the setup to run again. */
export function isSetupInput({ commands, projectPath }: WorkspaceSetup, path: string): boolean {
  const isNamed = (command: ShellCommand): boolean =>
    formatCommand(command)
      .split(/[\s"']+/)
      .some((word) => posix.join(projectPath, word) === path);
  return (
    isDependencyFile(path) ||
    commands.some((command) => formatCommand(command).includes(posix.basename(path)) && isNamed(command))
  );
}

function computeSetupDigest(workspaceSetup: WorkspaceSetup, entries: IndexEntry[]): string {
  const { commands, copiedFiles } = workspaceSetup;
  const isInput = ({ mode, path }: IndexEntry): boolean => mode === GITLINK_MODE || isSetupInput(workspaceSetup, path);
  return computeDigest(JSON.stringify([commands, copiedFiles, commands.length > 0 ? entries.filter(isInput) : []]));
}

function isCachePath(path: string): boolean {
  return CACHE_DIRECTORIES.includes(posix.basename(path));
}

/** Lists the provided files and directories that are no longer as the setup left them. */
function listModifiedProvidedPaths({ provided, metadata }: Workspace): string[] {
  const digests = Object.entries(provided.computeDigests(provided.list(), isCachePath));
  return digests.flatMap(([path, pathDigest]) => (pathDigest === metadata?.providedDigests?.[path] ? [] : path));
}

function isSetUp(workspace: Workspace, workspaceSetup: WorkspaceSetup): boolean {
  return (
    workspace.metadata?.setUp === computeSetupDigest(workspaceSetup, workspace.entries) &&
    workspace.provided.list().every((path) => getStats(join(workspace.path, path)))
  );
}

/**
 * Copies the ignored files into `workspace` and runs the setup commands: once, and again when a manifest or a lockfile
 * changes or a provided file is deleted. Resolves to an error message if the setup fails.
 */
export async function setUpWorkspace(
  workspace: Workspace,
  workspaceSetup: WorkspaceSetup,
  runCommand: SetupRunner,
): Promise<string | undefined> {
  const isNeeded =
    workspaceSetup.commands.length + workspaceSetup.copiedFiles.length > 0 && !isSetUp(workspace, workspaceSetup);
  return isNeeded ? runSetup(workspace, workspaceSetup, runCommand) : undefined;
}

/**
 * Like `setUpWorkspace`, but also replaces provided files that a stage has edited, and those that the setup generated
 * from other sources. A check must not pass because of a file that a fresh checkout of the same tree would lack.
 */
export async function setUpWorkspaceForChecks(
  workspace: Workspace,
  workspaceSetup: WorkspaceSetup,
  runCommand: SetupRunner,
): Promise<string | undefined> {
  const { commands, copiedFiles } = workspaceSetup;
  if (commands.length + copiedFiles.length === 0) return undefined;
  const { provided, metadata } = workspace;
  const modifiedPaths = listModifiedProvidedPaths(workspace);
  const areDependenciesCurrent = isSetUp(workspace, workspaceSetup) && !modifiedPaths.some(isDependencyPath);
  const isCopiedPath = (path: string): boolean =>
    copiedFiles.some((file) => file === path || (path.endsWith('/') && file.startsWith(path)));
  const generatedPaths = provided
    .list()
    .filter(
      (path) =>
        !isDependencyPath(path) && !isCopiedPath(path) && !/\.egg-info\/$|(^|\/)(__pycache__|\.husky)\//.test(path),
    );
  const isSourceIndependent =
    generatedPaths.length === 0 && commands.every((command) => INSTALL_COMMAND.test(formatCommand(command)));
  const isOutputCurrent = isSourceIndependent || metadata?.setUpTree === metadata?.safe;
  if (areDependenciesCurrent && isOutputCurrent && modifiedPaths.every((path) => copiedFiles.includes(path))) {
    await copyIgnoredFiles(workspace, workspaceSetup, modifiedPaths);
    provided.write(provided.list());
    workspace.updateMetadata({
      providedDigests: { ...metadata?.providedDigests, ...provided.computeDigests(modifiedPaths, isCachePath) },
    });
    return undefined;
  }
  const stalePaths = provided.list().filter((path) => !areDependenciesCurrent || !isDependencyPath(path));
  await deletePaths(workspace.path, stalePaths);
  await workspace.restoreFiles(metadata?.safe ?? '');
  return runSetup(workspace, workspaceSetup, runCommand);
}

async function runSetup(
  workspace: Workspace,
  workspaceSetup: WorkspaceSetup,
  runCommand: SetupRunner,
): Promise<string | undefined> {
  const { provided, entries } = workspace;
  const tree = workspace.metadata?.safe ?? '';
  const writeProvided = (paths: string[]): void =>
    provided.write([...new Set([...provided.list(), ...paths])].filter((path) => getStats(join(workspace.path, path))));
  const listUntracked = (): Promise<string[]> => listUntrackedFiles(workspace, ['--directory', '--no-empty-directory']);
  // An installer skips what is installed already, so a stage's edit of it outlasts this setup.
  const editedPaths = listModifiedProvidedPaths(workspace).filter(
    (path) => !workspaceSetup.copiedFiles.includes(path) && getStats(join(workspace.path, path)),
  );
  workspace.updateMetadata({ setUp: undefined, carried: workspaceSetup.copiedFiles });
  await copyIgnoredFiles(workspace, workspaceSetup, workspaceSetup.copiedFiles);
  writeProvided(workspaceSetup.copiedFiles);
  const initialPaths = new Set(await listUntracked());
  let errorMessage: string | undefined;
  for (const command of workspaceSetup.commands) {
    const reason = await runCommand(command);
    if (reason === undefined) continue;
    errorMessage = `The setup "${formatCommand(command)}" failed. ${reason}`;
    break;
  }
  // An installer's changes to tracked files must not be attributed to the stage.
  await workspace.restoreFiles(tree);
  writeProvided((await listUntracked()).filter((path) => !initialPaths.has(path)));
  await excludeSetupOutput(workspace.path, toGitlinks(entries));
  await workspace.updateStageIndex();
  const intactPaths = provided.list().filter((path) => !editedPaths.includes(path));
  workspace.updateMetadata({ providedDigests: provided.computeDigests(intactPaths, isCachePath) });
  if (errorMessage === undefined)
    workspace.updateMetadata({ setUp: computeSetupDigest(workspaceSetup, entries), setUpTree: tree });
  return errorMessage;
}

/** Makes copies, so that a stage cannot write through a link to the user's file. A link within the checkout stays one. */
async function copyIgnoredFiles(workspace: Workspace, { top }: WorkspaceSetup, paths: string[]): Promise<void> {
  for (const path of paths) {
    const source = join(top, path);
    if (!existsSync(source)) continue;
    const target = (await lstat(source)).isSymbolicLink() ? await readlink(source) : undefined;
    const isInternalLink =
      target !== undefined && !isAbsolute(target) && isInside(top, resolve(dirname(source), target));
    await cp(source, join(workspace.path, path), {
      recursive: true,
      ...(isInternalLink ? { verbatimSymlinks: true } : { dereference: true }),
    });
  }
}
