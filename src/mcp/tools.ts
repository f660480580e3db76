import * as z from 'zod';
import { isOperationError } from '../core/base/errors/operation-error';
import { formatDiagnostic } from '../core/base/diagnostic';
import { formatMcpError } from './advice';

export const createStringSchema = (description: string): z.ZodString => z.string().min(1).describe(description);

export function toToolResult(result: object): { content: { type: 'text'; text: string }[] } {
  return { content: [{ type: 'text', text: JSON.stringify(result) }] };
}

/** Appends the diagnostics of an `OperationError` to its message, because a client receives only the message. */
export function toClientError(error: unknown): unknown {
  if (!isOperationError(error)) return error;
  return new Error([formatMcpError(error), ...error.findings.map(formatDiagnostic)].join('\n'), { cause: error });
}
