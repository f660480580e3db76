import { getMarkdownOutline, getEnclosingSection } from '../../markdown/outline';
import { isInsideIdentifier, isProse, type SentenceContext, getSentenceContext } from '../../markdown/prose';
import type { TextSpan } from '../../markdown/spans';
import type { Project } from '../../project/project';
import { type Diagnostic, type TextEdit, createHint, createWarning } from '../../base/diagnostic';
import type { DocumentKind } from '../../project/documents';
import { listWorkflowOccurrences } from './occurrences';
import type { MatchConfidence } from './self-reference';
import { createEditExpander } from './anchor-edits';
import { detectMultiTaskUsage, TASK_MODIFIER_PATTERN } from './multi-task-usage';

const RULE = 'task-workflow-misuse';
const TASK_PREFIX_PATTERN = /task(?:[-_ ]|[ \t]?\r?\n[ \t]*)$/i;

/** Reports each "task workflow" that refers to something spanning several tasks, and so should be "workflow". */
export function checkTaskWorkflowMisuse(project: Project, file: string, kind: DocumentKind): Diagnostic[] {
  const text = project.readText(file);
  const matches = listWorkflowOccurrences(project, file).flatMap(({ start, end }) => {
    const [taskPrefix] = TASK_PREFIX_PATTERN.exec(text.slice(Math.max(0, start - 20), start)) ?? [];
    const noun = text.slice(start, end);
    return taskPrefix && /^w/i.test(noun)
      ? [{ span: { start: start - taskPrefix.length, end }, taskPrefix, noun }]
      : [];
  });
  if (matches.length === 0) return [];
  const outline = kind === 'workflow' ? undefined : getMarkdownOutline(project, file);
  const expandEdit = outline ? createEditExpander(outline) : (edit: TextEdit): TextEdit[] => [edit];
  const fieldRanges = outline ? undefined : getDescriptiveFieldRanges(project, file);
  return matches.flatMap(({ span, taskPrefix, noun }) => {
    const { start } = span;
    const containsMatch = (field?: TextSpan): boolean =>
      field !== undefined && field.start <= start && start < field.end;
    if (
      isInsideIdentifier(text, span) ||
      (fieldRanges && !containsMatch(fieldRanges.name) && !containsMatch(fieldRanges.description))
    )
      return [];
    const sentence = getSentenceContext(text, span);
    const section = outline && getEnclosingSection(outline, start);
    const isInTitle = section
      ? kind === 'workflow-doc' && section.level === 1 && start < section.end
      : containsMatch(fieldRanges?.name);
    const confidence = isInTitle
      ? classifyTitleUsage(sentence, noun)
      : detectMultiTaskUsage(project, file, kind, sentence);
    if (!confidence || (outline && !isProse(outline, span))) return [];

    const replacement = taskPrefix.startsWith('T') ? `W${noun.slice(1)}` : noun;
    const fixes = [
      {
        title: `Change to "${replacement}"`,
        edits: expandEdit({ ...span, text: replacement }),
        safe: confidence === 'clear',
      },
    ];
    return confidence === 'clear'
      ? createWarning(
          { file, ...span },
          RULE,
          `This spans several tasks, so write "${replacement}". A task workflow is the steps within one task.`,
          fixes,
        )
      : createHint(
          { file, ...span },
          RULE,
          `If this spans several tasks, write "${replacement}". A task workflow is the steps within one task.`,
          fixes,
        );
  });
}

function getDescriptiveFieldRanges(project: Project, file: string): { name?: TextSpan; description?: TextSpan } {
  const yaml = project.readYaml(file);
  const { workflow } = (yaml.data ?? {}) as { workflow?: Record<string, unknown> | null };
  const getFieldRange = (key: string): TextSpan | undefined =>
    typeof workflow?.[key] === 'string' ? yaml.getRange(['workflow', key]) : undefined;
  return { name: getFieldRange('name'), description: getFieldRange('description') };
}

/** In a workflow's title, "task workflow" is a misuse, unless it is plural or "task" binds to the preceding word. */
function classifyTitleUsage({ before }: SentenceContext, noun: string): MatchConfidence {
  return TASK_MODIFIER_PATTERN.test(before) || /s$/i.test(noun) ? undefined : 'clear';
}
