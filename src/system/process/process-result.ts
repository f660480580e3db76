/** How a supervised process ended. */
export interface ProcessResult {
  /** Undefined if the process was killed by a signal or never started. */
  exitCode?: number;
  /** The signal that killed the process. */
  signal?: NodeJS.Signals;
  /** True if the caller's `AbortSignal` fired. The process has then not finished its work, even with exit code 0. */
  isAborted: boolean;
  /** Why the process could not be started. */
  spawnError?: { code: 'program-not-found'; program: string } | { code: 'spawn-failed'; message: string };
}

/** The result of a command that was aborted before its process started. */
export const ABORTED_RESULT: Readonly<ProcessResult> = { isAborted: true };

function isProcessSuccessful({ exitCode, isAborted }: ProcessResult): boolean {
  return exitCode === 0 && !isAborted;
}

/** Returns the message for logs and failure reasons, or undefined if the process succeeded. */
export function formatProcessFailure(result: ProcessResult): string | undefined {
  const { exitCode, signal, isAborted, spawnError } = result;
  if (isProcessSuccessful(result)) return undefined;
  if (isAborted) return 'Stopped.';
  if (spawnError?.code === 'program-not-found') return `The program "${spawnError.program}" was not found.`;
  if (spawnError) return `The process could not be started: ${spawnError.message}.`;
  return signal ? `Killed by ${signal}.` : `Exit code ${String(exitCode)}.`;
}
