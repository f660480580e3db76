import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { RawInputs } from '../../core/journal/entry';
import { runApplyCommand, runCleanCommand, runDiffCommand } from './changes';
import { setExitCode, openCurrentProject, jsonOption, parseCount } from '../common/options';
import { runPlanCommand } from './plan';
import { runWorkflowCommand } from './run';
import { runCancelCommand, runListRunsCommand } from './runs';

function addInput(pair: string, inputs: RawInputs | undefined): RawInputs {
  const separatorIndex = pair.indexOf('=');
  if (separatorIndex < 1) throw new InvalidArgumentError('Write it as name=value.');
  return { ...inputs, [pair.slice(0, separatorIndex).normalize('NFC')]: pair.slice(separatorIndex + 1) };
}

export const inputOption = new Option('--input <name=value>', 'give a run input (repeatable)').argParser(addInput);
export const maxParallelOption = new Option('--max-parallel <n>', 'how many commands and agents run at once').argParser(
  parseCount,
);

export function addRunCommands(program: Command): void {
  program
    .command('run')
    .description('run a workflow from the start')
    .argument('<workflow>', "the workflow's id or file")
    .addOption(inputOption)
    .addOption(maxParallelOption)
    .option('--dry-run', 'walk the plan with simulated stages')
    .addOption(jsonOption)
    .action((target, flags) => setExitCode(runWorkflowCommand(openCurrentProject(), target, flags)));

  program
    .command('runs')
    .description('list what needs attention, and runs, newest first')
    .addOption(jsonOption)
    .action((flags) => setExitCode(runListRunsCommand(openCurrentProject(), flags)));

  program
    .command('cancel')
    .description('stop a run, wherever it was started')
    .argument('<run>', "the run's id, or a suffix of it")
    .addOption(jsonOption)
    .action((runId, flags) => setExitCode(runCancelCommand(openCurrentProject(), runId, flags)));

  program
    .command('diff')
    .description('show what a run changed in its workspaces')
    .argument('<run>', "the run's id, or a suffix of it")
    .argument('[stage]', 'a waiting approval, to see what it would approve')
    .addOption(jsonOption)
    .action((runId, stage, flags) => setExitCode(runDiffCommand(openCurrentProject(), runId, stage, flags)));

  program
    .command('apply')
    .description("write a run's changes into your files, as uncommitted edits")
    .argument('<run>', "the run's id, or a suffix of it")
    .option('--partial', 'accept a run that failed or was cancelled, as far as it got')
    .addOption(jsonOption)
    .action((runId, flags) => setExitCode(runApplyCommand(openCurrentProject(), runId, flags)));

  program
    .command('clean')
    .description("save a run's workspaces to refs, and remove them")
    .argument('[run]', "the run's id, or a suffix of it")
    .option('--all', 'every run that has ended')
    .addOption(jsonOption)
    .action((runId, flags) => setExitCode(runCleanCommand(openCurrentProject(), runId, flags)));

  program
    .command('plan')
    .description('check a workflow, and show its stages and their order')
    .argument('<workflow>', "the workflow's id or file")
    .addOption(jsonOption)
    .action((target, flags) => setExitCode(runPlanCommand(openCurrentProject(), target, flags)));
}
