import { isElicitationSeries, type HeadingSeries } from '../../markdown/heading-series';
import { findEnclosingFence, type MarkdownHeading, type MarkdownOutline } from '../../markdown/outline';
import type { TextSpan } from '../../markdown/spans';
import { type StepLabel, parseStepLabel } from '../../markdown/step-titles';
import { readTask, type ParsedTask } from '../../markdown/task-workflow';
import type { Project } from '../../project/project';
import { type Diagnostic, type TextEdit, createWarning } from '../../base/diagnostic';

interface StepEntry extends NumberedStep, TextSpan {
  heading?: MarkdownHeading;
}

const MAX_LOOKBEHIND_LENGTH = 8000;
/** Matches the text before a number that may refer to a step, as in "step 3", "go to 3" or "#3". */
const STEP_REFERENCE_PATTERN =
  /(?:\b(?:steps?|phases?|stages?|pass|items?|sections?|pas+os?|etapas?|fases?|se[cç]+[aãi][oó]n?|to)[ _-]?#?|[#§] ?)(?=\d)/gi;

/**
 * Reports only the first misnumbered step of each series, since later numbers are usually wrong for the same reason.
 */
export function checkStepNumbering(project: Project, file: string): Diagnostic[] {
  const task = readTask(project, file);
  const { text, fences } = task.outline;
  // After a malformed fence, real steps may be hidden and the steps of a quoted template exposed.
  const reliableEnd = fences.find(({ isMalformed }) => isMalformed)?.start ?? text.length;
  const sequences = listStepSequences(task);
  let hasStepReferences: boolean | undefined;
  return sequences.flatMap((entries) => {
    const expectedNumbers = computeExpectedNumbers(entries);
    const errorIndex = entries.findIndex(({ label }, i) => label.number !== expectedNumbers[i]);
    const misnumberedEntry = entries[errorIndex];
    if (
      !misnumberedEntry ||
      misnumberedEntry.start > reliableEnd ||
      isAfterHiddenStep(task.outline, misnumberedEntry, entries[errorIndex - 1])
    )
      return [];
    const edits = entries.flatMap((entry, i) => createRenumberEdits(entry, expectedNumbers[i] ?? ''));
    hasStepReferences ??= containsStepReferences(text, sequences);
    const safe =
      !hasStepReferences && reliableEnd === text.length && entries.every(({ label }) => label.rangeEnd === undefined);
    const message = formatNumberingError(entries, errorIndex, expectedNumbers[errorIndex] ?? '');
    return createWarning(
      { file, start: misnumberedEntry.start, end: misnumberedEntry.end },
      'step-numbering',
      message,
      [{ title: 'Renumber the steps', edits, safe }],
    );
  });
}

function listStepSequences(task: ParsedTask): StepEntry[][] {
  const sequences = listHeadingSequences(task.series.filter((series) => !isElicitationSeries(series)));
  if (sequences.length > 0 || task.workflow?.form !== 'list') return sequences;
  const items = task.workflow.lines.flatMap(({ start, label }) =>
    label ? [{ ...getNumberSpan(start, label), label, mayRestart: true }] : [],
  );
  // Restarts are allowed: Markdown auto-numbers a list written with "1." throughout, and a section may have several
  // lists.
  return [items];
}

function listHeadingSequences(allSeries: HeadingSeries[]): StepEntry[][] {
  const members = allSeries.flatMap((series) => series.members).sort((a, b) => a.heading.start - b.heading.start);
  // Numbering may continue from under another parent, or from a heading at the wrong level.
  const [lastLabelByWord, lastLabelByLevel, precedingLabels] = [
    new Map<string, StepLabel>(),
    new Map<string, StepLabel>(),
    new Map<MarkdownHeading, StepLabel[]>(),
  ];
  const headingsAfterUnnumbered = new Set<MarkdownHeading>();
  for (const { heading, label } of members) {
    const levelKey = `${label.word} ${heading.level}`;
    precedingLabels.set(
      heading,
      [lastLabelByWord.get(label.word), lastLabelByLevel.get(levelKey)].filter(
        (precedingLabel) => precedingLabel !== undefined,
      ),
    );
    lastLabelByWord.set(label.word, label);
    lastLabelByLevel.set(levelKey, label);
  }
  for (const { parent } of allSeries)
    parent.children.forEach((child, i) => {
      const sibling = parent.children[i - 1];
      if (sibling && precedingLabels.get(child)?.length && !precedingLabels.has(sibling))
        headingsAfterUnnumbered.add(child);
    });
  return allSeries.map((series) =>
    series.members.map(({ heading, label }) => ({
      ...getNumberSpan(heading.titleStart, label),
      label,
      heading,
      mayFollow: precedingLabels.get(heading),
      mayRestart: headingsAfterUnnumbered.has(heading),
    })),
  );
}

/** True if the preceding step exists but is not a heading, because it is inside a misplaced fence or is a list item. */
function isAfterHiddenStep(outline: MarkdownOutline, { start, label }: StepEntry, previous?: StepEntry): boolean {
  const searchStart = previous?.end ?? Math.max(0, start - MAX_LOOKBEHIND_LENGTH);
  const expectedNumber = String(parseInt(label.number, 10) - 1);
  return [...outline.text.slice(searchStart, start).matchAll(/^(#{1,6} )?(?:\**([a-z]+) )?(\d+)[.:)]/gim)].some(
    ({ index, 1: hashes, 2: word = '', 3: number }) =>
      number === expectedNumber &&
      word.toLowerCase() === label.word &&
      (hashes ? findEnclosingFence(outline, searchStart + index) !== undefined : !previous || word !== ''),
  );
}

function getNumberSpan(titleStart: number, { numberOffset, number }: StepLabel): TextSpan {
  return { start: titleStart + numberOffset, end: titleStart + numberOffset + number.length };
}

/** Returns the edits that change a step's number to `number`, including the prefix of sub-steps such as "4.1". */
function createRenumberEdits({ start, end, label, heading }: StepEntry, number: string): TextEdit[] {
  if (number === label.number) return [];
  const renumberDescendants = ({ children }: MarkdownHeading): TextEdit[] =>
    children.flatMap((child) => {
      const childLabel = parseStepLabel(child.title);
      if (!childLabel?.number.startsWith(`${label.number}.`)) return renumberDescendants(child);
      const numberStart = child.titleStart + childLabel.numberOffset;
      return [
        { start: numberStart, end: numberStart + label.number.length, text: number },
        ...renumberDescendants(child),
      ];
    });
  return [{ start, end, text: number }, ...(heading ? renumberDescendants(heading) : [])];
}

/** True if `text` mentions a step number outside the steps' own labels, so that renumbering could break a reference. */
function containsStepReferences(text: string, sequences: StepEntry[][]): boolean {
  const labelOffsets = new Set(sequences.flat().map(({ start }) => start));
  const isLabel = ({ index, 0: prefix }: RegExpExecArray): boolean => labelOffsets.has(index + prefix.length);
  // A paragraph that is numbered "4.1" refers to step 4.
  return /^[-* \t]{0,8}\d+\.\d/m.test(text) || ![...text.matchAll(STEP_REFERENCE_PATTERN)].every(isLabel);
}

function formatNumberingError(entries: StepEntry[], errorIndex: number, expected: string): string {
  const numbers = entries.map(({ label }) => label.number);
  const [number = '', previous] = [numbers[errorIndex], numbers[errorIndex - 1]];
  if (previous === undefined) return `The steps start at ${number}. Start at ${expected}.`;
  if (numbers.indexOf(number) < errorIndex) return `Two steps are numbered ${number}. This one should be ${expected}.`;
  return numbers.includes(expected, errorIndex)
    ? `The steps are out of order: ${number} comes before ${expected}.`
    : `The steps go from ${previous} to ${number}. This one should be ${expected}.`;
}

interface NumberedStep {
  label: StepLabel;
  /** Labels outside this step's series whose numbering it may continue. */
  mayFollow?: StepLabel[];
  /** True if other content separates this step from the previous one, so that numbering may restart. */
  mayRestart?: boolean;
}

/** Matches the title of an alternative to a step, or of its continuation. Either may repeat the step's number. */
const VARIANT_PATTERN = /\b(?:alt\w*|option|op[cç]\w+|op[cç]ão|cont(?:inu\S+|\.)|variant\w*|mod[eo]|if|se|si)\b/i;

/** Returns the expected number of each of `steps`. A correctly numbered series yields its current numbers. */
function computeExpectedNumbers(steps: NumberedStep[]): string[] {
  const areAllDotted = steps.every(({ label }) => label.number.includes('.'));
  return areAllDotted ? renumberSubSteps(steps) : renumberSteps(steps);
}

/**
 * Expects each number to be the previous one plus 1. A step may instead repeat it ("2a", "2b", or a variant), restart
 * at 0 or 1, or continue another series.
 */
function renumberSteps(steps: NumberedStep[]): string[] {
  let previous: { label: StepLabel; actualNumber: number; expectedNumber: number } | undefined;
  return steps.map(({ label, mayFollow = [], mayRestart }) => {
    const actualNumber = parseInt(label.number, 10);
    if (Number.isNaN(actualNumber)) return label.number;
    const digits = /^\d+/.exec(label.number)?.[0] ?? '';
    const suffix = label.number.slice(digits.length);
    const isUnshifted = !previous || previous.expectedNumber === previous.actualNumber;
    const continuesOtherSeries = mayFollow.some(
      (otherLabel) =>
        getLastNumber(otherLabel) + 1 === actualNumber || (suffix && getLastNumber(otherLabel) === actualNumber),
    );
    const isSameStep =
      previous?.actualNumber === actualNumber &&
      (label.number !== previous.label.number ||
        [label, previous.label].some(({ title }) => VARIANT_PATTERN.test(title)));

    let expectedNumber = (previous?.expectedNumber ?? 0) + 1;
    if (previous && isSameStep) expectedNumber = previous.expectedNumber;
    else if (actualNumber <= 1 && (!previous || mayRestart)) expectedNumber = actualNumber;
    else if ((continuesOtherSeries && isUnshifted) || (!previous && suffix)) expectedNumber = actualNumber;
    const rangeWidth = getLastNumber(label) - actualNumber;
    previous = { label, actualNumber: actualNumber + rangeWidth, expectedNumber: expectedNumber + rangeWidth };
    return expectedNumber === actualNumber
      ? label.number
      : String(expectedNumber).padStart(digits.startsWith('0') ? digits.length : 0, '0') + suffix;
  });
}

/** Renumbers dotted steps such as 2.1, 2.2, 3.1. Each prefix is counted separately, from its first number. */
function renumberSubSteps(steps: NumberedStep[]): string[] {
  const lastNumberByPrefix = new Map<string, number>();
  return steps.map(({ label }) => {
    const [, prefix, lastSegment] = /^(.*\.)(\d+)$/.exec(label.number) ?? [];
    if (!prefix) return label.number;
    const previousNumber = lastNumberByPrefix.get(prefix);
    // "2.5" often denotes a step inserted between 2 and 3.
    const expectedNumber =
      previousNumber === undefined || (lastSegment === '5' && previousNumber === 0)
        ? Number(lastSegment)
        : previousNumber + 1;
    lastNumberByPrefix.set(prefix, expectedNumber);
    return expectedNumber === Number(lastSegment) ? label.number : `${prefix}${expectedNumber}`;
  });
}

function getLastNumber({ number, rangeEnd }: StepLabel): number {
  return rangeEnd ?? parseInt(number, 10);
}
