import { isCommandAllowed } from '../../../core/agent/command-allowlist';
import { type ToolCallRequest, formatToolCall } from '../../../core/agent/tool-call';
import { summarizeToolInput } from '../../../core/agent/stream-parser';
import { resolveContainedPath } from '../../fs/contained-path';
import type { TurnContext } from './session';

/** Decides `toolCall` by the stage's rules, and asks the user if no rule applies. Reports a denial. */
export async function authorizeToolCall(turn: TurnContext, toolCall: ToolCallRequest): Promise<boolean> {
  const isGranted = evaluatePermissionRules(turn, toolCall) ?? (await turn.requestPermission(formatToolCall(toolCall)));
  if (!isGranted) reportDenial(turn, toolCall);
  return isGranted;
}

export function reportDenial(
  { listener, signal }: TurnContext,
  { name, detail }: Pick<ToolCallRequest, 'name' | 'detail'>,
): void {
  if (!signal.aborted) listener.onActivity({ type: 'denied', name, detail: summarizeToolInput(detail) });
}

/** Returns true to allow `toolCall`, false to deny it, or undefined if the user must decide. */
function evaluatePermissionRules(
  { access, allowedCommands, workingDirectory }: TurnContext,
  toolCall: ToolCallRequest,
): boolean | undefined {
  if (toolCall.kind === 'other') return undefined;
  if (toolCall.kind === 'command')
    return isCommandAllowed(toolCall.line, allowedCommands) &&
      resolveContainedPath(workingDirectory, toolCall.directory ?? '.')
      ? true
      : undefined;
  if (toolCall.kind === 'edit' && access === 'read') return false;
  if (toolCall.paths.length === 0) return undefined;
  const resolvedPaths = toolCall.paths.map((path) => resolveContainedPath(workingDirectory, path));
  if (resolvedPaths.includes(undefined)) return toolCall.kind === 'edit' ? false : undefined;
  // The working directory itself contains `.git`, so an edit of all of it needs permission.
  return toolCall.kind === 'edit' && resolvedPaths.includes(resolveContainedPath(workingDirectory, '.'))
    ? undefined
    : true;
}
