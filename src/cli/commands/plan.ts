import { serializePlan } from '../../app/workflows/workflow-json';
import { findWorkflow, planWorkflow } from '../../app/workflows/load';
import type { Project } from '../../core/project/project';
import { isError } from '../../core/base/diagnostic';
import { formatTruncatedList } from '../../core/base/truncate';
import { describeStage, type PlanOutline } from '../../core/plan/outline';
import {
  EXIT_CODES,
  stripControlCharacters,
  printToStdout,
  printJson,
  formatTable,
  printDiagnosticsToStderr,
} from '../common/terminal';

export function runPlanCommand(project: Project, target: string, { json }: { json?: boolean }): number {
  const { outline, findings } = planWorkflow(project, findWorkflow(project, target, process.cwd()));
  if (json) printJson(serializePlan({ outline, findings }));
  else {
    if (outline) printToStdout(stripControlCharacters(formatOutlineTable(outline)));
    printDiagnosticsToStderr(findings);
  }
  return findings.some(isError) ? EXIT_CODES.failed : EXIT_CODES.done;
}

function formatOutlineTable({ stages, edges }: PlanOutline): string {
  const predecessorsByStage = new Map<string, string[]>();
  for (const { from, to, guard, back } of edges) {
    if (!predecessorsByStage.has(to)) predecessorsByStage.set(to, []);
    if (!back) predecessorsByStage.get(to)?.push(guard === undefined ? from : `${from} (${guard})`);
  }
  const indents = new Map<string | undefined, string>([[undefined, '']]);
  const rows = stages.map((stage) => {
    const indent = indents.get(stage.parent) ?? '';
    indents.set(stage.id, `${indent}  `);
    return [
      indent + stage.id,
      stage.kind,
      formatTruncatedList(predecessorsByStage.get(stage.id) ?? []),
      describeStage(stage),
    ];
  });
  return formatTable([['STAGE', 'KIND', 'AFTER', 'DOES'], ...rows]);
}
