import { toCommand } from './packages';
import { type DetectedPackage, TEST_FILE_GLOBS } from './packages/package';
import type { TestStack } from './related-tests';

/**
 * Returns a stack, which is the test commands and globs of one package, for each package with a check. `settings.all`
 * replaces them all with one.
 */
export function createStacks(packages: DetectedPackage[], settings: Partial<TestStack>): TestStack[] {
  const stacks = packages.flatMap(({ ecosystem, directory, check, selection }): TestStack[] => {
    if (!check) return [];
    const stack = { all: toCommand(directory, check), files: TEST_FILE_GLOBS[ecosystem], core: [], map: {} };
    // Only a command in the project's directory takes paths that are relative to the project.
    if (directory !== '') return [{ ...stack, ...settings, some: undefined }];
    const selectableFiles = settings.some ? undefined : selection?.globs;
    return [{ ...stack, some: selection?.command, selectableFiles, ...settings }];
  });
  const { all } = settings;
  if (all === undefined) return stacks;
  return [{ files: Object.values(TEST_FILE_GLOBS).flat(), core: [], map: {}, ...settings, all }];
}
