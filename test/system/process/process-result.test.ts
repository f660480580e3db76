import assert from 'node:assert/strict';
import { formatProcessFailure, type ProcessResult } from '../../../src/system/process/process-result';

describe('formatProcessFailure', () => {
  const cases: [string, Partial<ProcessResult>, string | undefined][] = [
    ['exit code 0', { exitCode: 0 }, undefined],
    ['another exit code', { exitCode: 7 }, 'Exit code 7.'],
    ['a signal', { signal: 'SIGKILL' }, 'Killed by SIGKILL.'],
    ['an aborted process that exits with 0', { exitCode: 0, isAborted: true }, 'Stopped.'],
    [
      'a missing program',
      { spawnError: { code: 'program-not-found', program: 'x' } },
      'The program "x" was not found.',
    ],
    [
      'a spawn error',
      { spawnError: { code: 'spawn-failed', message: 'EACCES' } },
      'The process could not be started: EACCES.',
    ],
  ];
  for (const [title, result, expectedMessage] of cases)
    it(`formats ${title}`, () => assert.equal(formatProcessFailure({ isAborted: false, ...result }), expectedMessage));
});
