import * as z from 'zod/mini';
import type { StageContents } from '../core/trace/display';
import type { Trace } from '../core/trace/trace';

export const traceAddressSchema = z.union([
  z.object({ root: z.string(), run: z.string() }),
  z.object({ root: z.string(), transcript: z.string() }),
]);
export type TraceAddress = z.infer<typeof traceAddressSchema>;

export type ToTraceMessage =
  /** Sent at most four times a second. `address` is persisted to restore the panel. */
  { type: 'trace'; address: TraceAddress; trace: Trace } | { type: 'contents'; span: number; contents: StageContents };

export const fromTraceSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  /** Selects a stage's span. The host responds with `contents`, and again whenever they change. */
  z.object({ type: z.literal('select'), span: z.optional(z.number()) }),
  z.object({ type: z.literal('openLog'), key: z.string() }),
]);
export type FromTraceMessage = z.infer<typeof fromTraceSchema>;
