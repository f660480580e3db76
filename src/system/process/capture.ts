/** Runs a short-lived program and returns its stdout, or undefined if it cannot start, fails or exceeds `timeoutMs`. */
export async function captureStdout(
  program: string,
  args: string[],
  { cwd, timeoutMs }: { cwd: string; timeoutMs: number },
): Promise<string | undefined> {
  const { execa } = await import('execa');
  const { failed, stdout } = await execa(program, args, {
    cwd,
    timeout: timeoutMs,
    stdin: 'ignore',
    stderr: 'ignore',
    reject: false,
    // The default installs a SIGINT handler that would end this process while a run is being cancelled.
    cleanup: false,
  });
  return failed ? undefined : stdout;
}
