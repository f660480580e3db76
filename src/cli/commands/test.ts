import type { Command as Program } from '@commander-js/extra-typings';
import { spawnSync } from 'node:child_process';
import { spawnSync as crossSpawnSync } from 'cross-spawn';
import { serializeTestResult } from '../../app/setup/setup-json';
import { planTests } from '../../app/project/tests';
import { OperationError } from '../../core/base/errors/operation-error';
import type { Project } from '../../core/project/project';
import { type ShellCommand, formatCommand } from '../../core/plan/plan';
import { setExitCode, openCurrentProject, jsonOption } from '../common/options';
import { EXIT_CODES, stripControlCharacters, printJson, printToStderr } from '../common/terminal';

interface TestFlags {
  all?: boolean;
  base?: string;
  dryRun?: boolean;
  json?: boolean;
}

async function runTestCommand(project: Project, flags: TestFlags): Promise<number> {
  const testRuns = await planTests(project, flags);
  if (testRuns.length === 0) printToStderr('No change needs a test. --all runs everything.');
  const results = testRuns.map(({ command, reason }) => {
    printToStderr(stripControlCharacters(`${reason}\n${formatCommand(command)}`));
    return serializeTestResult(
      { command, reason },
      flags.dryRun ? undefined : spawnTestProcess(command, project.root, flags),
    );
  });
  if (flags.json) printJson(results);
  return results.some(({ exitCode }) => exitCode) ? EXIT_CODES.failed : EXIT_CODES.done;
}

function spawnTestProcess(command: ShellCommand, cwd: string, { json }: TestFlags): number {
  const options = { cwd, stdio: [0, json ? 2 : 1, 2] };
  const { status, error } =
    typeof command === 'string'
      ? spawnSync(command, { ...options, shell: true })
      : crossSpawnSync(command[0] ?? '', command.slice(1), options);
  if (error)
    throw new OperationError('command-spawn-failed', { command: formatCommand(command), reason: error.message });
  return status ?? -1;
}

export function addTestCommand(program: Program): void {
  program
    .command('test')
    .description('run the tests that are related to what has changed')
    .option('--all', 'run every test')
    .option('--base <branch>', 'count what was committed since this branch too')
    .option('--dry-run', 'only say what would run')
    .addOption(jsonOption)
    .action((flags) => setExitCode(runTestCommand(openCurrentProject(), flags)));
}
