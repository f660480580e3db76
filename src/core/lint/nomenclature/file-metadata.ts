import { findTitleHeading, getMarkdownOutline } from '../../markdown/outline';
import { findLineEnd } from '../../markdown/spans';
import type { Project } from '../../project/project';
import type { SourceRange } from '../../base/diagnostic';
import { getBaseName } from '../../base/paths';

/** Returns the name of `file` without its directory, its extension or a language suffix such as ".pt". */
export function getFileStem(file: string): string {
  return getBaseName(file).replace(/(?:\.(?:en|pt|es)(?:-[a-z]{2})?)?\.\w+$/i, '');
}

/** Returns the range for a file-level diagnostic: the title heading of `file`, else its first line. */
export function getFileHeaderRange(project: Project, file: string): SourceRange {
  const title = /\.md$/i.test(file) ? findTitleHeading(getMarkdownOutline(project, file)) : undefined;
  return { file, start: title?.start ?? 0, end: title?.end ?? findLineEnd(project.readText(file), 0) };
}
