import assert from 'node:assert/strict';
import type { JournalEntry } from '../../src/core/journal/entry';
import { Sandbox } from '../../test/support/sandbox';
import type { BenchmarkSubject } from '../measure/subject';
import { CLI_PATH } from './build';

export interface Workload {
  workflow: { stages: unknown[]; inputs?: object };
  flags?: string[];
  /** The key of every execution that must succeed. */
  keys: string[];
  /** Values that the run must end with. */
  outputs?: Record<string, unknown>;
}

/** Returns a subject that executes `batuta run` on a generated workflow, in a new git repository for each round. */
export function createBatutaSubject(getWorkload: (round: number) => Workload, name = 'Batuta'): BenchmarkSubject {
  return {
    name,
    prepare(round) {
      const workload = getWorkload(round);
      const { stages, ...workflowFields } = workload.workflow;
      const project = new Sandbox().writeWorkflow(stages, workflowFields).commit();
      return {
        args: [CLI_PATH, 'run', 'main', ...(workload.flags ?? [])],
        cwd: project.root,
        env: project.env,
        verify({ stderr, syncedAt = 0 }) {
          const journal: JournalEntry[] = project.readJournal(/^Run (\S+)/m.exec(stderr)![1]!);
          verifyJournal(journal, workload);
          assert(syncedAt >= journal.at(-1)!.at, 'The probe saw no sync after the last entry of the journal.');
          return syncedAt - journal[0]!.at;
        },
      };
    },
  };
}

function verifyJournal(journal: JournalEntry[], { keys, outputs = {} }: Workload): void {
  const succeededKeys = new Set(
    journal.flatMap((entry) => (entry.type === 'finished' && entry.status === 'succeeded' ? entry.key : [])),
  );
  const missingKeys = keys.filter((key) => !succeededKeys.has(key));
  assert(missingKeys.length === 0, `${missingKeys.length} stages did not succeed, among them ${missingKeys[0]}.`);
  const settledEntry = journal.find((entry) => entry.type === 'settled');
  for (const [name, value] of Object.entries(outputs)) assert.deepEqual(settledEntry?.outputs[name], value);
}
