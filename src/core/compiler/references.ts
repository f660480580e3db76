import { listDocuments, getDocumentKind } from '../project/documents';
import { listStoryMentions } from '../markdown/story';
import { CONFIG_FILE } from '../project/config';
import { toNameKey } from '../base/name-key';
import type { Project } from '../project/project';
import type { SourceRange } from '../base/diagnostic';
import { getBaseName } from '../base/paths';
import { getBareNameRange, type SymbolReference } from '../base/reference';
import { compileWorkflow } from './compile';
import type { Expression } from '../plan/expression';
import { type LocatedName, type Plan, type Stage, walkStages, getStageWork } from '../plan/plan';

/** Matches a value name in a command's `$BATUTA_INPUTS/<name>` or `$BATUTA_OUTPUTS/<name>` path. */
const VALUE_FILE_PATTERN = /(?<=BATUTA_(?:IN|OUT)PUTS[}%]?\\?["']?[/\\])[\p{L}\p{N}_.-]+/gu;
/** Matches a `task:` or `agent:` value in a workflow that does not compile. */
const NAME_KEY_PATTERN = /(?<=^[ \t-]*(task|agent): +)["']?@?[\p{L}\p{N}_.-]+["']?(?=\s*(#.*)?$)/gmu;
/** Matches a task in an agent file's list, such as `- review.md`. */
const LISTED_TASK_PATTERN = /(?<=^\s*- )[\p{L}\p{N}_-]+\.md(?=\s*(#.*)?$)/gmu;

function matchReferences(
  file: string,
  text: string,
  pattern: RegExp,
  getKind: (match: RegExpExecArray) => SymbolReference['kind'],
): SymbolReference[] {
  return [...text.matchAll(pattern)].map((match) => {
    const range = getBareNameRange(text, { file, start: match.index, end: match.index + match[0].length });
    return { kind: getKind(match), name: text.slice(range.start, range.end), range };
  });
}

/** Returns every reference in `file`. Each range covers only the bare name, which a rename replaces. */
export function listReferences(project: Project, file: string): SymbolReference[] {
  const text = project.readText(file);
  const kind = getDocumentKind(project, file);
  if (kind === 'story')
    return listStoryMentions(project, file).map((reference) => ({
      ...reference,
      range: getBareNameRange(text, reference.range),
    }));
  if (kind === 'config') {
    const yaml = project.readYaml(CONFIG_FILE);
    const names = Object.keys(Object((Object(yaml.data) as { agents?: unknown }).agents) as object);
    return names.map((name) => ({
      kind: 'agent',
      name,
      range: getBareNameRange(text, yaml.getRange(['agents', name], 'key')),
    }));
  }
  if (kind === 'task' || kind === 'agent') {
    const name = project.listResources(`${kind}s`).find((entry) => entry.file === file)?.name ?? '';
    // The title's range represents the definition.
    const title = /^# .*/m.exec(text);
    const definition = {
      kind,
      name,
      defines: true,
      range: { file, start: title?.index ?? 0, end: (title?.index ?? 0) + (title?.[0].length ?? 0) },
    };
    return [definition, ...(kind === 'agent' ? matchReferences(file, text, LISTED_TASK_PATTERN, () => 'task') : [])];
  }
  if (kind !== 'workflow') return [];
  const { plan, references } = compileWorkflow(project, file);
  if (!plan) return matchReferences(file, text, NAME_KEY_PATTERN, ([, key]) => key as 'task' | 'agent');
  const nameReferences = references.map((reference) => ({
    ...reference,
    range: getBareNameRange(text, reference.range),
  }));
  // The stage and value names of a translated file are generated, so they do not occur in its text.
  if (plan.isTranslated) return filterTranslatedReferences(text, nameReferences);
  // A value may be named "notes.md", so only its quotes are stripped.
  const values = listValueReferences(plan).map((reference) => {
    const start = reference.range.start + Number(/["']/.test(text[reference.range.start] ?? ''));
    return { ...reference, range: { file, start, end: start + reference.name.length } };
  });
  const commandReferences = [...text.matchAll(VALUE_FILE_PATTERN)].map(({ 0: name, index }): SymbolReference => ({
    kind: 'value',
    name,
    range: { file, start: index, end: index + name.length },
  }));
  // Deduplicates by offset: a composite stage repeats its children's outputs, and a YAML alias its anchor's names.
  const referencesByOffset = new Map(
    [...commandReferences, ...values, ...nameReferences].map((reference) => [reference.range.start, reference]),
  );
  // A name inherited through a YAML merge key has no range of its own.
  const matchesSourceText = ({ name, range }: SymbolReference): boolean =>
    toNameKey(text.slice(range.start, range.end)) === toNameKey(name);
  return [...referencesByOffset.values()].filter(matchesSourceText).sort((a, b) => a.range.start - b.range.start);
}

function filterTranslatedReferences(text: string, references: SymbolReference[]): SymbolReference[] {
  const nameReferences = references.flatMap((reference): SymbolReference[] => {
    // The name may be the last segment of a path.
    const range = {
      ...reference.range,
      start: Math.max(reference.range.start, reference.range.end - reference.name.length),
    };
    return reference.kind !== 'stage' &&
      reference.kind !== 'value' &&
      toNameKey(text.slice(range.start, range.end)) === toNameKey(reference.name)
      ? [{ ...reference, range }]
      : [];
  });
  return [...new Map(nameReferences.map((reference) => [reference.range.start, reference])).values()].sort(
    (a, b) => a.range.start - b.range.start,
  );
}

function listValueReferences(plan: Plan): SymbolReference[] {
  const toReference = ({ name, range }: LocatedName, overrides: Partial<SymbolReference> = {}): SymbolReference => ({
    kind: 'value',
    name,
    range,
    ...overrides,
  });
  return [
    // An undeclared run input has the range of its first use, which is listed later and so replaces this entry.
    ...plan.inputs.map((input) => toReference(input, { defines: true })),
    ...[...walkStages(plan.body)].flatMap((stage) => {
      const sharedWith = stage.kind === 'workflow' ? stage.plan.file : undefined;
      return [
        ...listStageExpressions(stage).flatMap(({ variables }) =>
          variables.map((variable) => toReference(variable, { isInExpression: true })),
        ),
        ...(stage.kind === 'each' && !stage.workerCatalog ? [toReference(stage.list)] : []),
        ...stage.inputs.map((input) => toReference(input, { sharedWith })),
        ...stage.outputs.map((output) => toReference(output, { defines: true, sharedWith })),
      ];
    }),
  ];
}

function listStageExpressions(stage: Stage): Expression[] {
  const action = getStageWork(stage)?.action;
  const controlExpression =
    stage.kind === 'loop' ? stage.until : stage.kind === 'conditional' ? stage.guard : undefined;
  return [
    stage.condition,
    stage.kind === 'choice' ? stage.context : undefined,
    controlExpression,
    ...(stage.jumps ?? []).map(({ when }) => when),
    ...(action?.kind === 'set' ? action.values.map(([, expression]) => expression) : []),
  ].filter((reference) => reference !== undefined);
}

export function findReferenceAtOffset(project: Project, file: string, offset: number): SymbolReference | undefined {
  return listReferences(project, file).find(({ range }) => range.start <= offset && offset <= range.end);
}

/** Returns the file that defines the referenced task, agent or workflow. */
export function findDefinitionFile(
  project: Project,
  { kind, name, range, defines }: SymbolReference,
): string | undefined {
  if (kind === 'stage' || kind === 'value') return undefined;
  if (defines) return range.file;
  return kind === 'workflow'
    ? project.findWorkflows(name, range.file)[0]
    : project.findResource(`${kind}s`, name, range.file)?.file;
}

/** Returns every reference to the same symbol as `target`, including `target` and the definitions. */
export function findAllReferences(project: Project, target: SymbolReference): SymbolReference[] {
  const { kind, name, range } = target;
  const listMatches = (file: string): SymbolReference[] =>
    listReferences(project, file).filter((reference) => reference.kind === kind && reference.name === name);
  if (kind === 'stage') return listMatches(range.file);
  if (kind === 'value') {
    // A value passed to or from a called workflow has the same name in both files.
    const candidateWorkflows = project
      .listResources('workflows')
      .filter(({ file }) => project.readText(file).includes(name));
    const matches = [...new Set([range.file, ...candidateWorkflows.map(({ file }) => file)])].flatMap(listMatches);
    const files = new Set([range.file]);
    for (const file of files) {
      for (const reference of matches)
        if (reference.sharedWith && [reference.range.file, reference.sharedWith].includes(file))
          files.add(reference.sharedWith).add(reference.range.file);
    }
    return matches.filter((reference) => files.has(reference.range.file));
  }
  const definitionFile = findDefinitionFile(project, target);
  // A story may reference a workflow by its title, and any file may reference a task by its base name.
  const stem = kind === 'workflow' ? '' : toNameKey(getBaseName(name));
  const candidates = listDocuments(project).filter(
    (file) =>
      file === definitionFile ||
      (getDocumentKind(project, file) !== 'task' && toNameKey(`${project.readText(file)}\n`).includes(stem)),
  );
  return candidates
    .flatMap((file) => listReferences(project, file))
    .filter(
      (reference) =>
        reference.kind === kind &&
        findDefinitionFile(project, reference) === definitionFile &&
        (definitionFile !== undefined || toNameKey(reference.name) === toNameKey(name)),
    );
}

export function findDefinitionRanges(project: Project, target: SymbolReference): SourceRange[] {
  if (target.stageRange) return [target.stageRange];
  const file = findDefinitionFile(project, target);
  if (file === undefined)
    return findAllReferences(project, target).flatMap(({ defines, range }) => (defines ? [range] : []));
  return [
    listReferences(project, file).find(({ kind, defines }) => defines && kind === target.kind)?.range ?? {
      file,
      start: 0,
      end: 0,
    },
  ];
}
