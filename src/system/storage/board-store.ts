import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeAtomically from 'write-file-atomic';
import type { Card } from '../../core/board/card';
import type { StoredCardRunState } from '../../core/board/card-run-state';
import { CARD_ID_PATTERN } from '../../core/board/event';
import { foldCard } from '../../core/board/fold';
import { type CardLog, parseLog, serializeLog } from '../../core/board/log';
import { createIgnoredDirectory } from '../fs/ignored-directory';
import { parseJsonLine } from '../fs/json-lines';
import { readOrDefault } from '../fs/text';
import { findRepository, type Repository } from '../git/repository';
import { withLockTimeout } from '../process/lock';

/**
 * A working tree in the directory `folder`, with snapshots of its files from the card's start and from its first
 * dispatch there.
 */
export interface CardCheckout {
  folder: string;
  started: string;
  dispatched?: string;
}

/** The checkout in which a manually started card is being worked on. */
export interface ManualWork extends CardCheckout {
  /** The HEAD commit of each worktree when the card was started. */
  heads: Record<string, string>;
  /** The checkouts that the work was in previously. */
  left: CardCheckout[];
}

/**
 * The local record that a user started a card. It is never synced, so that an event from another clone cannot start an
 * agent here.
 */
export interface StartAuthorization {
  /** A digest of the card's content when the user started it. */
  content: string;
  /** The config's text at that time, so that an agent cannot change the rules that validate its work. */
  config: string;
  /** A card has either manual `work` or an automated run state in `engine`. */
  work?: ManualWork;
  engine?: StoredCardRunState;
}

/** Stores a repository's cards, one log file each, in the git directory that all its worktrees share. */
export class BoardStore {
  readonly repository?: Repository;
  readonly directory: string;
  readonly cardsDirectory: string;
  private readonly fallbackDirectory: string;
  /** Each entry is valid while the card's file has the same `fileVersion`. */
  private readonly cardCache = new Map<string, { fileVersion: string; cachedCard: Card }>();

  constructor(root: string) {
    this.repository = findRepository(root);
    this.fallbackDirectory = join(root, '.batuta', 'board');
    this.directory = this.repository ? join(this.repository.commonDir, 'batuta', 'board') : this.fallbackDirectory;
    this.cardsDirectory = join(this.directory, 'cards');
    this.migrateFallbackDirectory();
  }

  /** Holds an empty marker file per card, so that a card whose log was deleted is reported as corrupted. */
  private get markersDirectory(): string {
    return join(this.directory, 'known');
  }

  /** Lists the card ids in numeric order. */
  listCardIds(): string[] {
    const listNames = (directory: string): string[] => readOrDefault(() => readdirSync(directory), []);
    const cardIds = new Set(iterateCardIds(listNames(this.cardsDirectory), listNames(this.markersDirectory)));
    return [...cardIds].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  }

  hasCard(id: string): boolean {
    return (
      CARD_ID_PATTERN.test(id) && (existsSync(this.getCardPath(id)) || existsSync(join(this.markersDirectory, id)))
    );
  }

  readCardLog(id: string): CardLog {
    return parseLog(
      id,
      readOrDefault(() => readFileSync(this.getCardPath(id), 'utf8'), ''),
    );
  }

  /** Returns the card's current state, cached until its file changes. Callers must not mutate it. */
  getCard(id: string): Card {
    const stats = statSync(this.getCardPath(id), { throwIfNoEntry: false });
    const fileVersion = stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : '';
    const cacheEntry = this.cardCache.get(id);
    if (cacheEntry?.fileVersion === fileVersion) return cacheEntry.cachedCard;
    const foldedCard = foldCard(this.readCardLog(id));
    this.cardCache.set(id, { fileVersion, cachedCard: foldedCard });
    return foldedCard;
  }

  listCards(): Card[] {
    return this.listCardIds().map((id) => this.getCard(id));
  }

  /** The caller must hold the board lock. Readers need no lock, because the file is replaced atomically. */
  writeCardLog(cardLog: CardLog): void {
    this.cardCache.delete(cardLog.id);
    writeAtomically.sync(this.getCardPath(cardLog.id), serializeLog(cardLog));
    writeFileSync(join(this.markersDirectory, cardLog.id), '');
  }

  readStartAuthorization(id: string): StartAuthorization | undefined {
    return parseJsonLine(readOrDefault(() => readFileSync(this.getLocalPath(`${id}.json`), 'utf8'), '')) as
      StartAuthorization | undefined;
  }

  writeStartAuthorization(id: string, authorization: StartAuthorization): void {
    writeAtomically.sync(this.getLocalPath(`${id}.json`), JSON.stringify(authorization));
    if (authorization.engine) writeFileSync(this.getLocalPath(`engine/${id}`), '');
  }

  /** Lists the cards that may have an automated run, without reading any card. */
  listAutomatedCardIds(): string[] {
    return readOrDefault(() => readdirSync(this.getLocalPath('engine')), []).sort();
  }

  deleteAutomatedCardId(id: string): void {
    rmSync(this.getLocalPath(`engine/${id}`), { force: true });
  }

  /** Returns the path of `name` in the directory of this clone's state, which is never synced. */
  getLocalPath(name: string): string {
    return join(this.directory, 'local', name);
  }

  /** Runs `action` while holding the board's write lock. */
  async withLock<T>(action: () => T): Promise<T> {
    if (!this.repository) createIgnoredDirectory(this.directory);
    for (const directory of [this.cardsDirectory, this.markersDirectory, this.getLocalPath('engine')])
      mkdirSync(directory, { recursive: true });
    return withLockTimeout(join(this.directory, 'lock'), action, {
      timeoutMs: 60_000,
      timeoutCode: 'board-lock-timeout',
    });
  }

  private getCardPath(id: string): string {
    return `${this.cardsDirectory}/${id}.jsonl`;
  }

  /** Moves a board that was created before `git init` into the git directory. */
  private migrateFallbackDirectory(): void {
    for (const subdirectory of this.repository && existsSync(this.fallbackDirectory)
      ? ['cards', 'known', 'local']
      : []) {
      for (const name of readOrDefault(() => readdirSync(join(this.fallbackDirectory, subdirectory)), [])) {
        const target = join(this.directory, subdirectory, name);
        mkdirSync(dirname(target), { recursive: true });
        if (!existsSync(target))
          readOrDefault(() => renameSync(join(this.fallbackDirectory, subdirectory, name), target), undefined);
      }
    }
  }
}

function* iterateCardIds(cardFileNames: string[], markerNames: string[]): Generator<string> {
  for (const name of cardFileNames)
    if (name.endsWith('.jsonl') && CARD_ID_PATTERN.test(name.slice(0, -6))) yield name.slice(0, -6);
  for (const id of markerNames) if (CARD_ID_PATTERN.test(id)) yield id;
}
