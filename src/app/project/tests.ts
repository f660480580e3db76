import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { isWithin } from '../../core/project/packages/source-tree';
import type { Project } from '../../core/project/project';
import { selectTestRuns, type TestStack, type TestRun } from '../../core/project/related-tests';
import { createStacks } from '../../core/project/stacks';
import { createGlobMatcher } from '../../core/base/globs';
import { listChangedFiles, listUnignoredFiles } from '../../system/git/diff';
import { Git } from '../../system/git/git';
import { findRepository } from '../../system/git/repository';
import { listPackages, readSourceFile } from './packages';
import { assertValidConfig } from './open';

const MAX_SEARCHED_FILE_COUNT = 2_000;
const MAX_SEARCHED_LENGTH = 20_000_000;
const SOURCE_FILE = /\.([cm]?[jt]sx?|py|rs|go|java|kt|rb|php|cs|sh)$/;
const TEST_DATA = /(^|\/)_*(tests?|spec|fixtures?|snapshots?|testdata)_*\//;
/** Files that load no module of the project: lockfiles, and the settings of git, CI, editors and agents. */
const UNSEARCHED_FILE = /^\.[^/]+\/|(^|\/)\.git\w+$|[.-]lock(\.json|\.yaml|b)?$/;

export function listTestStacks(project: Project): TestStack[] {
  const { tests } = project.config;
  return createStacks(tests.all === undefined ? listPackages(project, 'checkout') : [], tests);
}

/**
 * Returns the test commands for `changedPaths`, which are relative to the project: none, if all are documentation. A
 * check of `baseProject`, the project before the change, still runs if the change removed it and kept its package.
 */
export async function selectTestsForChanges(
  project: Project,
  changedPaths: string[],
  baseProject?: Project,
): Promise<TestRun[]> {
  const isDocGlob = createGlobMatcher(project.config.board.docs);
  const isDoc = (path: string): boolean => isDocGlob(path.replace(/^(\.\.\/)+/, '')) && !TEST_DATA.test(path);
  const changedDocs = changedPaths.filter(isDoc);
  // A test or a doctest can read a document, so one that code names counts as code.
  const namedDocs = await listFilesNamedInCode(project, changedDocs, (path) => !isDoc(path) && SOURCE_FILE.test(path));
  const changedCode = changedPaths.filter((path) => !isDoc(path) || namedDocs.includes(path));
  if (changedCode.length === 0) return [];
  const listedPaths = await listUnignoredFiles(new Git(project.root));
  const existingPaths = listedPaths.filter(
    (path) => !changedPaths.includes(path) || existsSync(join(project.root, path)),
  );
  const searchedPaths = existingPaths.filter((path) => !isDoc(path) && !UNSEARCHED_FILE.test(path));
  return [
    ...selectTestRuns(listTestStacks(project), changedCode, existingPaths, () =>
      readSources(project.root, searchedPaths),
    ),
    ...(baseProject ? listRemovedChecks(project, baseProject, changedCode) : []),
  ];
}

/** Returns those of `paths` whose file name occurs in a file of the project that `isCode`. */
async function listFilesNamedInCode(
  { root }: Project,
  paths: string[],
  isCode: (path: string) => boolean,
): Promise<string[]> {
  if (paths.length === 0) return [];
  const names = paths.map((path) => posix.basename(path));
  const args = ['grep', '-I', '-z', '--untracked', '--only-matching', '--fixed-strings', '--no-color'];
  const output = await new Git(root).readText(
    [...args, '--no-line-number', '--no-column', '--no-full-name', '-f', '-'],
    {
      input: names.join('\n'),
      allowsExitCodeOne: true,
    },
  );
  const matches = output.split('\n').map((line) => line.split('\0'));
  const foundNames = new Set(matches.filter(([file = '']) => isCode(file)).map(([, name]) => name));
  return paths.filter((path) => foundNames.has(posix.basename(path)));
}

function listRemovedChecks(project: Project, baseProject: Project, changedPaths: string[]): TestRun[] {
  if (project.config.tests.all !== undefined) return [];
  const packages = listPackages(project, 'checkout');
  // The check may have moved to a workspace's root or to its members, or been replaced with another language's.
  const isStillChecked = (directory: string): boolean =>
    packages.some(
      (other) => other.check && (isWithin(other.directory, directory) || isWithin(directory, other.directory)),
    );
  const removedPackages = listPackages(baseProject, 'checkout').filter(
    ({ directory }) =>
      changedPaths.some((path) => isWithin(directory, path)) &&
      existsSync(join(project.root, directory)) &&
      !isStillChecked(directory),
  );
  return createStacks(removedPackages, {}).map(({ all }) => ({
    command: all,
    reason: 'The change removes this check.',
  }));
}

/** Returns undefined if one of `paths` cannot be searched, such as a submodule, or if they exceed the limits. */
function readSources(root: string, paths: string[]): Map<string, string> | undefined {
  if (paths.length > MAX_SEARCHED_FILE_COUNT) return undefined;
  const textByPath = new Map<string, string>();
  let totalLength = 0;
  for (const path of paths) {
    const text = readSourceFile(join(root, path));
    totalLength += text?.length ?? 0;
    if (text === undefined || totalLength > MAX_SEARCHED_LENGTH) return undefined;
    textByPath.set(path, text);
  }
  return textByPath;
}

/**
 * Selects all tests, or those for the uncommitted changes. With the branch `base`, for all changes since that branch.
 */
export async function planTests(project: Project, { all, base }: { all?: boolean; base?: string }): Promise<TestRun[]> {
  assertValidConfig(project);
  const stacks = listTestStacks(project);
  const createFullTestRuns = (reason: string): TestRun[] =>
    stacks.map((stack) => ({ command: stack.all, reason: reason }));
  if (stacks.length === 0) throw new OperationError('test-command-unknown', {});
  if (all) return createFullTestRuns('All tests.');
  if (!findRepository(project.root)) return createFullTestRuns('All tests, since there is no git to say what changed.');
  return selectTestsForChanges(project, await listChangedFiles(new Git(project.root), base));
}
