import type { AgentActivity } from '../journal/entry';
import { isRecord } from '../base/fields';
import { truncateText } from '../base/truncate';
import type { Result } from '../plan/value';

/** Receives the events parsed from an agent CLI's output. */
export interface AgentStreamListener {
  onActivity(onActivity: AgentActivity): void;
  /** Appends `text` to the stage's log. */
  logText(text: string): void;
}

/** Parses one agent CLI's event stream. Unknown events are ignored, because every CLI release adds some. */
export interface AgentStreamParser {
  read(event: unknown): void;
  /** True if the CLI stopped at its spending limit. */
  readonly overBudget?: boolean;
  /** Returns the agent's unvalidated final reply, or undefined if the stream ended without one. */
  end(): Result<unknown> | undefined;
}

/** The argument names that identify a tool call, in order of precedence. */
const SUMMARY_ARGUMENT_NAMES = ['command', 'cmd', 'file_path', 'path', 'pattern', 'url', 'query', 'description'];

/** Returns a one-line summary of a tool call's `input`. */
export function summarizeToolInput(input: unknown): string {
  const summaryArgument = isRecord(input) ? SUMMARY_ARGUMENT_NAMES.map((name) => input[name]).find(Boolean) : input;
  const text = Array.isArray(summaryArgument)
    ? summaryArgument.filter((word) => typeof word === 'string').join(' ')
    : summaryArgument;
  return typeof text === 'string' ? truncateText(text.replace(/\s+/g, ' '), 300) : '';
}
