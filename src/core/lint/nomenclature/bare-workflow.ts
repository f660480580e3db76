import {
  findEnclosingFence,
  type MarkdownOutline,
  getMarkdownOutline,
  getEnclosingSection,
} from '../../markdown/outline';
import { isInsideIdentifier, isProse, getSentenceContext } from '../../markdown/prose';
import type { TextSpan } from '../../markdown/spans';
import { readTask } from '../../markdown/task-workflow';
import type { Project } from '../../project/project';
import { type Diagnostic, createHint, createWarning } from '../../base/diagnostic';
import type { DocumentKind } from '../../project/documents';
import { listWorkflowOccurrences } from './occurrences';
import { SelfReferenceClassifier, type WordUsage } from './self-reference';
import { createEditExpander } from './anchor-edits';
import { detectMultiTaskUsage } from './multi-task-usage';
import { getFileStem } from './file-metadata';

const RULE = 'bare-workflow';

/** Reports each "workflow" that refers to a task's own steps, and so should be "task workflow". */
export function checkBareWorkflow(project: Project, file: string, kind: DocumentKind): Diagnostic[] {
  const outline = getMarkdownOutline(project, file);
  const usages = listSingularUsages(outline, listWorkflowOccurrences(project, file));
  if (usages.length === 0) return [];
  const taskName = kind === 'task-doc' ? getFileStem(file).replace(/-workflow$/, '') : getFileStem(file);
  const confidences = new SelfReferenceClassifier(readTask(project, file), taskName).classifyUsages(usages);
  const expandEdit = createEditExpander(outline);
  return usages.flatMap((usage, index) => {
    // Never suggest a change that the task-workflow-misuse rule would revert.
    if (!confidences[index] || detectMultiTaskUsage(project, file, kind, usage.sentence) || !isProse(outline, usage))
      return [];
    const { start, end } = usage;
    const word = outline.text.slice(start, end);
    // The convention covers the English word only. A translated term may be deliberate, so its fix is not safe.
    const safe = confidences[index] === 'clear' && /^w/i.test(word);
    const replacement = getReplacementText(outline, usage);
    const fixes = [{ title: `Change to "${replacement}"`, edits: expandEdit({ start, end, text: replacement }), safe }];
    return safe
      ? createWarning(
          { file, start, end },
          RULE,
          `"${word}" here means this task's own steps. Write "${replacement}": a workflow spans several tasks.`,
          fixes,
        )
      : createHint(
          { file, start, end },
          RULE,
          `If "${word}" here means this task's own steps, write "${replacement}".`,
          fixes,
        );
  });
}

/**
 * Lists the singular `occurrences` outside fences and identifiers. A plural cannot mean the task's one task workflow.
 */
function listSingularUsages(outline: MarkdownOutline, occurrences: TextSpan[]): WordUsage[] {
  const { text } = outline;
  return occurrences
    .filter(
      (span) =>
        !findEnclosingFence(outline, span.start) &&
        text[span.end - 1]?.toLowerCase() !== 's' &&
        !isInsideIdentifier(text, span),
    )
    .map((span) => ({ ...span, sentence: getSentenceContext(text, span) }));
}

/** Returns "task workflow", capitalized to match the word that it replaces. */
function getReplacementText(outline: MarkdownOutline, { start, end, sentence }: WordUsage): string {
  const { text } = outline;
  const word = text.slice(start, end);
  if (word === word.toUpperCase()) return 'TASK WORKFLOW';
  if (/^[a-z]/.test(word)) return 'task workflow';
  // If the word is capitalized only because it starts the sentence, capitalize only the new first word.
  const startsSentence = /^$|: ["']?$/.test(sentence.before);
  const isNextWordLowerCase = /^[*_]*(?: (?:d[aeo]|del|of|for|para|and))? ([a-zà-ú])/.test(text.slice(end, end + 12));
  const isNextWordCapitalized = /^[*_]* (?:[a-z]{1,4} )?[A-ZÀ-Ú]/.test(text.slice(end, end + 12));
  const isInHeading = start < getEnclosingSection(outline, start).end;
  return startsSentence && isNextWordLowerCase && !(isInHeading && isNextWordCapitalized)
    ? 'Task workflow'
    : 'Task Workflow';
}
