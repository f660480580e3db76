import type { MarkdownHeading } from './outline';
import { type StepLabel, parseStepLabel, classifySection } from './step-titles';

interface NumberedHeading {
  heading: MarkdownHeading;
  label: StepLabel;
}

/** Numbered headings with the same parent and label word, such as each "Phase N" under "Process". */
export interface HeadingSeries {
  parent: MarkdownHeading;
  /** The label's word in lower case, such as "phase". Empty for bare numbers. */
  word: string;
  members: NumberedHeading[];
  /** True if the series is nested under a numbered heading. */
  isNested: boolean;
}

/** Matches the title of an execution mode. AIOS tasks number these alternatives as if they were steps. */
const MODE_PATTERN = /\b(?:mode|modo|yolo|pre-flight)\b/i;

/**
 * Lists the series below `root` that may be steps, in the order of their parents. Excludes modes, chapters and asides.
 */
export function listHeadingSeries(root: MarkdownHeading): HeadingSeries[] {
  const allSeries: HeadingSeries[] = [];
  const visitHeading = (parent: MarkdownHeading, isNested: boolean): void => {
    const childSeries: HeadingSeries[] = [];
    const labels = parent.children.map((heading) =>
      /\d|:/.test(heading.title) ? parseStepLabel(heading.title) : undefined,
    );
    parent.children.forEach((heading, index) => {
      const label = labels[index];
      if (!label) return;
      const series = childSeries.find(({ word }) => word === label.word);
      if (series) series.members.push({ heading, label });
      else childSeries.push({ parent, word: label.word, members: [{ heading, label }], isNested });
    });
    const stepSeries = childSeries.filter(
      (series) => series.word !== '' || !(isModeSeries(series) || isChapterSeries(series)),
    );
    for (const series of stepSeries) allSeries.push(series);
    parent.children.forEach((child, index) => {
      if (child.children.length === 0) return;
      const isStep = stepSeries.some(({ word }) => word === labels[index]?.word);
      if (isStep || classifySection(child) !== 'aside') visitHeading(child, isNested || isStep);
    });
  };
  visitHeading(root, false);
  return allSeries;
}

/** True if the series groups questions for the user by step. Such a series may omit steps that have no question. */
export function isElicitationSeries({ parent }: HeadingSeries): boolean {
  return parent.level > 1 && /elicit/i.test(parent.title);
}

function isModeSeries({ members }: HeadingSeries): boolean {
  return members.every(({ label }) => MODE_PATTERN.test(label.title));
}

/** True if the series numbers the document's chapters, as in "1. Purpose", "2. Inputs", "3. Steps". */
function isChapterSeries({ members }: HeadingSeries): boolean {
  return /^(?:purpose|overview|objective|objetivo|prop[oó]sito|vis[aã]o geral)$/i.test(members[0]?.label.title ?? '');
}
