import { getDocumentKind } from '../project/documents';
import { extractSummaryLine } from '../markdown/summary-line';
import { CONFIG_FILE } from '../project/config';
import type { Project } from '../project/project';
import { listSchemaChoices } from '../base/fields';
import { compileWorkflow } from '../compiler/compile';
import { unwrapStage } from '../plan/stage-ids';
import { walkStages } from '../plan/plan';
import { CODEBASE_INPUT } from '../plan/value';
import { type CursorContext, getCursorContext } from './cursor';
import { CONFIG_KEY_DESCRIPTIONS, WORKFLOW_KEY_DESCRIPTIONS } from './glossary';
import { SNIPPETS } from './snippets';

export interface CompletionEntry {
  kind: 'key' | 'choice' | 'task' | 'agent' | 'workflow' | 'stage' | 'value' | 'snippet';
  label: string;
  detail?: string;
  /** The text to insert, in the editor's snippet syntax. If absent, `label` is inserted. */
  snippet?: string;
}

/** Returns the completions at `offset`, and the range of the word that they replace. */
export function getCompletions(
  project: Project,
  file: string,
  offset: number,
): { start: number; end: number; items: CompletionEntry[] } | undefined {
  const kind = getDocumentKind(project, file);
  if (kind === 'workflow' || kind === 'config') {
    const cursor = getCursorContext(project, file, offset);
    return (
      cursor && {
        start: cursor.start,
        end: cursor.end,
        items:
          cursor.key === undefined
            ? completeKeys(project, file, cursor)
            : completeValues(project, file, cursor, cursor.key),
      }
    );
  }
  if (kind !== 'task' && kind !== 'story') return undefined;
  const text = project.readText(file);
  const line = text.slice(offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1, offset);
  const start = offset - (/[\p{L}\p{N}_-]{0,100}$/u.exec(line)?.[0].length ?? 0);
  const isInCodeSpan = kind === 'story' && line.split('`').length % 2 === 0;
  const items = isInCodeSpan
    ? completeResources(project, 'task')
    : line.length === offset - start
      ? listSnippets(kind)
      : [];
  return { start, end: offset, items };
}

function listSnippets(snippetContext: keyof typeof SNIPPETS): CompletionEntry[] {
  return Object.entries(SNIPPETS[snippetContext]).map(([label, snippet]) => ({ kind: 'snippet', label, snippet }));
}

function completeResources(project: Project, kind: 'task' | 'agent'): CompletionEntry[] {
  const filesByName = new Map(
    project
      .listResources(`${kind}s`)
      .toReversed()
      .map(({ name, file }) => [name, file]),
  );
  return [...filesByName].map(([label, file]) => ({ kind, label, detail: extractSummaryLine(project.readText(file)) }));
}

function completeKeys(
  project: Project,
  file: string,
  { shape, map, path, start, end }: CursorContext,
): CompletionEntry[] {
  const text = project.readText(file);
  const glossary = file === CONFIG_FILE ? CONFIG_KEY_DESCRIPTIONS : WORKFLOW_KEY_DESCRIPTIONS;
  const keys = Object.keys(shape).filter((key) => !(key in map));
  const items = keys.map((label): CompletionEntry => ({
    kind: 'key',
    label,
    detail: glossary[label],
    snippet: text[end] === ':' ? undefined : `${label}: `,
  }));
  if (file === CONFIG_FILE) return items;
  if (text.trim().length === end - start) return [...items, ...listSnippets('file')];
  return typeof path.at(-1) === 'number' && Object.keys(map).length === 0
    ? [...items, ...listSnippets('stage')]
    : items;
}

function completeValues(project: Project, file: string, cursor: CursorContext, key: string): CompletionEntry[] {
  const toChoices = (labels: readonly string[]): CompletionEntry[] =>
    labels.map((label) => ({ kind: 'choice', label }));
  const enumValues = listSchemaChoices(cursor.shape[key]);
  if (enumValues.length > 0) return toChoices(enumValues);
  if (file === CONFIG_FILE)
    return key === 'agents'
      ? completeResources(project, 'agent')
      : key === 'runner'
        ? toChoices(listRunnerNames(cursor))
        : [];
  if (key === 'task' || key === 'tasks') return completeResources(project, 'task');
  if (key === 'agent' || key === 'organizer') return completeResources(project, 'agent');
  if (key === 'workflow')
    return project
      .listResources('workflows')
      .flatMap((entry) =>
        entry.file === file ? [] : { kind: 'workflow', label: project.getWorkflowId(entry.file), detail: entry.file },
      );
  if (['needs', 'wait_for'].includes(key)) return completeNames(project, file, cursor).stages;
  const readsValues =
    ['inputs', 'condition', 'until', 'context', 'for_each', 'organizer_merges', 'set'].includes(key) &&
    cursor.path.length > 1;
  return readsValues ? completeNames(project, file, cursor).values : [];
}

function listRunnerNames({ repairedYaml }: CursorContext): string[] {
  return Object.keys(Object((repairedYaml.data as { runners?: unknown }).runners) as object);
}

/** Returns completions for the workflow's other stages, and for the values that are available at the cursor. */
function completeNames(
  project: Project,
  file: string,
  { repairedYaml, path, key }: CursorContext,
): { stages: CompletionEntry[]; values: CompletionEntry[] } {
  const { plan } = compileWorkflow(project.forkWithText(file, repairedYaml.text), file);
  const cursorRange = repairedYaml.getRange(path);
  const allStages = [...walkStages(plan?.body ?? [])];
  const otherStages = allStages.filter(({ range }) => range.start > cursorRange.start || range.end < cursorRange.end);
  const stages = otherStages.filter(
    (stage) => !(stage.kind === 'join' && stage.implied) && (key === 'needs' || (stage.fork && stage.kind !== 'join')),
  );
  const values = new Map([[CODEBASE_INPUT, "the stage's folder"]]);
  for (const { name, type, range } of plan?.inputs ?? [])
    if (range.start < cursorRange.start || range.start > cursorRange.end) values.set(name, `${type}, a run input`);
  for (const stage of allStages)
    if (stage.kind === 'each' && !otherStages.includes(stage)) values.set(stage.item, `an item of ${stage.list.name}`);
  // Only a loop lets a stage read what a later one produces.
  const maxProducerOffset = Math.max(
    cursorRange.end,
    ...allStages.flatMap((stage) => (stage.kind === 'loop' && !otherStages.includes(stage) ? stage.range.end : [])),
  );
  for (const stage of otherStages.filter(({ range }) => range.end <= maxProducerOffset))
    for (const { name, type } of stage.outputs) values.set(name, `${type}, from ${stage.id}`);
  return {
    stages: [...new Map(stages.map((stage) => [stage.id, stage]))].map(([label, stage]) => ({
      kind: 'stage',
      label,
      detail: unwrapStage(stage).name,
    })),
    values: [...values].map(([label, detail]) => ({ kind: 'value', label, detail })),
  };
}
