import { TRACE_FORMATS, type TraceFormatName } from '../../app/traces/formats';
import {
  readStageContents,
  openTraceSource,
  type TraceSource,
  type OpenedTrace,
  listProjectTranscripts,
} from '../../app/traces/source';
import type { Project } from '../../core/project/project';
import { toDisplayTrace } from '../../core/trace/display';
import type { Trace } from '../../core/trace/trace';
import { getRunName } from '../../protocol/labels';
import type { ToTraceMessage, TraceAddress } from '../../protocol/trace';
import { encodeMessage } from '../../protocol/wire';

/** An active run's open spans grow without new journal entries, so its trace is recomputed at this interval. */
const REFRESH_INTERVAL_MS = 1000;

interface TraceSnapshot {
  subject: OpenedTrace;
  address: TraceAddress;
  trace: Trace;
  /** Encoded, so that the extension host only forwards it to the webview. */
  message: Uint8Array;
  createdAt: number;
}

/** Reads the traces of a project's runs and transcripts, for trace panels and for export. */
export class TraceService {
  private readonly snapshotsByPanel = new Map<number, TraceSnapshot>();

  constructor(private readonly project: Project) {}

  listTranscripts(): ReturnType<typeof listProjectTranscripts> {
    return listProjectTranscripts(this.project);
  }

  /** Reads the trace at `address` from disk for panel `panelId`, and returns its title. */
  async openTrace(panelId: number, address: TraceAddress): Promise<string> {
    const { subject, trace } = this.updateSnapshot(panelId, await openTraceSource(this.project, address), address);
    return getRunName({ card: subject.traced?.run.view.header.card?.id, workflow: trace.title });
  }

  closeTrace(panelId: number): void {
    this.snapshotsByPanel.delete(panelId);
  }

  /** Returns the encoded trace if it has changed or `isPageEmpty`, and otherwise undefined. */
  getUpdate(panelId: number, isPageEmpty: boolean): Uint8Array | undefined {
    const snapshot = this.snapshotsByPanel.get(panelId);
    if (!snapshot) return undefined;
    const { subject, address, createdAt, message } = snapshot;
    const run = subject.traced?.run;
    const isActive = run?.status === 'running' || run?.status === 'waiting';
    const isStale = isActive && Date.now() - createdAt >= REFRESH_INTERVAL_MS;
    if (run?.refresh() === true || isStale) return this.updateSnapshot(panelId, subject, address).message;
    return isPageEmpty ? message : undefined;
  }

  getSpanContents(panelId: number, spanIndex: number): ReturnType<typeof readStageContents> | undefined {
    const snapshot = this.snapshotsByPanel.get(panelId);
    const stage = snapshot?.trace.spans[spanIndex]?.stage;
    return stage && readStageContents(snapshot.subject, stage);
  }

  async exportTrace(source: TraceSource, format: TraceFormatName): Promise<{ name: string; bytes: Uint8Array }> {
    const subject = await openTraceSource(this.project, source);
    const { write, extension } = TRACE_FORMATS[format];
    return { name: `trace-${subject.trace().id}.${extension}`, bytes: Buffer.from(write(subject)) };
  }

  private updateSnapshot(panelId: number, subject: OpenedTrace, address: TraceAddress): TraceSnapshot {
    const trace = subject.trace();
    const message = encodeMessage({ type: 'trace', address, trace: toDisplayTrace(trace) } satisfies ToTraceMessage);
    const snapshot = { subject, address, trace, message, createdAt: Date.now() };
    this.snapshotsByPanel.set(panelId, snapshot);
    return snapshot;
  }
}
