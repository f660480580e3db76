/** Matches arguments with no character that lets sh, cmd or PowerShell chain, redirect, expand or substitute. */
const SAFE_ARGUMENTS_PATTERN = /^( [\p{L}\p{N} _@+=:,./"'-]*)?$/u;

/** Returns whether `line` is one of `allowedCommands`, followed only by arguments without shell metacharacters. */
export function isCommandAllowed(line: string, allowedCommands: string[]): boolean {
  const trimmedLine = line.trim();
  return allowedCommands.some(
    (command) => trimmedLine.startsWith(command) && SAFE_ARGUMENTS_PATTERN.test(trimmedLine.slice(command.length)),
  );
}
