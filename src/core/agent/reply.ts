import * as z from 'zod/mini';
import type { TokenUsage } from '../journal/usage';
import { isExactNumber, isUnsafeInteger, parseExactJson } from '../base/exact-json';
import { truncateText } from '../base/truncate';
import type { StageOutput } from '../plan/plan';
import type { Result, Value, ValueMap, ValueType } from '../plan/value';

const REPLY_STATUSES = ['done', 'failed', 'blocked', 'question'] as const;

/** The structured reply that ends an agent's turn. */
export interface AgentReply {
  status: (typeof REPLY_STATUSES)[number];
  summary: string;
  outputs: ValueMap;
  /** The token usage and cost, as reported by a `command` runner. */
  usage?: TokenUsage;
}

const amountSchema = z.pipe(
  z.transform((value) => (isExactNumber(value) ? Number(value) : value)),
  z.number('a number').check(z.gte(0, '0 or more')),
);
const tokenCountSchema = z._default(amountSchema, 0);

const agentReplySchema = z.object(
  {
    status: z.enum(REPLY_STATUSES, `one of ${REPLY_STATUSES.join(', ')}`),
    summary: z._default(z.string('text'), ''),
    outputs: z.nullish(z.record(z.string(), z.custom<Value>(), 'an object')),
    usage: z.optional(
      z.object(
        {
          inputTokens: tokenCountSchema,
          cachedTokens: tokenCountSchema,
          outputTokens: tokenCountSchema,
          costUsd: z.optional(amountSchema),
        },
        'an object',
      ),
    ),
  },
  'an object',
);

/** Parses JSON from a model, which may be in a code fence. Returns undefined if `text` is not JSON. */
export function parseModelJson(text: string): unknown {
  try {
    return parseExactJson(text.trim().replace(/^```(?:json)?\s|\s```$/g, ''));
  } catch {
    return undefined;
  }
}

function hasUnsafeInteger(data: Value): boolean {
  const values = [data];
  for (const value of values)
    if (typeof value === 'object' && value !== null)
      for (const child of Object.values(value) as Value[]) values.push(child);
  return values.some(isUnsafeInteger);
}

/**
 * Validates a reply, given as JSON text or already parsed. An agent's CLI exits 0 whatever the model said.
 * `mayBeRounded` is for a reply that the CLI has itself parsed into doubles.
 */
export function parseReply(raw: unknown, { mayBeRounded = false } = {}): Result<AgentReply> {
  const data = typeof raw === 'string' ? parseModelJson(raw) : raw;
  if (data === undefined && typeof raw === 'string') {
    return { error: `The agent did not end with a JSON reply. It said: ${JSON.stringify(truncateText(raw, 300))}` };
  }
  const result = agentReplySchema.safeParse(data);
  if (result.success) {
    const outputs = result.data.outputs ?? {};
    const [name] = (mayBeRounded && Object.entries(outputs).find(([, value]) => hasUnsafeInteger(value))) || [];
    if (name === undefined) return { value: { ...result.data, outputs } };
    return {
      error: `The output "${name}" has an integer above 2^53, which the runner may have rounded. The agent must write it as a string.`,
    };
  }
  const [issue] = result.error.issues;
  return { error: `The agent's reply is not valid: ${issue?.path.join('.') || 'it'} must be ${issue?.message ?? ''}.` };
}

const JSON_TYPES: Record<ValueType, string[]> = {
  text: ['string'],
  file: ['string'],
  json: ['string'],
  number: ['number', 'string'],
  boolean: ['boolean'],
};

const OUTPUT_FORMATS: Record<ValueType, string> = {
  text: 'text',
  number: 'a number, written as a string if it has more than 15 digits',
  boolean: 'true or false',
  json: 'JSON, written as a string',
  file: 'the path of a file, relative to your folder',
};

export function describeOutput({ type, description, oneOf }: StageOutput): string {
  const format = oneOf ? `one of ${oneOf.map((choice) => JSON.stringify(choice)).join(', ')}` : OUTPUT_FORMATS[type];
  return description ? `${format}. ${description}` : format;
}

/**
 * Returns the JSON Schema of a reply. OpenAI's structured output requires every property, so an absent output is null.
 */
export function buildReplySchema(outputs: StageOutput[]): object {
  const createObjectSchema = (properties: Record<string, object>): object => ({
    type: 'object',
    properties,
    required: Object.keys(properties),
    additionalProperties: false,
  });
  const outputSchemas = outputs.map((output): [string, object] => [
    output.name,
    { type: [...JSON_TYPES[output.type], 'null'], description: describeOutput(output) },
  ]);
  return createObjectSchema({
    status: { type: 'string', enum: REPLY_STATUSES },
    summary: { type: 'string' },
    outputs: createObjectSchema(Object.fromEntries(outputSchemas)),
  });
}
