import { formatTruncatedList } from '../base/truncate';
import type { Card } from './card';
import type { BoardSettings } from '../project/board-settings';
import { isFinalStatus, normalizeLabel } from '../project/card-enums';

/** One condition of a sprint gate: the set of checks that must pass for a sprint to start or to close. */
export interface GateCheck {
  code: string;
  passed: boolean;
  detail: string;
}

/** The repository state that the sprint gates check. */
export interface RepositoryState {
  /** Files with uncommitted changes. */
  uncommittedPaths: string[];
  /** Whether `file` exists and is not blank. */
  hasText: (file: string) => boolean;
}

/** Captures a name's leading number, such as "2.1", after an optional word for "sprint" in one of four languages. */
const SPRINT_NUMBER_PATTERN =
  /^\s*(?:sprint|stage|phase|iteration|iteraci[oó]n|itera[cç][aã]o|etapa|fase|s|wp|第|阶段|迭代)?[\s#-]*(\d+(?:\.\d+)*)(?![\p{Script=Latin}\d])/iu;

/**
 * Returns a sprint's identity: its number if `name` has one, so "S2.1 Menus" equals "Sprint 2.1", or else the
 * normalized name.
 */
export function getSprintKey(name: string): string {
  return SPRINT_NUMBER_PATTERN.exec(name)?.[1]?.replace(/\b0+(?=\d)/g, '') ?? normalizeLabel(name);
}

const isNumbered = (key: string): boolean => /^\d+(\.\d+)*$/.test(key);

/** Compares sprint names numerically, so 2.10 follows 2.9. */
function compareSprints(a: string, b: string): number {
  return getSprintKey(a).localeCompare(getSprintKey(b), 'en', { numeric: true });
}

function listSprintCards(cards: Card[], name: string): Card[] {
  const key = getSprintKey(name);
  return cards.filter(({ sprint }) => sprint !== undefined && getSprintKey(sprint) === key);
}

function checkAllClosed(code: string, cards: Card[], subject: string): GateCheck {
  const openCardIds = cards
    .filter(({ status, integrityError }) => !isFinalStatus(status) || integrityError)
    .map(({ id }) => id);
  return {
    code,
    passed: openCardIds.length === 0,
    detail:
      openCardIds.length > 0
        ? `${subject} has open cards: ${formatTruncatedList(openCardIds, 8)}.`
        : `${subject} has no open card.`,
  };
}

function checkCleanTree({ uncommittedPaths }: RepositoryState): GateCheck {
  return {
    code: 'clean-tree',
    passed: uncommittedPaths.length === 0,
    detail:
      uncommittedPaths.length > 0
        ? `Commit or stash ${formatTruncatedList(uncommittedPaths)}.`
        : 'Nothing is uncommitted.',
  };
}

/** Checks that every sprint with a lower number has no open card, and that nothing is uncommitted. */
export function checkSprintStart(name: string, cards: Card[], repository: RepositoryState): GateCheck[] {
  const isEarlier = (other: string): boolean =>
    isNumbered(getSprintKey(name)) && isNumbered(getSprintKey(other)) && compareSprints(other, name) < 0;
  const earlierCards = cards.filter(({ sprint }) => sprint !== undefined && isEarlier(sprint));
  const previousSprintCheck =
    earlierCards.length === 0
      ? { code: 'previous-sprint', passed: true, detail: 'No sprint comes before it.' }
      : checkAllClosed('previous-sprint', earlierCards, 'The work of earlier sprints');
  return [previousSprintCheck, checkCleanTree(repository)];
}

/** Checks that the sprint has cards and that all are closed, plus the conditions that `sprintClose` enables. */
export function checkSprintClose(
  name: string,
  cards: Card[],
  repository: RepositoryState,
  { sprintClose }: BoardSettings,
): GateCheck[] {
  const sprintCards = listSprintCards(cards, name);
  // The path includes the sprint key, so that another sprint's document cannot satisfy the check.
  const checkDocument = (code: string): GateCheck => {
    const file = `docs/sprints/${getSprintKey(name)}/${code}.md`;
    return {
      code,
      passed: repository.hasText(file),
      detail: repository.hasText(file) ? `${file} is there.` : `Write ${file}.`,
    };
  };
  // Types A and B are code and architecture.
  const isTechnical = sprintCards.some(({ type, status }) => (type === 'A' || type === 'B') && status !== 'cancelled');
  return [
    sprintCards.length > 0
      ? checkAllClosed('cards', sprintCards, name)
      : { code: 'cards', passed: false, detail: `No card is in the sprint "${name}".` },
    ...(sprintClose.architecture && isTechnical ? [checkDocument('architecture')] : []),
    ...(sprintClose.retrospective ? [checkDocument('retrospective')] : []),
    ...(sprintClose.cleanTree ? [checkCleanTree(repository)] : []),
  ];
}
