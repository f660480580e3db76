import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { readText, rewriteText } from '../fs/text';
import { quoteBatchPath } from './cmd';

/** The key of the environment data, which worker threads inherit, that holds the directory of the `batuta` command. */
const COMMAND_DIRECTORY_KEY = 'batuta.command';

/**
 * Writes `batuta` scripts to `directory` that run this build with `process.execPath`, so that the user needs no Node
 * installation.
 */
export function installCliCommand(directory: string): void {
  const commandArgs = [process.execPath, join(__dirname, 'cli.js')];
  const scripts = {
    // Git Bash uses this script on Windows too.
    batuta: `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${commandArgs.map((arg) => `'${arg.replaceAll("'", `'\\''`)}'`).join(' ')} "$@"\n`,
    'batuta.cmd': `@setlocal\r\n@set ELECTRON_RUN_AS_NODE=1\r\n@${commandArgs.map((arg) => quoteBatchPath(arg)).join(' ')} %*\r\n`,
  };
  for (const [name, script] of Object.entries(scripts)) {
    const [path, existingScript] = [join(directory, name), readText(join(directory, name))];
    if (existingScript && 'value' in existingScript && existingScript.value === script) continue;
    rewriteText(path, script, { fsync: false });
    chmodSync(path, 0o755);
  }
  setEnvironmentData(COMMAND_DIRECTORY_KEY, directory);
}

/** Returns the name of the PATH variable in `env`. Windows spells it `Path`, and a second spelling would not replace it. */
export function getPathKey(env: NodeJS.ProcessEnv): string {
  return Object.keys(env).find((name) => process.platform === 'win32' && name.toUpperCase() === 'PATH') ?? 'PATH';
}

/** Returns `env` with the directory of the installed `batuta` command, if any, first in PATH. */
export function addCliToPath(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const key = getPathKey(env);
  const commandDirectory = getEnvironmentData(COMMAND_DIRECTORY_KEY) as string | undefined;
  return commandDirectory && key in env ? { ...env, [key]: `${commandDirectory}${delimiter}${env[key] ?? ''}` } : env;
}
