import type { LiveRun } from '../../core/engine/run-executor';
import type { InputRequest } from '../../core/journal/input-request';
import type { JournalEntry } from '../../core/journal/entry';
import type { RunView } from '../../core/journal/view';
import { isAttended, createTerminalPrompter } from './user-prompts';

interface InputPrompterOptions {
  /** Suspends other terminal output while `task` runs. */
  suspendOutput: (task: () => Promise<boolean>) => Promise<boolean>;
  /** Prompts only for requests of this kind. Defaults to all kinds. */
  requestKind?: InputRequest['kind'];
  onQueueEmpty?: (liveRun: LiveRun) => void;
}

/** Prompts the user at the terminal for the input requests of this process's runs, one at a time. */
export class InputPrompter {
  readonly isAttended = isAttended();
  private readonly liveRuns = new Set<LiveRun>();
  private activePrompt?: { runId: string; key: string; abortController: AbortController };
  private readonly postponedRequestIds = new Set<string>();

  constructor(private readonly options: InputPrompterOptions) {}

  addRun(liveRun: LiveRun): void {
    this.liveRuns.add(liveRun);
    const removeRun = (): void => {
      this.liveRuns.delete(liveRun);
      if (this.activePrompt?.runId === liveRun.id) this.activePrompt.abortController.abort();
    };
    liveRun.done.then(removeRun, removeRun);
  }

  onEntry({ type }: JournalEntry, { header, pendingRequests }: RunView): void {
    if (this.activePrompt?.runId === header.id && !pendingRequests.has(this.activePrompt.key))
      this.activePrompt.abortController.abort();
    if (this.isAttended && ['asked', 'requested', 'paused'].includes(type))
      setImmediate(() => void this.promptForNextRequest());
  }

  private async promptForNextRequest(): Promise<void> {
    if (this.activePrompt) return;
    const { suspendOutput, requestKind, onQueueEmpty } = this.options;
    for (const liveRun of this.liveRuns) {
      const request = [...liveRun.view.pendingRequests.values()].find(
        ({ kind, key, fingerprint }) =>
          kind === (requestKind ?? kind) && !this.postponedRequestIds.has(liveRun.id + key + fingerprint),
      );
      if (!request) {
        onQueueEmpty?.(liveRun);
        continue;
      }
      const { abortController } = (this.activePrompt = {
        runId: liveRun.id,
        key: request.key,
        abortController: new AbortController(),
      });
      const isAnswered = await suspendOutput(() =>
        liveRun.promptForAnswer(createTerminalPrompter(liveRun.id, abortController.signal), request),
      );
      if (!isAnswered && !abortController.signal.aborted)
        this.postponedRequestIds.add(liveRun.id + request.key + request.fingerprint);
      this.activePrompt = undefined;
      return this.promptForNextRequest();
    }
  }
}
