import { toOtlp } from '../../core/trace/otlp';
import { renderTraceHtml } from './html';
import type { OpenedTrace } from './source';
import { toJsonLines, listTraceTransitions } from './transitions';

export interface TraceFormat {
  /** The extension of the exported file, without the dot. */
  extension: string;
  write(subject: OpenedTrace): string;
}

export const TRACE_FORMATS = {
  html: { extension: 'html', write: renderTraceHtml },
  otlp: { extension: 'json', write: (subject) => `${JSON.stringify(toOtlp(subject.trace()))}\n` },
  transitions: {
    extension: 'jsonl',
    write: (subject) =>
      toJsonLines(listTraceTransitions(subject.project, subject.trace(), subject.traced?.run.view.expected)),
  },
} satisfies Record<string, TraceFormat>;

export type TraceFormatName = keyof typeof TRACE_FORMATS;
