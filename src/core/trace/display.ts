import { formatValue, type Value, type ValueMap } from '../plan/value';
import type { TraceSpan, Trace } from './trace';

const MAX_TEXT_LENGTH = 2000;

/** The large fields of a stage, which the view receives only for the selected stage. */
export interface StageContents {
  inputs?: [name: string, text: string][];
  outputs?: [name: string, text: string][];
  /** The tail of the stage's log. */
  log?: string;
}

/** The data of an exported HTML page, embedded as JSON in the element with the id `EXPORT_DATA_ID`. */
export interface ExportedTrace {
  trace: Trace;
  /** Keyed by the index of the stage's span. */
  contents: Record<number, StageContents>;
}

export const EXPORT_DATA_ID = 'trace-data';

/** Truncates at any offset, which is safe because secrets are already masked. */
function truncateForDisplay(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH)}…` : text;
}

/** Returns `trace` without its stages' inputs and outputs, and with long text truncated. */
export function toDisplayTrace(trace: Trace): Trace {
  return { ...trace, spans: trace.spans.map(toDisplaySpan) };
}

function toDisplaySpan(span: TraceSpan): TraceSpan {
  const { detail, stage } = span;
  if (!detail && !stage) return span;
  return {
    ...span,
    detail: detail && truncateForDisplay(detail),
    stage: stage && {
      ...stage,
      inputs: undefined,
      outputs: undefined,
      command: stage.command && truncateForDisplay(stage.command),
      summary: stage.summary && truncateForDisplay(stage.summary),
    },
  };
}

/** Formatting is cached because every item of a `for_each` may have the same long list as an input. */
const formattedValueCache = new WeakMap<object, string>();

function formatDisplayValue(value: Value): string {
  if (typeof value !== 'object' || value === null) return truncateForDisplay(formatValue(value));
  const text = formattedValueCache.get(value) ?? truncateForDisplay(formatValue(value));
  formattedValueCache.set(value, text);
  return text;
}

export function formatDisplayValues(values: ValueMap = {}): StageContents['inputs'] {
  const entries = Object.entries(values);
  return entries.length > 0 ? entries.map(([name, value]) => [name, formatDisplayValue(value)]) : undefined;
}
