import fs from 'node:fs';
import os from 'node:os';
import { TEMP_ROOT } from '../measure/temp-directory';
import { dependencies } from '../peers/package.json';

const TMPFS_MAGIC = 0x01021994;

export function formatLoadAverage(): string {
  return os.loadavg()[0]!.toFixed(2);
}

/** Returns a Markdown list of the machine, the peers' versions and the measurement method. */
export function describeEnvironment(loadBefore: string): string {
  const isTmpfs = process.platform === 'linux' && fs.statfsSync(TEMP_ROOT).type === TMPFS_MAGIC;
  const processor = `${os.cpus()[0]?.model.trim()}, ${os.availableParallelism()} cores`;
  return [
    `Machine: ${processor}, ${Math.round(os.totalmem() / 2 ** 30)} GiB, ${os.type()} ${os.release()} ${os.arch()}.`,
    `Load average: ${loadBefore} before, ${formatLoadAverage()} after. Took ${Math.round(process.uptime())} s, on Node ${process.version}.`,
    `Peers: LangGraph ${dependencies['@langchain/langgraph']} with SQLite and durability "sync"; ` +
      `Mastra ${dependencies['@mastra/core']} with libsql, where v2 is its storageVersion 2.`,
    `"Run only" is a peer's invoke call, and for Batuta the journal's first entry to the end of its last sync.`,
    'For worktrees it is from the start of the process to the last merge. Bare git runs with its defaults.',
    'Syncs are fsync and fdatasync calls, counted by strace in a separate, untimed run.',
    ...(isTmpfs ? ['**The temporary folder is in memory, so syncs cost nothing.** Set TMPDIR to one on a disk.'] : []),
  ]
    .map((line) => `- ${line}`)
    .join('\n');
}
