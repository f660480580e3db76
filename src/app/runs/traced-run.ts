import type { SecretMasker } from '../../core/base/secrets';
import { formatTruncatedList } from '../../core/base/truncate';
import type { Trace } from '../../core/trace/trace';
import { Tracer } from '../../core/trace/tracer';
import type { RunDirectory } from '../../system/storage/run-directory';
import { RunStore } from '../../system/storage/run-store';
import { createMasker } from '../project/secrets';
import { StoredRun } from './stored-run';

/** A stored run with its trace spans. `run.refresh()` updates both. */
export class TracedRun {
  readonly run: StoredRun;
  private tracer!: Tracer;

  constructor(runDirectory: RunDirectory, masker?: SecretMasker) {
    this.run = new StoredRun(runDirectory, (entry) =>
      entry.type === 'run' ? (this.tracer = new Tracer(entry, masker)) : this.tracer.apply(entry),
    );
  }

  getTrace(): Trace {
    const { status, corruptLineNumbers } = this.run;
    const corruptLineList = formatTruncatedList(corruptLineNumbers.map(String), 5);
    return this.tracer.buildTrace(
      status,
      Date.now(),
      corruptLineList ? [`Corrupted lines of the journal are left out: ${corruptLineList}.`] : [],
    );
  }
}

export function openTrace(root: string, runId: string): TracedRun {
  return new TracedRun(new RunStore(root).find(runId), createMasker(root));
}
