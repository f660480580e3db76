import type { TextEdit, SourceRange } from './diagnostic';

/** An occurrence of a symbol's name in a source file. */
export interface SymbolReference {
  kind: 'task' | 'agent' | 'workflow' | 'stage' | 'value';
  name: string;
  range: SourceRange;
  /** True if this occurrence defines the symbol. */
  defines?: boolean;
  /** The range of the stage, if the stage takes its id from its task. */
  stageRange?: SourceRange;
  isInExpression?: boolean;
  /** The called workflow's file, if the symbol is an input or output of a workflow call. */
  sharedWith?: string;
}

/** Narrows `range` of `text` to the name itself, without quotes, an agent's `@` or a task's `.md`. */
export function getBareNameRange(text: string, range: SourceRange): SourceRange {
  const [, prefix = '', name = ''] = /^(["']?@?)([^]*?)(?:\.md)?["']?$/i.exec(text.slice(range.start, range.end)) ?? [];
  return { file: range.file, start: range.start + prefix.length, end: range.start + prefix.length + name.length };
}

/** Returns an edit that replaces the name at `range` with `name`, and keeps its quotes, `@` and `.md`. */
export function createRenameEdit(text: string, range: SourceRange, name: string): TextEdit {
  const { start, end } = getBareNameRange(text, range);
  return { start, end, text: name };
}
