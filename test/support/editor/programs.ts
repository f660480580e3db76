import { spawn } from 'cross-spawn';
import path from 'node:path';
import which from 'which';

export type Command = [program: string, ...args: string[]];

/** Returns the path of the first of `names` that is on PATH. */
export function findOnPath(...names: string[]): string | undefined {
  return names.map((name) => which.sync(name, { nothrow: true })).find((programPath) => programPath !== null);
}

/**
 * Returns the path of the program that `variableName` names, or `undefined` if it is unset. Throws if it is invalid.
 */
export function findProgramFromEnv(variableName: string): string | undefined {
  const value = process.env[variableName];
  if (!value) return undefined;
  const programPath = findOnPath(value);
  if (!programPath) throw new Error(`${variableName} is set to "${value}", which is not a program.`);
  return path.resolve(programPath);
}

/** Runs a command without printing its output. On failure, the error has the last 2,000 characters of output. */
export function runCommandQuietly([program, ...args]: Command, env: NodeJS.ProcessEnv = process.env): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
    let output = '';
    for (const stream of [child.stdout, child.stderr]) {
      stream?.on('data', (chunk) => (output = (output + chunk).slice(-2000)));
    }
    child.on('error', reject).on('close', (code, signal) => {
      if (code === 0) resolve();
      else reject(new Error(`\`${[program, ...args].join(' ')}\` ended with ${code ?? signal}:\n${output.trim()}`));
    });
  });
}
