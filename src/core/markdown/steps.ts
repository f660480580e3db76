import type { Project } from '../project/project';
import type { SourceRange } from '../base/diagnostic';
import type { MarkdownHeading } from './outline';
import { getTrimmedEnd } from './spans';
import { parseStepLabel } from './step-titles';
import { readTask } from './task-workflow';

export interface TaskStep {
  /** The title without its label. */
  title: string;
  /** The number's source text: "2", "2.5" or "3a". */
  number?: string;
  /** The range of the step's heading or list line. */
  headingRange: SourceRange;
  fullRange: SourceRange;
  children: TaskStep[];
}

/** Lists the steps of the task `file`, whether they are headings, a list or a YAML block. */
export function listTaskSteps(project: Project, file: string): TaskStep[] {
  const { outline, workflow } = readTask(project, file);
  if (!workflow) return [];
  const createRange = (start: number, end: number): SourceRange => ({
    file,
    start,
    end: getTrimmedEnd(outline.text, { start, end }),
  });
  const listNumberedDescendants = ({ children }: MarkdownHeading): TaskStep[] =>
    children.flatMap((child) =>
      parseStepLabel(child.title) ? [convertHeading(child)] : listNumberedDescendants(child),
    );
  const convertHeading = (heading: MarkdownHeading): TaskStep => {
    const label = parseStepLabel(heading.title);
    return {
      title: label?.title || heading.title,
      number: label?.number,
      headingRange: createRange(heading.start, heading.end),
      fullRange: createRange(heading.start, heading.sectionEnd),
      children: listNumberedDescendants(heading),
    };
  };
  const lineSteps = workflow.lines.map(({ title, label, start, end, blockEnd }, index, lines): TaskStep => ({
    title: title || outline.text.slice(start, end),
    number: label?.number,
    headingRange: createRange(start, end),
    fullRange: createRange(start, lines[index + 1]?.start ?? blockEnd),
    children: [],
  }));
  return [...workflow.headings.map(convertHeading), ...lineSteps];
}
