import type { LiveRun } from '../../core/engine/run-executor';
import type { JournalEntry } from '../../core/journal/entry';
import type { RunReport } from '../../core/journal/report';
import type { RunView } from '../../core/journal/view';
import { InputPrompter } from './input-prompter';
import { ProgressRenderer } from './progress';

/** Shows the progress of a run that this process owns, and prompts the user at the terminal for its input requests. */
export class RunMonitor {
  private readonly progress = new ProgressRenderer();
  private readonly prompter = new InputPrompter({
    suspendOutput: (task) => this.progress.suspendOutput(task),
    onQueueEmpty: (liveRun) => (liveRun.view.isPaused ? liveRun.stopWaitingForAnswers() : undefined),
  });
  readonly isAttended = this.prompter.isAttended;

  readonly onEntry = (entry: JournalEntry, view: RunView): void => {
    this.progress.onEntry(entry, view);
    this.prompter.onEntry(entry, view);
  };

  async waitForRun(liveRun: LiveRun): Promise<RunReport> {
    this.prompter.addRun(liveRun);
    // The handler runs once: a second Ctrl-C terminates this process, and the watchdog terminates its descendants.
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => liveRun.cancel());
    return liveRun.done.finally(() => this.close());
  }

  close(): void {
    this.progress.close();
  }
}
