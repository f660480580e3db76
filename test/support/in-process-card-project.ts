import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { acceptCards, moveCardAsUser, startCards } from '../../src/app/card-runs/decisions';
import { CardScheduler } from '../../src/app/card-runs/card-scheduler';
import { BoardFixture, AUTO_CONFIRM } from './board';
import { CardProject } from './card-project';
import { GLOBAL_CONFIG, setEnvironment } from './workspace';

/**
 * Runs cards in this process, on real git. The constructor replaces `process.env`,
 * so a suite restores it with `afterEach(() => setEnvironment())`.
 */
export class InProcessCardProject extends CardProject {
  readonly boardFixture = new BoardFixture(this);

  constructor(files: Record<string, string> = {}, boardConfig: object = {}, config?: object) {
    super({ '../home/.gitconfig': GLOBAL_CONFIG, ...files }, boardConfig);
    if (config) this.writeConfig({ ...parse(this.read('.batuta/config.yaml')), ...config }).commit();
    setEnvironment(this.env);
  }

  createCard(title = 'a', cardInput: object = {}): Promise<string> {
    const defaults = { description: 'Write its file.', criteria: ['It works'], inScope: ['src'] };
    return this.boardFixture.create({ title, ...defaults, ...cardInput });
  }

  getCard(id: string) {
    return this.boardFixture.board.getCard(id);
  }

  /** Returns the id of the card's latest run. */
  getRunId(id: string): string {
    return this.boardFixture.board.store.readStartAuthorization(id)!.engine!.run!;
  }

  /** Runs every queued card, and resolves when no run is left. Rejects if a card cannot start. */
  async runQueuedCards(): Promise<void> {
    const errors: Error[] = [];
    const scheduler = new CardScheduler(this.boardFixture.board, {
      onRun() {},
      onStartError: (_id, error) => errors.push(error),
    });
    await scheduler.startQueuedCards();
    await scheduler.waitUntilIdle();
    if (errors.length > 0) throw errors[0];
  }

  /** Starts or resumes the card, and returns it once its run has ended. */
  async startCard(id: string) {
    await startCards(this.boardFixture.board, [id], AUTO_CONFIRM);
    await this.runQueuedCards();
    return this.getCard(id);
  }

  /** Creates a card, starts it, and returns its id once its run has ended. */
  async runCard(title = 'a', cardInput: object = {}): Promise<string> {
    return (await this.startCard(await this.createCard(title, cardInput))).id;
  }

  /** Moves the card as the user, and returns it once any run that the move queued has ended. */
  async moveCard(id: string, to, text = '') {
    await moveCardAsUser(this.boardFixture.board, id, { to, text }, AUTO_CONFIRM);
    await this.runQueuedCards();
    return this.getCard(id);
  }

  /** Returns the text of the confirmation. */
  async acceptCard(id: string): Promise<string> {
    const confirmation = createConfirmationRecorder();
    await acceptCards(this.boardFixture.board, [id], confirmation);
    assert.equal(this.getCard(id).status, 'accepted');
    return confirmation.text;
  }

  readPrompt(stage: string, title = 'a'): string {
    return this.readMarkerLines(`prompt.${title}.${stage}`).join('\n');
  }

  countTurns(title = 'a'): number {
    return this.readMarkerLines().filter((line) => line === `${title} implement`).length;
  }
}

/** Returns a confirmer that confirms, and stores the details of the latest confirmation in `text`. */
export function createConfirmationRecorder() {
  const recorder = {
    text: '',
    async confirm(_question: string, details: string[]): Promise<boolean> {
      recorder.text = details.join('\n');
      return true;
    },
  };
  return recorder;
}
