import type { Project } from '../project/project';
import { isElicitationSeries, type HeadingSeries, listHeadingSeries } from './heading-series';
import { type MarkdownHeading, type MarkdownOutline, getMarkdownOutline } from './outline';
import { listBulletSteps, listFencedSteps, listNumberedSteps, type StepLine, listYamlSteps } from './step-lines';
import { type SectionTopic, classifySection } from './step-titles';

/** The section that contains a task's steps, and the form that they have. */
export interface TaskWorkflow {
  section: MarkdownHeading;
  form: 'numbered-headings' | 'headings' | 'list' | 'bullets' | 'block';
  /** The steps, if `form` is `numbered-headings` or `headings`. Otherwise empty. */
  headings: MarkdownHeading[];
  /** The steps, for the other forms. `block` means a fenced block or the front matter. */
  lines: StepLine[];
}

/** A task file's numbered headings, and its steps, which are detected lazily. */
export class ParsedTask {
  readonly series: HeadingSeries[];
  private cachedDetection?: { workflow?: TaskWorkflow };

  constructor(readonly outline: MarkdownOutline) {
    this.series = listHeadingSeries(outline.root);
  }

  /** The task's steps, or undefined if none were detected. */
  get workflow(): TaskWorkflow | undefined {
    return (this.cachedDetection ??= { workflow: this.detectWorkflow() }).workflow;
  }

  /** Lists the sections whose titles have `topic`, excluding those inside an aside. */
  listSections(topic: SectionTopic): MarkdownHeading[] {
    const listDescendants = ({ children }: MarkdownHeading): MarkdownHeading[] =>
      children.flatMap((child) => {
        const childTopic = classifySection(child);
        return childTopic === 'aside'
          ? []
          : childTopic === topic
            ? [child, ...listDescendants(child)]
            : listDescendants(child);
      });
    return listDescendants(this.outline.root);
  }

  /** Tries each detection heuristic, from the most to the least reliable, because tasks also number other content. */
  private detectWorkflow(): TaskWorkflow | undefined {
    const { outline } = this;
    const topLevelSeries = this.series.filter(({ isNested }) => !isNested);
    const stepSections = this.listSections('steps');
    const stepByStepSections = stepSections.filter(({ title }) => /step.by.step|pas+o.a.pas+o/i.test(title));
    const listSeriesInSections = (sections: MarkdownHeading[]): HeadingSeries[] => {
      const sectionSet = new Set<MarkdownHeading | undefined>(sections);
      return topLevelSeries.filter(({ parent }) => sectionSet.has(parent) || sectionSet.has(parent.parent));
    };
    const labeledSeries = topLevelSeries.filter(({ word, members }) => word && members.length > 1);
    return (
      detectSeriesSteps(listSeriesInSections(stepByStepSections)) ??
      this.detectLineSteps(stepByStepSections, 'list', listNumberedSteps) ??
      detectSeriesSteps(labeledSeries.filter(({ parent }) => parent.level < 2)) ??
      detectSeriesSteps(listSeriesInSections(stepSections)) ??
      detectSeriesSteps(labeledSeries.filter((series) => !isElicitationSeries(series))) ??
      this.detectLineSteps(stepSections, 'list', listNumberedSteps) ??
      this.detectLineSteps(stepSections, 'block', listFencedSteps) ??
      detectSeriesSteps(topLevelSeries.filter(({ members }) => members.length > 1)) ??
      this.detectLineSteps(this.listSections('procedure'), 'list', listNumberedSteps) ??
      detectSubheadingSteps(stepSections) ??
      this.detectLineSteps(stepSections, 'bullets', listBulletSteps) ??
      this.detectLineSteps(this.listSections('procedure'), 'block', listFencedSteps) ??
      this.detectLineSteps(
        [outline.root, ...outline.headings.filter(({ level }) => level === 1)],
        'list',
        listNumberedSteps,
      ) ??
      this.detectYamlSteps() ??
      detectSeriesSteps(topLevelSeries)
    );
  }

  private detectLineSteps(
    sections: MarkdownHeading[],
    form: TaskWorkflow['form'],
    listSteps: typeof listNumberedSteps,
  ): TaskWorkflow | undefined {
    for (const section of sections) {
      const lines = listSteps(this.outline, section);
      if (lines.length > 0) return { section, form, headings: [], lines };
    }
    return undefined;
  }

  /** Detects steps that are defined in YAML, in the front matter or in a fenced block under any heading. */
  private detectYamlSteps(): TaskWorkflow | undefined {
    const { root, bodyStart, fences } = this.outline;
    for (const block of [{ start: 0, end: bodyStart }, ...fences.filter(({ language }) => /^ya?ml$/.test(language))]) {
      const lines = listYamlSteps(this.outline, block);
      if (lines.length > 0) return { section: root, form: 'block', headings: [], lines };
    }
    return undefined;
  }
}

/** Returns the longest of `candidates`, after merging series that continue one numbering under different parents. */
function detectSeriesSteps(candidates: HeadingSeries[]): TaskWorkflow | undefined {
  const mergedSeries: HeadingSeries[] = [];
  for (const series of candidates) {
    const previousSeries = mergedSeries.at(-1);
    const continuesNumbering =
      Number(series.members[0]?.label.number) === Number(previousSeries?.members.at(-1)?.label.number) + 1;
    if (previousSeries?.word !== series.word || !continuesNumbering)
      mergedSeries.push({ ...series, members: [...series.members] });
    else {
      for (const member of series.members) previousSeries.members.push(member);
      if (previousSeries.parent.parent && previousSeries.parent.parent === series.parent.parent)
        previousSeries.parent = previousSeries.parent.parent;
    }
  }
  const [longestSeries] = mergedSeries.sort((a, b) => b.members.length - a.members.length);
  if (!longestSeries) return undefined;
  const headings = longestSeries.members.map(({ heading }) => heading);
  return { section: longestSeries.parent, form: 'numbered-headings', headings, lines: [] };
}

function detectSubheadingSteps(sections: MarkdownHeading[]): TaskWorkflow | undefined {
  const section = sections.find(({ level, children }) => level > 1 && children.length > 1);
  return section && { section, form: 'headings', headings: section.children, lines: [] };
}

const parsedTaskCache = new WeakMap<MarkdownOutline, ParsedTask>();

export function readTask(project: Project, file: string): ParsedTask {
  const outline = getMarkdownOutline(project, file);
  const parsedTask = parsedTaskCache.get(outline) ?? new ParsedTask(outline);
  parsedTaskCache.set(outline, parsedTask);
  return parsedTask;
}
