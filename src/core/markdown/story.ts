import type { Project } from '../project/project';
import type { SourceRange } from '../base/diagnostic';
import { findEnclosingFence, getMarkdownOutline } from './outline';
import { normalizeTitle } from './text-normalization';

/** A task or workflow that is named in a story, the Markdown file that specifies one unit of work in AIOS and BMAD. */
export interface StoryMention {
  kind: 'task' | 'workflow';
  /** For a workflow, its id, its file name or its `name`. */
  name: string;
  range: SourceRange;
  /** The task's step count, as the story states it. */
  steps?: { count: number; range: SourceRange };
}

const SECTION_TITLE_PATTERN =
  /^[\d ]*(?:task )?(?:workflow execution|(?:execucao|ejecucion) (?:do|de|del) (?:workflow|fluxo|flujo))\b/;
const LINE_PREFIX_PATTERN = /^\s*(?:[-*+] +|\d+[.)] +|#+ +)?(?:\[[ xX]\] +)?/;
const WORKFLOW_LABEL_PATTERN = /^\**(?:task )?workflow\**:\** */i;
const TASK_LABEL_PATTERN = /^\**(?:task|tarefa|tarea)(?: +\d+[a-z]?)?\**(?::| [-–—])\** */i;
const STEP_COUNT_PATTERN = /(?<![\d.~+–-])(\d{1,4}) +(?:steps?|passos?|pasos?|etapas?|phases?|fases?)\b/i;
const PLACEHOLDER_PATTERN = /^(?:tbd|todo|n\/a|none|nenhum|ninguno)$/i;
const MAX_LINE_LENGTH = 500;

/** Lists the workflows and tasks named in the "Workflow Execution" section of the story `file`, in order. */
export function listStoryMentions(project: Project, file: string): StoryMention[] {
  const outline = getMarkdownOutline(project, file);
  const mentions: StoryMention[] = [];
  let scannedEnd = 0;
  for (const section of outline.headings) {
    if (section.start < scannedEnd || !SECTION_TITLE_PATTERN.test(normalizeTitle(section.title))) continue;
    scannedEnd = section.sectionEnd;
    let start = section.end;
    for (const line of outline.text.slice(start, scannedEnd).split('\n')) {
      const mention = findEnclosingFence(outline, start)
        ? undefined
        : parseMention(line.slice(0, MAX_LINE_LENGTH), file, start);
      if (mention) mentions.push(mention);
      start += line.length + 1;
    }
  }
  return mentions;
}

/**
 * Parses a line such as "**Workflow:** release" or "- Task 1: `build` (3 steps)". A workflow's name may contain spaces.
 * A task's name is the first code span, else the first word.
 */
function parseMention(line: string, file: string, lineStart: number): StoryMention | undefined {
  const createRange = (offset: number, { length }: string): SourceRange => ({
    file,
    start: lineStart + offset,
    end: lineStart + offset + length,
  });
  const linePrefix = LINE_PREFIX_PATTERN.exec(line)?.[0] ?? '';
  const item = line.slice(linePrefix.length);
  const workflowLabel = WORKFLOW_LABEL_PATTERN.exec(item)?.[0];
  // Without a "Task 1:" label, only a step count distinguishes a task from any other name in inline code.
  const label =
    workflowLabel ??
    TASK_LABEL_PATTERN.exec(item)?.[0] ??
    (item.startsWith('`') && STEP_COUNT_PATTERN.test(item) ? '' : undefined);
  if (label === undefined) return undefined;

  const value = item.slice(label.length);
  const nameMatch = workflowLabel
    ? /^(\[?[`*"]*)([\wÀ-ú](?:(?! [-–—] )[^`*"()[\]\r])*)/.exec(value)
    : (/^([^`(]*`\*?)([\wÀ-ú][^`\s]*)`/.exec(value) ??
      /^([[*]*)([\wÀ-ú][-\wÀ-ú./]*)(?=[\]*]| *(?:[(\r]|$)| [-–—] )/.exec(value));
  const [, namePrefix = '', rawName = ''] = nameMatch ?? [];
  const name = rawName.trimEnd().replace(/\.(?:md|ya?ml)$|\.$/i, '');
  const isPlaceholder = PLACEHOLDER_PATTERN.test(name) || (value.startsWith('[') && !value.includes(']('));
  if (!name || isPlaceholder) return undefined;

  const offset = linePrefix.length + label.length + namePrefix.length;
  if (workflowLabel) return { kind: 'workflow', name, range: createRange(offset, name) };
  const nameEnd = offset + rawName.length;
  const countMatch = STEP_COUNT_PATTERN.exec(line.slice(nameEnd));
  const steps: StoryMention['steps'] = countMatch?.[1]
    ? { count: Number(countMatch[1]), range: createRange(nameEnd + countMatch.index, countMatch[1]) }
    : undefined;
  return { kind: 'task', name, range: createRange(offset, name), steps };
}
