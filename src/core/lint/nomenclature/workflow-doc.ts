import { type MarkdownOutline, getMarkdownOutline } from '../../markdown/outline';
import type { Project } from '../../project/project';
import { type Diagnostic, createHint } from '../../base/diagnostic';
import { compileWorkflow } from '../../compiler/compile';
import { walkStages } from '../../plan/plan';
import { getFileStem, getFileHeaderRange } from './file-metadata';

const RULE = 'workflow-doc';
const FORK_OR_JOIN_PATTERN = /\b(?:fork(?:s|ed)?|join(?:s|ed)?|parallel|paralel[oa]s?|concurrently|bifurca\w*)\b/i;

/** Reports a workflow's doc that lacks a diagram of its branches, or never mentions its fork. */
export function checkWorkflowDoc(project: Project, file: string): Diagnostic[] {
  const outline = getMarkdownOutline(project, file);
  const [includesDiagram, mentionsFork] = [hasDiagram(outline), FORK_OR_JOIN_PATTERN.test(outline.text)];
  if (includesDiagram && mentionsFork) return [];
  const [workflowFile, ...otherFiles] = project.findWorkflows(getFileStem(file), file);
  const plan = workflowFile && otherFiles.length === 0 ? compileWorkflow(project, workflowFile).plan : undefined;
  if (!plan) return [];
  const kinds = new Set(Array.from(walkStages(plan.body), ({ kind }) => kind));
  const messages: string[] = [];
  if (!includesDiagram && (kinds.has('fork') || kinds.has('conditional')))
    messages.push(`"${plan.id}" branches, and its doc has no diagram. Add one, such as a Mermaid flowchart.`);
  if (!mentionsFork && kinds.has('fork'))
    messages.push(
      `"${plan.id}" has a fork, which its doc never mentions. Say what runs in parallel and how it is joined.`,
    );
  return messages.map((message) => createHint(getFileHeaderRange(project, file), RULE, message));
}

/** True if the document has a fenced diagram, an image or ASCII art. */
function hasDiagram({ text, fences }: MarkdownOutline): boolean {
  return (
    /!\[|<(?:img|svg)\b|[─│┌└├▼]/.test(text) ||
    fences.some(
      ({ language, start, end }) =>
        /^(?:mermaid|plantuml|puml|dot|graphviz|d2)$/.test(language) ||
        (/^(?:|text|txt|ascii)$/.test(language) && /->|[→↓]|\+--/.test(text.slice(start, end))),
    )
  );
}
