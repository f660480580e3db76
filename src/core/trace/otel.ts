import { createHash } from 'node:crypto';
import type { TokenUsage } from '../journal/usage';
import type { TraceSpan, Trace } from './trace';

// OpenTelemetry's GenAI conventions are still changing, so all of their names are in this file.

export type OtelAttributes = Record<string, string | number | boolean | undefined>;

export interface OtelSpan {
  traceId: string;
  spanId: string;
  parentId?: string;
  name: string;
  start: number;
  end: number;
  status: TraceSpan['status'];
  attributes: OtelAttributes;
}

const PROVIDER_BY_RUNNER: Partial<Record<string, string>> = { claude: 'anthropic', codex: 'openai' };

export const computeHexId = (text: string, digitCount: number): string =>
  createHash('sha256').update(text).digest('hex').slice(0, digitCount);

/**
 * Converts the spans of `trace` from `startIndex` on, and adds a root span. Ids are deterministic. Prompts, outputs and
 * tool arguments are omitted, as the GenAI conventions require.
 */
export function toOtelSpans(trace: Trace, startIndex = 0): { root: OtelSpan; spans: Map<TraceSpan, OtelSpan> } {
  const { id, title, end, status } = trace;
  const traceId = computeHexId(id, 32);
  /** Without `index`, or with one before `startIndex`, returns the id of the root span. */
  const computeSpanId = (index = -1): string =>
    computeHexId(index < startIndex ? `${id} root ${startIndex}` : `${id} ${index}`, 16);
  const start = (startIndex > 0 ? trace.spans[startIndex]?.start : undefined) ?? trace.start;
  const rootDescription = describeOperation('invoke_workflow', title, {
    'gen_ai.workflow.name': title,
    'batuta.run.id': id,
  });
  const convertSpan = (span: TraceSpan, index: number): OtelSpan => {
    const { name, attributes } = describeSpan(span, trace.spans[span.parent ?? -1]);
    return {
      ...{ traceId, spanId: computeSpanId(index), parentId: computeSpanId(span.parent), name },
      ...{ start: span.start, end: span.end, status: span.status },
      attributes: {
        ...attributes,
        'batuta.lane': span.lane,
        'batuta.critical': span.critical,
        ...getErrorAttributes(span),
      },
    };
  };
  return {
    root: {
      traceId,
      spanId: computeSpanId(),
      name: rootDescription.name,
      start,
      end,
      status,
      attributes: { ...rootDescription.attributes, ...getErrorAttributes(trace) },
    },
    spans: new Map(trace.spans.slice(startIndex).map((span, i) => [span, convertSpan(span, startIndex + i)])),
  };
}

type SpanDescription = Pick<OtelSpan, 'name' | 'attributes'>;

function describeOperation(name: string, subject: string | undefined, attributes: OtelAttributes): SpanDescription {
  return { name: subject ? `${name} ${subject}` : name, attributes: { 'gen_ai.operation.name': name, ...attributes } };
}

function getErrorAttributes({ status }: Pick<TraceSpan, 'status'>): OtelAttributes {
  return status === 'failed' || status === 'interrupted' ? { 'error.type': status } : {};
}

function describeSpan(
  { kind, name, call, runner, model, usage, stage }: TraceSpan,
  parent: TraceSpan | undefined,
): SpanDescription {
  if (kind === 'tool')
    return describeOperation('execute_tool', name, { 'gen_ai.tool.name': name, 'gen_ai.tool.call.id': call });
  if (kind === 'attempt' && (usage ?? parent?.stage?.kind === 'agent')) {
    const { agent, task } = parent?.stage ?? {};
    return describeOperation('invoke_agent', agent ?? task, {
      'gen_ai.agent.name': agent,
      'gen_ai.provider.name': runner && (PROVIDER_BY_RUNNER[runner] ?? runner),
      'gen_ai.request.model': model,
      ...(usage && getUsageAttributes(usage)),
    });
  }
  const attributes = { 'batuta.span.kind': kind, 'batuta.task': stage?.task, 'batuta.variant': stage?.variant };
  return { name: stage?.key ?? name, attributes };
}

function getUsageAttributes({ inputTokens, cachedTokens, outputTokens, costUsd }: TokenUsage): OtelAttributes {
  // All zeros means that the runner reported no usage, so the token attributes are omitted.
  const tokenAttributes = inputTokens + cachedTokens + outputTokens > 0 && {
    'gen_ai.usage.input_tokens': inputTokens + cachedTokens,
    'gen_ai.usage.cache_read.input_tokens': cachedTokens,
    'gen_ai.usage.output_tokens': outputTokens,
  };
  return { ...tokenAttributes, 'batuta.cost.usd': costUsd };
}

/** Returns an agent's `prompt` and `completion` under the attribute names that Agent Lightning's APO reads. */
export function createMessageAttributes(prompt: string, completion: string): OtelAttributes {
  return {
    'gen_ai.prompt.0.role': 'user',
    'gen_ai.prompt.0.content': prompt,
    'gen_ai.completion.0.role': 'assistant',
    'gen_ai.completion.0.content': completion,
  };
}
