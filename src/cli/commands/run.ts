import { prepareResumedCardWorkflow } from '../../app/card-runs/card-workflow';
import { type ResumeRequest } from '../../app/runs/resume';
import { executeDryRun, startRun } from '../../app/runs/start';
import { findWorkflow, loadWorkflow } from '../../app/workflows/load';
import type { Project } from '../../core/project/project';
import { describeUnsafeReruns } from '../../core/journal/describe';
import { describeResume } from '../../core/engine/resume';
import type { RawInputs } from '../../core/journal/entry';
import { summarizeRun } from '../../core/journal/summarize';
import { RunMonitor } from '../common/run-monitor';
import { printOutcome, printNextSteps } from '../common/outcome';
import { answerConfirmationPrompter } from '../common/user-prompts';
import { confirmAtTerminal, isInteractive, printToStderr, printDiagnosticsToStderr } from '../common/terminal';

export interface RunFlags {
  input?: RawInputs;
  maxParallel?: number;
  rerun?: string[];
  json?: boolean;
}

function confirmPermissions(changes: string[]): Promise<boolean> {
  return answerConfirmationPrompter.confirm('Resume with these permissions?', [
    'The config or the workflow permits more than before, and an agent of this run may have edited it.',
    ...changes.map((change) => `  ${change}`),
  ]);
}

export function createResumeRequest(
  { onEntry, isAttended }: RunMonitor,
  { input = {}, maxParallel, rerun = [] }: RunFlags,
): ResumeRequest {
  return {
    inputs: input,
    parallel: maxParallel,
    rerun,
    loadCardWorkflow: prepareResumedCardWorkflow,
    onEntry,
    isAttended,
    isInteractive: isAttended,
    confirmPermissions: isAttended ? confirmPermissions : undefined,
    async confirm(preview, { warnings }) {
      printDiagnosticsToStderr(warnings);
      describeResume(preview).forEach(printToStderr);
      return (
        preview.unsafeRerunKeys.length === 0 ||
        (isInteractive() && confirmAtTerminal(`${describeUnsafeReruns(preview.unsafeRerunKeys)} Run it again?`))
      );
    },
  };
}

export async function runWorkflowCommand(
  project: Project,
  target: string,
  flags: RunFlags & { dryRun?: boolean },
): Promise<number> {
  const workflow = loadWorkflow(project, findWorkflow(project, target, process.cwd()));
  const monitor = new RunMonitor();
  const request = createResumeRequest(monitor, flags);
  const runOrView = flags.dryRun ? executeDryRun(workflow, request) : await startRun(workflow, request);
  printDiagnosticsToStderr(workflow.warnings);
  if ('done' in runOrView) return printOutcome(printNextSteps(project, await monitor.waitForRun(runOrView)), flags);
  printToStderr('Dry run: stages are simulated. No process or model is started, and nothing is changed.');
  monitor.close();
  return printOutcome(summarizeRun(runOrView, false), flags);
}
