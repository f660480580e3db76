import type { ShellCommand } from '../../plan/plan';
import { detectCargoPackages, detectGoPackages, detectGradlePackages, detectMavenPackages } from './compiled';
import { detectNodePackages } from './node';
import type { DetectionOptions, DetectedPackage } from './package';
import { detectPythonPackages } from './python';
import { getRelativePath, type SourceTree } from './source-tree';

/** Ecosystems that have a default setup and no default check. */
const INSTALL_ONLY_ECOSYSTEMS: [ecosystem: DetectedPackage['ecosystem'], lockfile: string, command: string[]][] = [
  ['ruby', 'Gemfile.lock', ['bundle', 'install']],
  ['php', 'composer.lock', ['composer', 'install']],
];

/** Returns the project's packages. Unlike those of the detectors, their directories are relative to the project. */
export function detectPackages(tree: SourceTree, options: DetectionOptions): DetectedPackage[] {
  return [
    ...detectNodePackages(tree),
    ...detectPythonPackages(tree, options),
    ...detectGoPackages(tree),
    ...detectCargoPackages(tree),
    ...detectMavenPackages(tree, options),
    ...detectGradlePackages(tree, options),
    ...INSTALL_ONLY_ECOSYSTEMS.flatMap(([ecosystem, lockfile, command]) =>
      tree
        .findDirectories(lockfile)
        .filter((directory) => !tree.isAuxiliary(directory))
        .map((directory): DetectedPackage => ({ ecosystem, directory, setup: [command] })),
    ),
  ].map((detectedPackage) => ({
    ...detectedPackage,
    directory: getRelativePath(tree.projectDirectory, detectedPackage.directory),
  }));
}

function quoteArgument(argument: string): string {
  if (/^[\w@+=:,./-]+$|^\.[\w.\\]+$/.test(argument)) return argument;
  // Double quotes work in cmd.exe too, but sh expands these characters within them.
  return /["$`\\]/.test(argument) ? `'${argument.replaceAll("'", `'\\''`)}'` : `"${argument}"`;
}

/** Returns a shell line that runs `args` in `directory`, which is relative to the project. */
function toShellLine(directory: string, args: string[]): string {
  const line = args.map(quoteArgument).join(' ');
  return directory === '' ? line : `cd ${quoteArgument(directory.replace(/^-/, './-'))} && ${line}`;
}

export function toCommand(directory: string, args: string[]): ShellCommand {
  return directory === '' ? args : toShellLine(directory, args);
}

export function listSetupCommands(packages: DetectedPackage[]): string[] {
  return [...new Set(packages.flatMap(({ directory, setup }) => setup.map((args) => toShellLine(directory, args))))];
}

/** Lists the commands to suggest for the allow-list, excluding those that a shorter prefix already allows. */
export function listAllowedCommands(packages: DetectedPackage[]): string[] {
  const lines = packages.flatMap(({ directory, check, otherCommands = [] }) =>
    [...(check ? [check] : []), ...otherCommands].map((args) => toShellLine(directory, args)),
  );
  return [...new Set(lines)].filter((line) => !lines.some((prefix) => line.startsWith(`${prefix} `)));
}
