import { listRunAttentionItems, selectRunsToWatch } from '../../app/runs/attention-items';
import { serializeRunReference, serializeRunSummary } from '../../app/runs/run-json';
import { cancelRun, RunStore } from '../../app/runs/cancel';
import { openRun } from '../../app/runs/stored-run';
import type { Project } from '../../core/project/project';
import { formatRunMetrics } from '../../core/journal/describe';
import {
  EXIT_CODES,
  formatStatusIcon,
  stripControlCharacters,
  printToStdout,
  printJson,
  formatTable,
  printToStderr,
} from '../common/terminal';

export function runListRunsCommand({ root }: Project, { json }: { json?: boolean }): number {
  const summaries = new RunStore(root).list();
  const attentionItemsByRun = new Map(
    selectRunsToWatch(summaries).map(({ id }) => [id, listRunAttentionItems(openRun(root, id))]),
  );
  const runs = summaries.map((run) => ({ ...run, needs: attentionItemsByRun.get(run.id) ?? [] }));
  const attentionRows = runs.flatMap(({ id, needs }) =>
    needs.map(({ key, kind, message }) => [
      ' ',
      id,
      key,
      kind,
      stripControlCharacters(message).replace(/\s+/g, ' ').slice(0, 200),
    ]),
  );
  const rows = runs.map((run) => [
    formatStatusIcon(run.status, process.stdout),
    run.id,
    stripControlCharacters(run.workflow),
    run.status,
    ...formatRunMetrics(run, Date.now()),
  ]);
  if (json) printJson(runs.map((run) => serializeRunSummary(run, run.needs)));
  else if (rows.length > 0)
    printToStdout(
      attentionRows.length > 0
        ? `Needs Attention\n${formatTable(attentionRows)}\n\n${formatTable(rows)}`
        : formatTable(rows),
    );
  else printToStderr('No runs yet. Start one with "batuta run <workflow>".');
  return EXIT_CODES.done;
}

export async function runCancelCommand(
  { root }: Project,
  runId: string,
  { json }: { json?: boolean },
): Promise<number> {
  const cancelledRun = await cancelRun(root, runId);
  if (json) printJson([serializeRunReference(cancelledRun)]);
  else printToStdout(`${cancelledRun.id} ${cancelledRun.status}`);
  return EXIT_CODES.done;
}
