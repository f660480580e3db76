import assert from 'node:assert/strict';
import path from 'node:path';
import { createTempDirectory } from '../measure/temp-directory';
import type { BenchmarkSubject } from '../measure/subject';
import { installPeers } from './install';

const NO_TELEMETRY_ENV = {
  DO_NOT_TRACK: '1',
  LANGCHAIN_TRACING_V2: 'false',
  LANGSMITH_TRACING: 'false',
  MASTRA_TELEMETRY_DISABLED: '1',
};

export interface PeerWorkload {
  /** A key of `shapes` in `peers/main.mjs`. `argument` is passed to that function. */
  shape: 'chain' | 'fanOut' | 'branches';
  argument: unknown;
  /** How many stages must run. */
  stages: number;
  /** The value that the run must end with. */
  result?: number;
}

let installPromise: Promise<string> | undefined;

/** Returns subjects for LangGraph and both of Mastra's storage formats. Each run has a new database. */
export async function createPeerSubjects(getWorkload: (round: number) => PeerWorkload): Promise<BenchmarkSubject[]> {
  const peersDirectory = await (installPromise ??= installPeers());
  const createSubject = (name: string, adapter: string, options = {}): BenchmarkSubject => ({
    name,
    prepare(round) {
      const { shape, argument, stages, result } = getWorkload(round);
      const cwd = createTempDirectory();
      return {
        args: [
          path.join(peersDirectory, 'main.mjs'),
          adapter,
          JSON.stringify(options),
          shape,
          JSON.stringify(argument),
        ],
        cwd,
        env: { HOME: cwd, ...NO_TELEMETRY_ENV },
        verify({ stdout }) {
          const report = JSON.parse(stdout);
          assert.equal(report.stages, stages, `${name} ran ${report.stages} of ${stages} stages.`);
          if (result !== undefined)
            assert.equal(report.result, result, `${name} gave ${report.result}, not ${result}.`);
          return report.runMs;
        },
      };
    },
  });
  return [
    createSubject('LangGraph', 'langgraph'),
    createSubject('Mastra', 'mastra'),
    createSubject('Mastra v2', 'mastra', { storageVersion: 2 }),
  ];
}
