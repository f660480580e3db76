import { getDocumentKind } from '../project/documents';
import { extractSummaryLine } from '../markdown/summary-line';
import { listTaskSteps } from '../markdown/steps';
import { resolveRunnerConfig } from '../project/config';
import type { Project } from '../project/project';
import type { SourceRange } from '../base/diagnostic';
import type { SymbolReference } from '../base/reference';
import { compileWorkflow } from '../compiler/compile';
import { buildOutline } from '../compiler/build-outline';
import { describeStage } from '../plan/outline';
import { walkStages } from '../plan/plan';
import { CODEBASE_INPUT } from '../plan/value';
import { getCursorContext } from './cursor';
import { CONFIG_KEY_DESCRIPTIONS, WORKFLOW_KEY_DESCRIPTIONS } from './glossary';
import { findDefinitionFile, findReferenceAtOffset } from '../compiler/references';

const MAX_STEP_COUNT = 12;

/** The content of a hover. It is plain text, because it quotes the user's files. */
export interface HoverContent {
  range: SourceRange;
  title: string;
  lines: string[];
}

export function getHover(project: Project, file: string, offset: number): HoverContent | undefined {
  const kind = getDocumentKind(project, file);
  const reference = findReferenceAtOffset(project, file, offset);
  // The title of a task or agent file has no hover.
  if (reference?.defines && (kind === 'task' || kind === 'agent')) return undefined;
  if (reference) {
    const lines = describeReference(project, reference).filter(Boolean);
    return lines.length > 0
      ? { range: reference.range, title: `${reference.kind} ${reference.name}`, lines }
      : undefined;
  }
  const cursor = kind === 'workflow' || kind === 'config' ? getCursorContext(project, file, offset) : undefined;
  if (!cursor || cursor.key !== undefined) return undefined;
  const { start, end, shape } = cursor;
  const title = project.readText(file).slice(start, end);
  const description = Object.hasOwn(shape, title)
    ? (kind === 'config' ? CONFIG_KEY_DESCRIPTIONS : WORKFLOW_KEY_DESCRIPTIONS)[title]
    : undefined;
  return description === undefined
    ? undefined
    : { range: { file, start, end }, title, lines: [description.replaceAll('`', '"')] };
}

function describeReference(project: Project, reference: SymbolReference): string[] {
  const { kind, name, range } = reference;
  const file = findDefinitionFile(project, reference);
  if (kind === 'task' || kind === 'agent') {
    if (file === undefined) return [];
    const runner = resolveRunnerConfig(project.config, { agent: name });
    const steps = kind === 'task' ? listTaskSteps(project, file).map(({ title }, i) => `${i + 1}. ${title}`) : [];
    const overflowLine = steps.length > MAX_STEP_COUNT ? `and ${steps.length - MAX_STEP_COUNT} more steps` : '';
    return [
      extractSummaryLine(project.readText(file)),
      ...steps.slice(0, MAX_STEP_COUNT),
      overflowLine,
      kind === 'agent' && runner ? `Run by ${runner.type}.` : '',
      file,
    ];
  }
  const { plan } = compileWorkflow(project, file ?? range.file);
  if (!plan || (kind === 'workflow' && file === undefined)) return [];
  if (kind === 'workflow')
    return [
      plan.name ?? '',
      plan.description ?? '',
      ...plan.inputs.map((input) => `Takes ${input.name} (${input.type}).`),
      plan.file,
    ];
  if (kind === 'stage') {
    const stage = buildOutline(project, plan).stages.find(({ id }) => id === name);
    return stage ? [stage.name ?? '', `${stage.kind} ${describeStage(stage)}`, stage.note ?? ''] : [];
  }
  const input = plan.inputs.find((declaration) => declaration.name === name);
  const producers = [...walkStages(plan.body)].filter(
    ({ kind }) => kind === 'work' || kind === 'join' || kind === 'workflow',
  );
  return [
    name === CODEBASE_INPUT ? "Built in: the stage's folder, unless a stage produces it." : '',
    input
      ? `A run input (${input.type})${input.default === undefined ? '' : `, by default ${JSON.stringify(input.default)}`}. ${input.description ?? ''}`
      : '',
    ...producers.flatMap(({ id, outputs }) =>
      outputs
        .filter((declaration) => declaration.name === name)
        .map(({ type, description = '' }) => `From ${id} (${type}). ${description}`),
    ),
  ].map((line) => line.trim());
}
