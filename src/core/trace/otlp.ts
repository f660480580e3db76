import { type OtelAttributes, type OtelSpan, toOtelSpans } from './otel';
import type { Trace } from './trace';

const SPAN_KIND_INTERNAL = 1;
const STATUS_CODES = { unset: 0, ok: 1, error: 2 };

/** Converts the spans of `trace` from `startIndex` on to the body of an OTLP/JSON export request. */
export function toOtlp(trace: Trace, startIndex = 0): object {
  const { root, spans } = toOtelSpans(trace, startIndex);
  return {
    resourceSpans: [
      {
        resource: { attributes: encodeAttributes({ 'service.name': 'batuta' }) },
        scopeSpans: [{ scope: { name: 'batuta' }, spans: [root, ...spans.values()].map(encodeSpan) }],
      },
    ],
  };
}

function encodeSpan({ traceId, spanId, parentId, name, start, end, status, attributes }: OtelSpan): object {
  const toNanoseconds = (ms: number): string => `${Math.round(ms)}000000`;
  return {
    ...{ traceId, spanId, parentSpanId: parentId, name, kind: SPAN_KIND_INTERNAL },
    ...{ startTimeUnixNano: toNanoseconds(start), endTimeUnixNano: toNanoseconds(end) },
    attributes: encodeAttributes(attributes),
    status: {
      code: attributes['error.type']
        ? STATUS_CODES.error
        : status === 'succeeded'
          ? STATUS_CODES.ok
          : STATUS_CODES.unset,
    },
  };
}

function encodeAttributes(attributes: OtelAttributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]) => {
    if (value === undefined) return [];
    const isCount = Number.isInteger(value) && !key.endsWith('.usd');
    const valueType =
      typeof value === 'string' ? 'string' : typeof value === 'boolean' ? 'bool' : isCount ? 'int' : 'double';
    return { key, value: { [`${valueType}Value`]: value } };
  });
}
