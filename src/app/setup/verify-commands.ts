import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listSetupCommands } from '../../core/project/packages';
import { getTable } from '../../core/project/packages/source-tree';
import type { Project } from '../../core/project/project';
import { createStacks } from '../../core/project/stacks';
import { getCommandProgram, splitWorkingDirectory } from '../../core/plan/command-program';
import { type ShellCommand, formatCommand } from '../../core/plan/plan';
import { findProgram } from '../../system/runners';
import type { DoctorCheck } from './doctor';
import { listPackages } from '../project/packages';

/** Paths that exist only once `setup` has run. */
const INSTALLED_PATH = /(^|[\\/])(\.?venv|node_modules|vendor)[\\/]/;
const SCRIPT_INVOCATION = /^(?:(?:p?npm|bun) run(?:-script)?|(?:p?npm|yarn)(?= test(?: |$))) ([\w:.][\w:.-]*)(?: |$)/;
const WORKSPACE_OPTION = / (--(workspaces?|prefix|filter|recursive|dir|cwd|if-present)|-(w|ws|r|F|C))\b/;
/** Pairs of a command and file names, at least one of which must exist in the command's working directory. */
const REQUIRED_FILES: [command: RegExp, names: string[]][] = [
  [/^npm ci$/, ['package-lock.json', 'npm-shrinkwrap.json']],
  [/^pnpm install --frozen-lockfile$/, ['pnpm-lock.yaml']],
  [/^yarn install --(frozen-lockfile|immutable)$/, ['yarn.lock']],
  [/^bun install --frozen-lockfile$/, ['bun.lock', 'bun.lockb']],
  [/^uv sync --(frozen|locked)$/, ['uv.lock']],
  [/^poetry install$/, ['pyproject.toml']],
];

/** Reports each setup and check command, configured or default, without running any. */
export function verifyCommands(project: Project): DoctorCheck[] {
  const { setup, board, tests } = project.config;
  const packages = listPackages(project, setup.length > 0 ? 'workspace' : 'checkout');
  const checkCommands = board.checks ?? createStacks(packages, tests).map(({ all }) => all);
  const usesDefaults = board.checks === undefined && tests.all === undefined;
  const verifyCommand = (name: string, command: ShellCommand): DoctorCheck => {
    const error = findCommandError(project, command);
    const text = formatCommand(command);
    return error ? { name, status: 'error', detail: `${text}\n${error}` } : { name, status: 'ok', detail: text };
  };
  const createWarning = (name: string, detail: string): DoctorCheck => ({ name, status: 'warning', detail });
  const checks = [
    ...setup.map((command) => verifyCommand('setup', command)),
    ...checkCommands.map((command) => verifyCommand(usesDefaults ? 'default check' : 'check', command)),
  ];
  if (usesDefaults) {
    // A user-written setup may install every package, so compare only one that Batuta derived.
    const derivedSetup = listSetupCommands(packages);
    const setupTexts = setup.map(formatCommand);
    if (setup.length > 0 && setupTexts.every((text) => derivedSetup.includes(text)))
      for (const line of derivedSetup.filter((text) => !setupTexts.includes(text)))
        checks.push(createWarning('setup', `A fresh checkout also needs this in "setup": ${line}`));
    for (const { directory, skipReason } of packages)
      if (skipReason) checks.push(createWarning('check', `${join(directory, 'package.json')}: ${skipReason}`));
  }
  if (checkCommands.length === 0) {
    const reason = board.checks ? '"board.checks" is empty' : 'no test suite was detected';
    checks.push(createWarning('check', `No check would run on a card: ${reason}. Set "board.checks" or "tests.all".`));
  }
  return checks;
}

function findCommandError(project: Project, fullCommand: ShellCommand): string | undefined {
  const { directory, command } = splitWorkingDirectory(fullCommand);
  const workingDirectory = join(project.root, directory);
  if (!existsSync(workingDirectory)) return `The directory "${directory}" does not exist.`;
  const program = getCommandProgram(command);
  const isInstalledBySetup = project.config.setup.length > 0 && INSTALLED_PATH.test(program ?? '');
  if (program !== undefined && !isInstalledBySetup && !findProgram(program, workingDirectory))
    return `"${program}" is not installed, not on PATH or not executable.`;

  const line = formatCommand(command);
  const requiredNames = REQUIRED_FILES.find(([pattern]) => pattern.test(line))?.[1];
  if (requiredNames?.every((name) => !existsSync(join(workingDirectory, name))))
    return `${join(directory, requiredNames[0] ?? '')} does not exist.`;
  const scriptName = WORKSPACE_OPTION.test(line) ? undefined : SCRIPT_INVOCATION.exec(line)?.[1];
  if (scriptName === undefined) return undefined;
  const manifestPath = join(directory, 'package.json');
  const script = getTable(project.readYaml(manifestPath).data, 'scripts')[scriptName];
  // `bun run` also takes a file or an installed program.
  if (typeof script !== 'string')
    return program === 'bun' ? undefined : `${manifestPath} has no "${scriptName}" script.`;
  return /no test specified.*exit 1/.test(script)
    ? `The "${scriptName}" script is npm's placeholder, which fails.`
    : undefined;
}
