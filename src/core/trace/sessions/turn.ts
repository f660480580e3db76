import type { ExecutionStatus } from '../../journal/report';
import { addUsage, type TokenUsage } from '../../journal/usage';
import type { TraceSpan } from '../trace';

export type ToolCallSpan = Pick<TraceSpan, 'name' | 'detail' | 'start' | 'end' | 'status'>;

/** One prompt in a transcript, with the tool calls and the usage that it caused. */
export class SessionTurn {
  end: number;
  /** Absent until the transcript records the turn's outcome. */
  status?: ExecutionStatus;
  reason?: string;
  /** The agent's last message. */
  summary?: string;
  model?: string;
  usage?: TokenUsage;
  readonly calls = new Map<string, ToolCallSpan>();

  constructor(
    readonly lane: string,
    readonly start: number,
    public prompt?: string,
  ) {
    this.end = start;
  }

  /** Advances `end` to `timestamp`. It never decreases, because the system clock can be set back. */
  advanceEnd(timestamp: number): number {
    return (this.end = Math.max(this.end, timestamp));
  }

  recordUsage(usage: TokenUsage): void {
    this.usage = addUsage(this.usage, usage);
  }

  startCall(id: string, name: string, detail: string): void {
    if (!this.calls.has(id)) this.calls.set(id, { name, detail, start: this.end, end: this.end, status: 'running' });
  }

  /** Ends the tool call `id`. A failed status is final, even if a later record reports the same call's output. */
  endCall(id: string, hasFailed: boolean): void {
    const call = this.calls.get(id);
    if (call && call.status !== 'failed')
      Object.assign(call, { end: this.end, status: hasFailed ? 'failed' : 'succeeded' });
  }
}

/** Folds the transcript records of one agent CLI into turns. */
export interface SessionReader {
  readonly runner: string;
  /** Processes `record`. Returns false if its format is not recognized. */
  read(record: Record<string, unknown>): boolean;
  /** Returns the turns. Must be called once, after the last record. */
  finish(): { turns: SessionTurn[]; notices: string[] };
}
