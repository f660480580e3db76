import { parse as parseToml } from 'smol-toml';
import { normalizeUserPath } from '../../base/paths';
import type { DetectionOptions, DetectedPackage } from './package';
import {
  getRelativePath,
  getStrings,
  getTable,
  isWithin,
  joinPath,
  listAncestors,
  type SourceTree,
} from './source-tree';

const GRADLE_SETTINGS = ['settings.gradle', 'settings.gradle.kts'];

function findPackageDirectories(tree: SourceTree, ...manifests: string[]): string[] {
  return tree.findDirectories(...manifests).filter((directory) => !tree.isAuxiliary(directory));
}

/** `./...` stops at a nested module, so each module is tested, whether or not a go.work lists it. */
export function detectGoPackages(tree: SourceTree): DetectedPackage[] {
  const { projectDirectory } = tree;
  const isInsideModule =
    listAncestors(projectDirectory).some((ancestor) => tree.has(ancestor, 'go.mod')) &&
    tree.listFiles(projectDirectory).some((path) => path.endsWith('.go'));
  const modules = new Set([...(isInsideModule ? [projectDirectory] : []), ...findPackageDirectories(tree, 'go.mod')]);
  return [...modules].map((directory) => {
    // `go test ./...` fails in a module without a package, such as one that only pins tools.
    const hasSources = tree
      .listFiles(directory)
      .some((path) => path.endsWith('.go') && !/^\/\/go:build tools/m.test(tree.read(directory, path)));
    const needsDownload = tree.has(directory, 'go.sum') && !tree.has(directory, 'vendor/modules.txt');
    return {
      ecosystem: 'go',
      directory,
      setup: needsDownload ? [['go', 'mod', 'download']] : [],
      check: hasSources ? ['go', 'test', './...'] : undefined,
      otherCommands: [
        ['go', 'test'],
        ['go', 'vet'],
      ],
    };
  });
}

export function detectCargoPackages(tree: SourceTree): DetectedPackage[] {
  const directories = findPackageDirectories(tree, 'Cargo.toml');
  const readManifest = (directory: string): Record<string, unknown> => tree.parse(directory, 'Cargo.toml', parseToml);
  const isWorkspace = (directory: string): boolean => 'workspace' in readManifest(directory);
  const isMember = (directory: string): boolean =>
    !isWorkspace(directory) &&
    listAncestors(directory).some(
      (root) =>
        directories.includes(root) &&
        isWorkspace(root) &&
        !getStrings(getTable(readManifest(root), 'workspace').exclude).some((excluded) =>
          isWithin(joinPath(root, normalizeUserPath(excluded)), directory),
        ),
    );
  return directories
    .filter((directory) => !isMember(directory))
    .map((directory) => ({
      ecosystem: 'cargo',
      directory,
      setup: [['cargo', 'fetch']],
      check: ['cargo', 'test', ...(isWorkspace(directory) ? ['--workspace'] : [])],
      otherCommands: [
        ['cargo', 'test'],
        ['cargo', 'check'],
      ],
    }));
}

/** Returns the path from `directory` to the nearest wrapper script with this `name`. */
function findWrapper(tree: SourceTree, directory: string, name: string, isWindows: boolean): string | undefined {
  const parent = [directory, ...listAncestors(directory)].find((candidate) => tree.has(candidate, name));
  if (parent === undefined) return undefined;
  return [...(getRelativePath(directory, parent) || '.').split('/'), name].join(isWindows ? '\\' : '/');
}

export function detectMavenPackages(tree: SourceTree, { isWindows }: DetectionOptions): DetectedPackage[] {
  const directories = findPackageDirectories(tree, 'pom.xml');
  const findReactorRoot = (directory: string): string => {
    const aggregator = listAncestors(directory).find((ancestor) =>
      tree
        .read(ancestor, 'pom.xml')
        .replace(/\s/g, '')
        .includes(`<module>${getRelativePath(ancestor, directory)}<`),
    );
    return aggregator === undefined ? directory : findReactorRoot(aggregator);
  };
  // A module needs its siblings, which only the reactor builds.
  return [...new Set(directories.map(findReactorRoot))].map((root) => {
    const program = findWrapper(tree, root, isWindows ? 'mvnw.cmd' : 'mvnw', isWindows) ?? 'mvn';
    const modules = directories.includes(root) ? [] : directories.filter((module) => findReactorRoot(module) === root);
    const selection = modules.map((module) => getRelativePath(root, module)).join(',');
    return {
      ecosystem: 'maven',
      directory: root,
      setup: [],
      check: [program, 'test', '--batch-mode', ...(selection ? ['--projects', selection, '--also-make'] : [])],
      otherCommands: [[program, 'test']],
    };
  });
}

export function detectGradlePackages(tree: SourceTree, { isWindows }: DetectionOptions): DetectedPackage[] {
  const directories = findPackageDirectories(tree, ...GRADLE_SETTINGS, 'build.gradle', 'build.gradle.kts');
  return directories
    .filter((directory) => !listAncestors(directory).some((ancestor) => directories.includes(ancestor)))
    .filter((directory) => !tree.has(directory, 'pom.xml') && !isMobileShell(tree, directory))
    .map((directory) => {
      const program = findWrapper(tree, directory, isWindows ? 'gradlew.bat' : 'gradlew', isWindows) ?? 'gradle';
      // A daemon would outlive the stage, and be shared with other workspaces.
      const check = [program, 'test', '--no-daemon'];
      return { ecosystem: 'gradle', directory, setup: [], check, otherCommands: [[program, 'test']] };
    });
}

/** Whether `directory` is the generated Android host of a React Native or Flutter app, which needs the Android SDK. */
function isMobileShell(tree: SourceTree, directory: string): boolean {
  return (
    /(^|\/)android$/.test(directory) && tree.has(listAncestors(directory)[0] ?? '', 'package.json', 'pubspec.yaml')
  );
}
