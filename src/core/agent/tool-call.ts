/**
 * A tool call that awaits authorization. `paths`, `line` and `directory` are as the agent reported them, and may be
 * missing.
 */
export type ToolCallRequest = { name: string; detail: string } & (
  { kind: 'read' | 'edit'; paths: string[] } | { kind: 'command'; line: string; directory?: string } | { kind: 'other' }
);

/**
 * Matches control and format characters, which are invisible or can hide adjacent text. Newlines and tabs are excluded.
 */
const INVISIBLE_CHARACTERS = /(?![\n\t])[\p{Cc}\p{Cf}]/gu;

/**
 * Formats `request` for a permission prompt. A command is never truncated, because its end may be the significant part.
 */
export function formatToolCall(request: ToolCallRequest): string {
  const directorySuffix = request.kind === 'command' && request.directory ? ` (in ${request.directory})` : '';
  const text = `${request.name}${directorySuffix} ${request.kind === 'command' ? request.line : request.detail}`;
  return text.replace(INVISIBLE_CHARACTERS, (character) => `\\u{${(character.codePointAt(0) ?? 0).toString(16)}}`);
}
