import { spawn } from 'node:child_process';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createIgnoredDirectory } from '../fs/ignored-directory';
import { appendJsonLine, JsonLinesReader } from '../fs/json-lines';
import { readOrDefault } from '../fs/text';
import { withLockTimeout } from '../process/lock';
import { toSafeFileName } from './run-directory';
import { RunStore } from './run-store';

export type ExportService = 'lightning' | 'otlp';

/** The progress of exporting one episode (the part of a run that receives one reward) to the server at `url`. */
export interface ExportCheckpoint {
  url: string;
  episode: string;
  /** The rollout id that the server assigned to the episode. */
  rollout?: string;
  done?: boolean;
}

/**
 * A pending export of a run, as of `endedAt`, to one service. Its file holds only checkpoints: the trace is built from
 * the journal.
 */
export class OutboxItem {
  constructor(
    private readonly path: string,
    readonly runId: string,
    readonly endedAt: number,
  ) {}

  readCheckpoints(url: string): Map<string, ExportCheckpoint> {
    const checkpoints = new JsonLinesReader<ExportCheckpoint>(this.path).read();
    return new Map(
      checkpoints.filter((checkpoint) => checkpoint.url === url).map((checkpoint) => [checkpoint.episode, checkpoint]),
    );
  }

  saveCheckpoint(checkpoint: ExportCheckpoint): void {
    appendJsonLine(this.path, checkpoint);
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}

/** The queue of a project's pending trace exports, with one file per item. */
export class Outbox {
  readonly path: string;

  constructor(private readonly root: string) {
    const store = new RunStore(root);
    this.path = join(store.getSiblingDirectory('outbox'), toSafeFileName(store.projectPath || 'top'));
  }

  enqueue(service: ExportService, runId: string, endedAt: number): void {
    createIgnoredDirectory(this.path);
    writeFileSync(join(this.path, `${runId}.${endedAt}.${service}`), '', { flag: 'a' });
  }

  /** Runs `action` while no other sender is using this outbox. */
  withLock<T>(action: () => Promise<T>): Promise<T> {
    createIgnoredDirectory(this.path);
    return withLockTimeout(join(this.path, 'lock'), action, {
      timeoutMs: 120_000,
      timeoutCode: 'outbox-lock-timeout',
    });
  }

  /** Lists the pending exports to `service`, oldest first. */
  listItems(service: ExportService): OutboxItem[] {
    return readOrDefault(() => readdirSync(this.path), [])
      .sort()
      .flatMap((name) => {
        const [runId = '', endedAt, itemService] = name.split('.');
        return itemService === service ? new OutboxItem(join(this.path, name), runId, Number(endedAt)) : [];
      });
  }

  /** Runs `batuta send` in a detached process, without waiting for it. */
  startBackgroundExport(): void {
    const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
    spawn(process.execPath, [join(__dirname, 'cli.js'), 'send'], {
      cwd: this.root,
      env,
      stdio: 'ignore',
      detached: true,
      windowsHide: true,
    })
      .on('error', () => undefined)
      .unref();
  }
}
