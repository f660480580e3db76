import type { SentenceContext } from '../../markdown/prose';
import { buildAlternation } from '../../markdown/text-normalization';
import type { Project } from '../../project/project';
import type { DocumentKind } from '../../project/documents';
import { ORCHESTRATION_PATTERN } from './orchestration';
import type { MatchConfidence } from './self-reference';

/** Matches a preceding word that binds to "task", as in "multi task workflow" or "Create Task Workflow". */
export const TASK_MODIFIER_PATTERN =
  /\b(?:multi|cross|two|three|\d+|create|add|edit|update|modify|delete|close|assign|new) $/;

/** Matches a sentence that contrasts the two terms, or attributes a separate workflow to each task. */
const CONTRAST_PATTERN = new RegExp(
  `n't\\b|\\b${buildAlternation(
    'not never unlike versus vs whereas while but each every own its their single within inside workflows?',
    'nao nunca cada propr?i[oa]s? enquanto mientras dentro',
  )}\\b`,
);
const VERB_PREFIX = '^,? (?:(?:that|which|que) )?(?:[a-z]+ )?';
const COORDINATION_PATTERN = new RegExp(
  `${VERB_PREFIX}${buildAlternation('orchestrat\\w+ coordinat\\w+ chain(?:s|ing)? span(?:s|ning)? across orquest\\w+ coord[ei]n\\w+ encade\\w+')} `,
);
/** Matches a verb whose object lists the workflow's parts, unless a preposition such as "before" follows it. */
const COMPOSITION_PATTERN = new RegExp(
  `${VERB_PREFIX}${buildAlternation('runs? executes? connects? links? combines? uses? with of executa ejecuta conecta roda com con de')} ` +
    `(?!${buildAlternation('before after for in on by when if as to antes depois despues apos para em en')} )`,
);

/** Returns the confidence that the sentence describes its "task workflow" as spanning several tasks. */
export function detectMultiTaskUsage(
  project: Project,
  file: string,
  kind: DocumentKind,
  { before, after }: SentenceContext,
): MatchConfidence {
  if (TASK_MODIFIER_PATTERN.test(before)) return undefined;
  if (/\b(?:multi|cross)-?agente? $/.test(before)) return 'clear';
  const hasDemonstrative = /\b(?:this|[dn]?es[st]e) $/.test(before);
  if (hasDemonstrative && kind === 'workflow') return 'clear';
  if (CONTRAST_PATTERN.test(before) || CONTRAST_PATTERN.test(after.replace(/`[^`]*`/g, ''))) return undefined;

  const workflowName = before === '' && kind === 'story' ? /^: `?([^`(]+)/.exec(after)?.[1]?.trim() : undefined;
  if (workflowName && project.findWorkflows(workflowName, file).length > 0) return 'clear';
  if (/^:? \(?`[^`]*workflows\/[^`]*\.ya?ml`/.test(after)) return 'clear';

  const hasCoordinationVerb = COORDINATION_PATTERN.test(after);
  if (hasCoordinationVerb && ORCHESTRATION_PATTERN.test(after)) return 'clear';
  if (hasCoordinationVerb || COMPOSITION_PATTERN.test(after) || /^(?::| \().*(?:→|->)/.test(after)) {
    const taskNames = [...new Set(after.match(/[a-z][\w-]+/g))].filter((word) =>
      project.findResource('tasks', word, file),
    );
    // A one-word name such as "build" may also be a step, so only hyphenated or quoted task names are certain.
    if (taskNames.filter((task) => task.includes('-') || after.includes(`\`${task}\``)).length > 1) return 'clear';
    // In a task file, "tasks" may mean the checkboxes of a story.
    if (ORCHESTRATION_PATTERN.test(after)) return kind === 'task' || kind === 'task-doc' ? 'doubtful' : 'clear';
    if (taskNames.length > 1) return 'doubtful';
  }
  return hasDemonstrative && kind === 'workflow-doc' && !/\b(?:steps?|pas+os?)\b/.test(after) ? 'doubtful' : undefined;
}
