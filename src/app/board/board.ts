import { type Card, getCardNumber } from '../../core/board/card';
import { BOARD_VERSION, type CardChange } from '../../core/board/event';
import { foldCard } from '../../core/board/fold';
import { type CardLog, listHeadHashes, hashEvent, appendEvents } from '../../core/board/log';
import { type BoardSettings, getRoleAliases } from '../../core/project/board-settings';
import { parseRole, parseCardStatus, type CardStatus, CARD_STATUSES } from '../../core/project/card-enums';
import { OperationError } from '../../core/base/errors/operation-error';
import { CONFIG_FILE } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import { BoardStore } from '../../system/storage/board-store';
import { findRepository } from '../../system/git/repository';
import { createMasker } from '../project/secrets';
import { assertValidConfig } from '../project/open';

/** A project's board: its card store and its settings. */
export class Board {
  store: BoardStore;

  constructor(readonly project: Project) {
    this.store = new BoardStore(project.root);
  }

  /**
   * Reopens the store if the project has become a git repository, because `git init` changes the board's location while
   * an editor window stays open.
   */
  relocate(): this {
    const { root } = this.project;
    if (!this.store.repository && findRepository(root)) this.store = new BoardStore(root);
    return this;
  }

  get settings(): BoardSettings {
    return this.project.config.board;
  }

  get configText(): string {
    return this.project.readText(CONFIG_FILE);
  }

  /** Returns a board with the same cards, whose settings come from `configText`. */
  withConfig(configText: string): Board {
    return configText === this.configText ? this : new Board(this.project.forkWithText(CONFIG_FILE, configText));
  }

  /** Resolves `rawId`, a full id or a card number, to a full id. Throws if no card or several cards match. */
  resolveCardId(rawId: string): string {
    if (this.store.hasCard(rawId)) return rawId;
    // Accepts "7", "t7", "T0007" and "T0007-k3f9".
    const [, digits = '', suffix] = /^t?0*(\d+)(?:-(\w+))?$/.exec(rawId.trim().toLowerCase()) ?? [];
    const number = `T${digits.padStart(4, '0')}`;
    const [firstMatch, ...otherMatches] = this.store
      .listCardIds()
      .filter((id) => (suffix ? id === `${number}-${suffix}` : getCardNumber(id) === number));
    if (firstMatch !== undefined && otherMatches.length === 0) return firstMatch;
    throw firstMatch
      ? new OperationError('card-id-ambiguous', { id: number, cardIds: [firstMatch, ...otherMatches] })
      : new OperationError('card-not-found', { id: rawId });
  }

  getCard(rawId: string): Card {
    return this.store.getCard(this.resolveCardId(rawId));
  }

  /** Returns the status of card `id`, or `undefined` if this clone does not have the card. */
  getStatus(id: string): CardStatus | undefined {
    return this.store.hasCard(id) ? this.store.getCard(id).status : undefined;
  }

  resolveRole(rawRole: string): string {
    const role = parseRole(rawRole, getRoleAliases(this.settings));
    if (role === undefined)
      throw new OperationError('role-not-found', { name: rawRole, candidates: [...this.settings.roles.keys()] });
    return role;
  }

  /** Masks the secrets in `text`. Cards are shared, so all text is masked before it is stored. */
  mask<T>(text: T): T {
    return createMasker(this.project.root).maskData(text);
  }

  /**
   * Runs `operation` under the board's lock. Throws if the config has errors, because its settings would be unintended
   * defaults.
   */
  write<T>(operation: () => T): Promise<T> {
    assertValidConfig(this.project);
    return this.store.withLock(operation);
  }

  /** Masks `changes`, appends them to `log` as role `by` and stores the log. Call it only within `write`. */
  append(log: CardLog, by: string, ...changes: CardChange[]): Card {
    const updatedLog = appendChanges(log, by, ...this.mask(changes));
    this.store.writeCardLog(updatedLog);
    return foldCard(updatedLog);
  }
}

/** Returns `log` with one new event for each of `changes`. Does not store it. */
export function appendChanges(log: CardLog, by: string, ...changes: CardChange[]): CardLog {
  let updatedLog = log;
  for (const change of changes) {
    updatedLog = appendEvents(updatedLog, [
      hashEvent({
        version: BOARD_VERSION,
        card: log.id,
        parents: listHeadHashes(updatedLog.events),
        at: Date.now(),
        by,
        change,
      }),
    ]);
  }
  return updatedLog;
}

export function resolveCardStatus(rawStatus: string): CardStatus {
  const state = parseCardStatus(rawStatus);
  if (!state) throw new OperationError('state-not-found', { name: rawStatus, candidates: [...CARD_STATUSES] });
  return state;
}
