import * as z from 'zod/mini';
import { commandSchema, type FieldReader, scalarOrListSchema } from '../base/fields';
import { createGlobMatcher } from '../base/globs';
import type { ShellCommand } from '../plan/plan';
import { findAffectedTests } from './affected-tests';
import { isDependencyFile } from './setup';

/** How to test one package of a project. Paths are relative to the project. */
export interface TestStack {
  /** The command that runs the whole suite. */
  all: ShellCommand;
  /** The command prefix that runs the test files appended to it. If absent, any change runs the whole suite. */
  some?: string[];
  /** Globs of its test files. */
  files: string[];
  /** Globs of the test files that `some` accepts. By default, any file. */
  selectableFiles?: string[];
  /** Globs of files that every test depends on, besides manifests and lockfiles. */
  core: string[];
  /** For a glob of sources, the globs of their tests. Other sources are traced through their importers. */
  map: Record<string, string[]>;
}

export interface TestRun {
  command: ShellCommand;
  reason: string;
}

/** Runners read their arguments as patterns, and skip these directories unless a file in one is named. */
const UNSAFE_TEST_PATH = /[^\w./-]|(^|\/)(\.|(dist|build|venv|node_modules)\/)/;

export const testsShape = {
  all: commandSchema,
  some: z.array(z.string(), 'a list of a program and its arguments'),
  files: scalarOrListSchema,
  core: scalarOrListSchema,
  map: z.record(
    z.string(),
    z.union([z.string(), z.array(z.string())], 'a glob or a list of them'),
    'a map from globs of sources to globs of tests',
  ),
};

export function readTestSettings(reader: FieldReader, raw: unknown): Partial<TestStack> {
  const { all, some, files, core, map } = reader.readFields(['tests'], raw ?? {}, testsShape, 'the tests');
  const readGlobs = (rawGlobs: typeof files, ...path: string[]): string[] =>
    reader.readGlobs(['tests', ...path], rawGlobs);
  for (const sources of Object.keys(map ?? {})) readGlobs(sources, 'map', sources);
  return {
    // A custom `all` command may not accept file arguments, so it also overrides the detected `some`.
    ...(all !== undefined && { all: reader.readCommand(['tests', 'all'], all), some }),
    ...(some && { some }),
    ...(files !== undefined && { files: readGlobs(files, 'files') }),
    ...(core !== undefined && { core: readGlobs(core, 'core') }),
    ...(map && {
      map: Object.fromEntries(
        Object.entries(map).map(([sources, tests]) => [sources, readGlobs(tests, 'map', sources)]),
      ),
    }),
  };
}

/**
 * Returns the commands that test `changedPaths`: the whole suites, unless every affected test is known.
 * `readSources` returns the text of each of `existingPaths`, or undefined if they are too large to search.
 */
export function selectTestRuns(
  stacks: TestStack[],
  changedPaths: string[],
  existingPaths: string[],
  readSources: () => Map<string, string> | undefined,
): TestRun[] {
  const selectAllTests = (reason: string): TestRun[] => stacks.map(({ all }): TestRun => ({ command: all, reason }));
  if (stacks.every(({ some }) => !some)) return selectAllTests('All tests.');
  const isCore = createGlobMatcher(stacks.flatMap(({ core }) => core));
  const corePath = changedPaths.find((path) => isCore(path) || isDependencyFile(path) || path.startsWith('../'));
  if (corePath !== undefined) return selectAllTests(`All tests, since ${corePath} may affect any.`);

  const isTest = createGlobMatcher(stacks.flatMap(({ files }) => files));
  const mappings = stacks.flatMap(({ map }) => Object.entries(map));
  const mappedTests: string[] = [];
  const unmappedPaths: string[] = [];
  for (const path of changedPaths) {
    const matches = isTest(path) ? [] : mappings.filter(([sources]) => createGlobMatcher([sources])(path));
    const globs = matches.flatMap(([, testGlobs]) => testGlobs);
    const isMappedTest = createGlobMatcher(globs);
    const tests = existingPaths.filter((test) => isMappedTest(test));
    if (matches.length === 0) unmappedPaths.push(path);
    else if (globs.length > 0 && tests.length === 0)
      return selectAllTests(`All tests, since none is mapped to ${path}.`);
    mappedTests.push(...tests);
  }
  const sources = unmappedPaths.length > 0 ? readSources() : undefined;
  const tracedTests = unmappedPaths.length === 0 ? [] : sources && findAffectedTests(unmappedPaths, sources, isTest);
  if (!tracedTests) return selectAllTests('All tests, since the changes may affect any.');

  // A helper among the tests has no test case, which a runner reports as a failure when it is run alone.
  const hasTestCase = (path: string): boolean =>
    !path.endsWith('.py') || /\bdef test/.test(sources?.get(path) ?? 'def test');
  return stacks.flatMap(({ all, some, files, selectableFiles }): TestRun[] => {
    const isStackTest = createGlobMatcher(files);
    const isSelectable = createGlobMatcher(selectableFiles ?? ['**']);
    const isInStack = (path: string): boolean => stacks.length === 1 || isStackTest(path);
    const tests = [...new Set([...tracedTests.filter((path) => isStackTest(path)), ...mappedTests.filter(isInStack)])];
    if (!some || !tests.every((path) => isSelectable(path) && !UNSAFE_TEST_PATH.test(path) && hasTestCase(path)))
      return [{ command: all, reason: 'All tests.' }];
    // The "./" prefix prevents a file name from being parsed as an option.
    const args = tests.sort().map((path) => `./${path}`);
    return args.length > 0 ? [{ command: [...some, ...args], reason: 'The tests related to the changes.' }] : [];
  });
}
