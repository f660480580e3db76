import { type DurationLookup, suggestForks } from '../learning/fork-suggestions';
import type { Project } from '../project/project';
import { type Diagnostic, type TextEdit, createError, isError } from '../base/diagnostic';
import { compileWorkflow } from '../compiler/compile';
import { applyLintConfig } from './lint-config';
import { type DocumentKind, getDocumentKind } from '../project/documents';
import { checkNomenclature } from './nomenclature';
import { checkDirectiveRuleNames } from './suppress';

/** Returns all diagnostics of `file`, sorted by offset. The editor and the CLI both show this result unchanged. */
export function lintFile(project: Project, file: string, durations: DurationLookup = () => ({})): Diagnostic[] {
  const kind = getDocumentKind(project, file);
  return kind ? applyLintConfig(project, file, collectDiagnostics(project, file, kind, durations)) : [];
}

function collectDiagnostics(
  project: Project,
  file: string,
  kind: DocumentKind,
  durations: DurationLookup,
): Diagnostic[] {
  const readError = project.getReadError(file);
  if (readError) return [readError];
  if (kind === 'config') return [...project.configDiagnostics, ...checkDirectiveRuleNames(project, file)];
  try {
    return [
      ...(kind === 'workflow' ? checkWorkflow(project, file, durations) : []),
      ...checkNomenclature(project, file, kind),
      ...checkDirectiveRuleNames(project, file),
    ];
  } catch (cause) {
    // For example, a stack overflow on deeply nested Markdown. Report it, so that other files are still linted.
    return [
      createError(
        { file, start: 0, end: 0 },
        'unreadable-file',
        `This file could not be checked: ${(cause as Error).message}.`,
      ),
    ];
  }
}

function checkWorkflow(project: Project, file: string, durations: DurationLookup): Diagnostic[] {
  const { plan, diagnostics } = compileWorkflow(project, file);
  // A misspelled input would make two dependent stages appear independent.
  const isPlanUnreliable = diagnostics.some((diagnostic) => isError(diagnostic) || diagnostic.rule === 'near-output');
  const forkHints = plan && !isPlanUnreliable ? suggestForks(project, plan, durations) : [];
  // Diagnostics in the config or in a called workflow are reported when that file is linted.
  return [...diagnostics.filter((diagnostic) => diagnostic.file === file), ...forkHints];
}

/**
 * Returns the edits of every safe fix, sorted by offset. A fix that overlaps an earlier one is left for the next pass.
 */
export function collectSafeEdits(diagnostics: Diagnostic[]): TextEdit[] {
  const editsByOffset = new Map<number, TextEdit>();
  let lastEditEnd = -1;
  for (const { fixes } of diagnostics) {
    const edits = fixes?.find(({ safe }) => safe)?.edits ?? [];
    if (edits.some(({ start }) => start <= lastEditEnd)) continue;
    for (const edit of edits) {
      editsByOffset.set(edit.start, edit);
      lastEditEnd = Math.max(lastEditEnd, edit.end);
    }
  }
  return [...editsByOffset.values()].sort((a, b) => a.start - b.start);
}

export function applyEdits(text: string, edits: TextEdit[]): string {
  const sortedEdits = edits.toSorted((a, b) => a.start - b.start);
  return (
    sortedEdits.map((edit, index) => text.slice(sortedEdits[index - 1]?.end ?? 0, edit.start) + edit.text).join('') +
    text.slice(sortedEdits.at(-1)?.end ?? 0)
  );
}

const MAX_FIX_PASSES = 10;

/**
 * Applies every safe fix to `file` and returns the new text, which also becomes the file's unsaved text in `project`.
 */
export function applySafeFixes(project: Project, file: string): string {
  for (let pass = 0; pass < MAX_FIX_PASSES; pass++) {
    const edits = collectSafeEdits(lintFile(project, file));
    if (edits.length === 0) break;
    project.setUnsavedText(file, applyEdits(project.readText(file), edits));
  }
  return project.readText(file);
}
