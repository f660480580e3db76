import { spawnSync } from 'node:child_process';
import { listFilesToCheck } from './lib/files.js';
import { reportProblems, writeOutput } from './lib/stage.js';

const testFiles = listFilesToCheck().filter((file) => file.endsWith('.test.js'));
if (testFiles.length === 0) reportProblems(['There is no *.test.js file to run.']);

const { status, stdout } = spawnSync(process.execPath, ['--test', '--test-reporter=spec', ...testFiles], {
  encoding: 'utf8',
  stdio: ['ignore', 'pipe', 'inherit'],
});
console.log(stdout);
if (status !== 0) reportProblems(['The tests failed.']);

const passed = Number(/ℹ pass (\d+)/.exec(stdout)?.[1] ?? 0);
if (passed === 0) reportProblems(['No test ran.']);
writeOutput('tests_passed', passed);
