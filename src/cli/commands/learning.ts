import { resolve } from 'node:path';
import { type Command, InvalidArgumentError } from '@commander-js/extra-typings';
import { serializeDelivery, serializeOptimizeResult } from '../../app/learning/learning-json';
import {
  applyProposal,
  formatOptimizeResult,
  optimizePrompt,
  type OptimizeRequest,
  resolveOptimizationTarget,
} from '../../app/learning/optimize';
import { toProjectPath } from '../../app/project/open';
import { formatExportResult, sendTraces } from '../../app/traces/export';
import { toJsonLines, listTargetTransitions } from '../../app/traces/transitions';
import { findWorkflow } from '../../app/workflows/load';
import { OperationError } from '../../core/base/errors/operation-error';
import type { Project } from '../../core/project/project';
import { formatRunMetrics } from '../../core/journal/describe';
import { setExitCode, openCurrentProject, jsonOption, parseCount, createInterruptSignal } from '../common/options';
import { isAttended, answerConfirmationPrompter } from '../common/user-prompts';
import {
  confirmAtTerminal,
  EXIT_CODES,
  stripControlCharacters,
  printToStdout,
  printJson,
  printToStderr,
} from '../common/terminal';

interface OptimizeFlags extends Pick<OptimizeRequest, 'cases' | 'workflow' | 'rounds' | 'maxRuns'> {
  budget?: number;
  json?: boolean;
}

function parseDollars(text: string): number {
  const dollars = Number(text.replace(/^\$/, ''));
  if (dollars > 0 && Number.isFinite(dollars)) return dollars;
  throw new InvalidArgumentError('Give a number of dollars above 0.');
}

async function runOptimizeCommand(project: Project, name: string, flags: OptimizeFlags): Promise<number> {
  const target = resolveOptimizationTarget(project, name);
  if (target.algorithm === 'RL') {
    const transitions = listTargetTransitions(project, target);
    process.stdout.write(toJsonLines(transitions));
    printToStderr(
      `Transitions of ${stripControlCharacters(target.name)}: ${transitions.length}. Training a model on them is Agent Lightning's job.`,
    );
    return EXIT_CODES.done;
  }
  const cases = flags.cases && toProjectPath(project.root, resolve(flags.cases));
  if (flags.cases && !cases)
    throw new OperationError('path-outside-project', { path: flags.cases, directory: project.root });
  const signal = createInterruptSignal();
  const request: OptimizeRequest = {
    ...{ cases, rounds: flags.rounds, maxRuns: flags.maxRuns, usd: flags.budget, signal },
    workflow: flags.workflow && findWorkflow(project, flags.workflow, process.cwd()),
    onProgress: ({ doing, runs, usage }) =>
      printToStderr([`Run ${runs + 1}`, doing, ...formatRunMetrics({ usage }, 0)].join(' · ')),
  };
  const result = await optimizePrompt(project, target, request, answerConfirmationPrompter);
  if (!result) return EXIT_CODES.failed;
  const { proposal } = result;
  if (flags.json) printJson(serializeOptimizeResult(result));
  else if (proposal) printToStdout(stripControlCharacters(proposal.patch).trimEnd());
  formatOptimizeResult(result).forEach(printToStderr);
  if (proposal && !flags.json && (await confirmAtTerminal(`Write this to ${proposal.file}?`)))
    applyProposal(project, proposal);
  else if (proposal) printToStderr(`The proposal is saved in ${proposal.path}`);
  return result.problem && !result.holdoutScores ? EXIT_CODES.failed : EXIT_CODES.done;
}

async function runSendCommand(project: Project, flags: { json?: boolean }): Promise<number> {
  const deliveries = await sendTraces(project, isAttended() ? answerConfirmationPrompter : undefined);
  if (flags.json) printJson(deliveries.map(serializeDelivery));
  else printToStdout(stripControlCharacters(deliveries.map(formatExportResult).join('\n')));
  return deliveries.some(({ errorMessage }) => errorMessage) ? EXIT_CODES.failed : EXIT_CODES.done;
}

export function addLearningCommands(program: Command): void {
  program
    .command('optimize')
    .description("search for a better prompt, or print an RL target's transitions")
    .argument('<target>', 'a task, or workflow-orchestration')
    .option('--cases <file>', 'what to try it on; by default .batuta/cases/<target>.yaml, else past runs')
    .option('--workflow <workflow>', 'the workflow to take its stage from')
    .option('--rounds <n>', 'how many rounds of rewrites', parseCount)
    .option('--max-runs <n>', 'the most runs of agents', parseCount)
    .option('--budget <dollars>', 'the most to spend', parseDollars)
    .addOption(jsonOption)
    .action((target, flags) => setExitCode(runOptimizeCommand(openCurrentProject(), target, flags)));

  program
    .command('send')
    .description('export the queued traces to Agent Lightning and the OTLP endpoint')
    .addOption(jsonOption)
    .action((flags) => setExitCode(runSendCommand(openCurrentProject(), flags)));
}
