import type { TextSpan } from '../../markdown/spans';
import type { Project } from '../../project/project';

/** Lists the spans of "workflow" and its Portuguese and Spanish forms in `file`. Cached, because two rules use it. */
export function listWorkflowOccurrences(project: Project, file: string): TextSpan[] {
  return project.parseCached(file, scanOccurrences);
}

function scanOccurrences(_file: string, text: string): TextSpan[] {
  return Array.from(text.matchAll(/workflows?|flu[xj]o de traba(?:lh|j)o/gi), ({ index, 0: word }) => ({
    start: index,
    end: index + word.length,
  }));
}
