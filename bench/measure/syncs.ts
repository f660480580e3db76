import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { runProcess } from './process';
import { createTempDirectory } from './temp-directory';
import type { BenchmarkSubject } from './subject';

const STRACE_COMMAND = [
  'strace',
  '--follow-forks',
  '--seccomp-bpf',
  '--interruptible=waiting',
  '--trace=fsync,fdatasync',
];

/** False if strace is missing, is too old for these options, or may not trace, as in many containers. */
const canTrace = spawnSync(STRACE_COMMAND[0]!, [...STRACE_COMMAND.slice(1), 'true']).status === 0;

/** Counts fsync and fdatasync calls in an extra run of `subject`, which is untimed because tracing slows it. */
export function countSyncs(subject: BenchmarkSubject): number | undefined {
  if (!canTrace) return undefined;
  const logFile = path.join(createTempDirectory(), 'syncs.log');
  const trial = subject.prepare(0);
  const processResult = runProcess(trial, [...STRACE_COMMAND, `--output=${logFile}`]);
  if (!processResult) return undefined;
  trial.verify(processResult);
  return fs.readFileSync(logFile, 'utf8').match(/\bf(data)?sync\(/g)?.length ?? 0;
}
