import assert from 'node:assert/strict';
import { countReportedFailures } from '../../../src/core/board/check-output';

describe('countReportedFailures', () => {
  const CASES = {
    'node --test': ['ℹ pass 7\nℹ fail 2\nℹ cancelled 0', 2],
    jest: ['Tests:       3 failed, 12 passed, 15 total', 3],
    mocha: ['  40 passing (2s)\n  1 failing', 1],
    bun: [' 7 pass\n 45 fail', 45],
    pytest: ['==== 2 failed, 5 passed, 1 error in 0.12s ====', 3],
    cargo: ['test result: FAILED. 9 passed; 4 failed; 0 ignored', 4],
    maven: ['Tests run: 8, Failures: 2, Errors: 1, Skipped: 0', 3],
    go: ['--- FAIL: TestAdd (0.00s)\n--- FAIL: TestSub (0.00s)\nFAIL', 2],
    'a stack trace': ['at test/a.js:12 failed\nExit code 1.', 0],
  } as const;
  for (const [name, [output, expectedCount]] of Object.entries(CASES))
    it(`reads the output of ${name}`, () => assert.equal(countReportedFailures(output), expectedCount));
});
