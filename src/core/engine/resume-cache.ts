import type { UserAnswer, InputRequest } from '../journal/input-request';
import { type BudgetUse, type JournalEvent, type FinishedEvent, getStageId } from '../journal/entry';
import type { Job } from './job';

/** Why a stage has no reusable result. `asked for` means that the user requested its rerun. */
export type InvalidationReason =
  'interrupted' | 'failed' | 'cancelled' | 'rolled back' | 'rollback unfinished' | 'asked for';

/** The state, computed from a run's journal, that a resume reuses. The engine keeps it current during the run. */
export class ResumeCache {
  /**
   * Results by stage key, including handled failures, reusable while the fingerprint matches. `serial` numbers the
   * run's results in order of arrival.
   */
  readonly results = new Map<string, { event: FinishedEvent; serial: number }>();
  /** The reason that a stage which once started has no result, by stage key. */
  readonly invalidations = new Map<string, InvalidationReason>();
  /** The expired timeouts of joins and composite stages in milliseconds, by stage key. */
  readonly expiredTimeouts = new Map<string, number>();
  /** The result commit of each merge, by the merge's fingerprint. */
  readonly mergeCommits = new Map<string, string>();
  /** The selected variant, by stage key. */
  readonly selectedVariants = new Map<string, string>();
  /** The user's answer to each `ask` condition, by stage key and fingerprint of the question. */
  readonly conditionAnswers = new Map<string, boolean>();
  /** The usage since the run or its card began, or since the user last renewed the budget. */
  spent: BudgetUse = { usd: 0, tokens: 0 };
  budgetOwner: 'run' | 'card' = 'run';
  private readonly inputRequests = new Map<string, { fingerprint: string; ask: InputRequest; answer?: UserAnswer }>();
  private readonly dialogues = new Map<string, NonNullable<Job['dialogue']>>();
  private lastSerial = 0;

  /**
   * Returns a copy that a simulation can modify. Map values are replaced and never mutated, so a shallow copy suffices.
   */
  copy(): ResumeCache {
    const fields = Object.entries(this).map(([name, value]: [string, unknown]) => [
      name,
      value instanceof Map ? new Map(value) : value,
    ]);
    return Object.assign(new ResumeCache(), Object.fromEntries(fields) as ResumeCache);
  }

  /**
   * Returns the last input request of stage `key` if it has `fingerprint`, with its answer if that is not yet consumed.
   */
  findInputRequest(key: string, fingerprint: string): { ask: InputRequest; answer?: UserAnswer } | undefined {
    const request = this.inputRequests.get(key);
    return request?.fingerprint === fingerprint ? request : undefined;
  }

  getDialogue(key: string, fingerprint: string): Job['dialogue'] {
    return this.dialogues.get(`${key} ${fingerprint}`);
  }

  /** Invalidates the results of the executions that match `stageIdOrKey`, so that they run again. */
  invalidateStage(stageIdOrKey: string): void {
    for (const key of [...this.results.keys(), ...this.invalidations.keys()]) {
      if (key === stageIdOrKey || getStageId(key) === stageIdOrKey) this.invalidateResult(key, 'asked for');
    }
  }

  applyEvent(event: JournalEvent): void {
    switch (event.type) {
      case 'run':
        if (event.card) this.budgetOwner = 'card';
        this.spent = event.card?.spentBefore ?? this.spent;
        return;
      case 'started':
        if (typeof event.decision === 'string') this.selectedVariants.set(event.key, event.decision);
        // A composite stage has no `attempt`, and starts again on every resume.
        if (!event.attempt) return;
        this.inputRequests.delete(event.key);
        return this.invalidateResult(event.key, 'interrupted');
      case 'retrying':
        return this.invalidateResult(event.key, 'failed');
      case 'timedOut':
        return void this.expiredTimeouts.set(event.key, event.ms);
      case 'asked':
        if (event.ask.kind !== 'conflict' && event.ask.kind !== 'condition') this.invalidations.delete(event.key);
        return void this.inputRequests.set(event.key, event);
      case 'answered':
        return this.applyAnswer(event);
      case 'merged':
        return void this.mergeCommits.set(event.fingerprint, event.commit);
      case 'usage': {
        const { costUsd = 0, inputTokens, outputTokens } = event.usage;
        this.spent = { usd: this.spent.usd + costUsd, tokens: this.spent.tokens + inputTokens + outputTokens };
        return;
      }
      case 'finished':
        return this.applyFinished(event);
      case 'settled':
        for (const key of event.blamed) {
          this.expiredTimeouts.delete(key);
          this.selectedVariants.delete(key);
          if (this.results.has(key)) this.invalidateResult(key, 'failed');
        }
        return;
      case 'rollback':
        // Until its rollback succeeds, an unknown part of the stage's effects remains.
        return this.invalidateResult(event.key, event.status === 'succeeded' ? 'rolled back' : 'rollback unfinished');
      default:
    }
  }

  private applyAnswer({ key, fingerprint, answer }: JournalEvent & { type: 'answered' }): void {
    const request = this.findInputRequest(key, fingerprint);
    if (!request) return;
    if (request.ask.kind === 'condition') this.conditionAnswers.set(`${key} ${fingerprint}`, answer.choice === 'yes');
    this.inputRequests.set(key, { fingerprint, ask: request.ask, answer });
    if (answer.choice !== 'yes') return;
    if (request.ask.kind === 'budget') this.spent = { usd: 0, tokens: 0 };
    if (request.ask.kind !== 'question') return;
    const dialogueEntry = { question: request.ask.message, answer: answer.text ?? '' };
    this.dialogues.set(`${key} ${fingerprint}`, [...(this.getDialogue(key, fingerprint) ?? []), dialogueEntry]);
  }

  private applyFinished(event: FinishedEvent): void {
    if (event.status === 'failed' || event.status === 'succeeded') this.inputRequests.delete(event.key);
    if (event.fingerprint !== undefined) {
      this.results.set(event.key, { event, serial: ++this.lastSerial });
      this.invalidations.delete(event.key);
    } else if (event.attempted) this.invalidateResult(event.key, 'cancelled');
  }

  private invalidateResult(key: string, reason: InvalidationReason): void {
    this.results.delete(key);
    this.invalidations.set(key, reason);
  }
}
