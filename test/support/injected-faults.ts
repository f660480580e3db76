import fs from 'node:fs';
import path from 'node:path';
import type { Sandbox } from './sandbox';
import { waitUntil } from './wait-until';

export interface InjectedFault {
  /** Matches a step of a checkout update: "renameSync <from> <to>", "rmSync <path>" or "spawn git <args>". */
  stepPattern: string;
  /** The fault precedes the step that is this match of `stepPattern`, counted from 1. */
  occurrence?: number;
  action: 'kill' | 'kill-with-watchdog' | 'fail-write' | 'run-command';
  /** For `run-command`, a shell command that runs in the checkout. */
  command?: string;
}

/** Runs `action` and injects `fault` into the CLI processes that it starts. `isInjected` is whether one reached the step. */
export async function withInjectedFault<T>(
  sandbox: Sandbox,
  fault: InjectedFault,
  action: () => Promise<T>,
): Promise<{ result: T; isInjected: boolean }> {
  const previousCount = sandbox.readMarkerLines('injected').length;
  sandbox.env.NODE_OPTIONS = `--require ${JSON.stringify(path.join(__dirname, 'fault-injector.cjs'))}`;
  sandbox.env.INJECTED_FAULT = JSON.stringify(fault);
  try {
    return { result: await action(), isInjected: sandbox.readMarkerLines('injected').length > previousCount };
  } finally {
    delete sandbox.env.NODE_OPTIONS;
    delete sandbox.env.INJECTED_FAULT;
  }
}

/** Waits until the watchdog of a killed process has finished or undone its checkout update. */
export async function waitForRecovery(sandbox: Sandbox): Promise<void> {
  await waitUntil('the watchdog to recover the checkout', () => !sandbox.exists('.git/batuta-update'), 15_000);
}

/** Returns the permissions and content of each file, and the target of each link, by path. `.git` is omitted. */
export function readFiles(directory: string, prefix = ''): Record<string, string> {
  const files: Record<string, string> = {};
  for (const entry of fs.readdirSync(directory, { withFileTypes: true })) {
    if (entry.name === '.git') continue;
    const [absolutePath, key] = [path.join(directory, entry.name), prefix + entry.name];
    if (entry.isDirectory()) Object.assign(files, readFiles(absolutePath, `${key}/`));
    else if (entry.isSymbolicLink()) files[key] = `link ${fs.readlinkSync(absolutePath)}`;
    else
      files[key] = `${(fs.statSync(absolutePath).mode & 0o777).toString(8)} ${fs.readFileSync(absolutePath, 'utf8')}`;
  }
  return files;
}

/** Returns the user's files and git state, which neither a stage nor a rejected operation may change. */
export function readUserState(sandbox: Sandbox) {
  const refs = sandbox.runGit('for-each-ref', '--format=%(refname) %(objectname)').split('\n');
  const gitEntries = fs.readdirSync(sandbox.resolvePath('.git'));
  return {
    files: readFiles(sandbox.root),
    index: sandbox.runGit('ls-files', '--stage', '-v'),
    head: sandbox.read('.git/HEAD'),
    refs: refs.filter((ref) => !/^refs\/(heads\/)?batuta\//.test(ref)),
    stash: sandbox.exists('.git/logs/refs/stash') ? sandbox.read('.git/logs/refs/stash') : '',
    config: sandbox.read('.git/config'),
    home: readFiles(sandbox.env.HOME),
    hooks: Object.entries(readFiles(sandbox.resolvePath('.git/hooks'))).filter(([name]) => !name.endsWith('.sample')),
    lockFiles: [...gitEntries, ...fs.readdirSync(sandbox.resolvePath('.git/refs/heads'))].filter((name) =>
      name.endsWith('.lock'),
    ),
  };
}

export function writeHook(sandbox: Sandbox, name: string, script: string): void {
  fs.writeFileSync(sandbox.resolvePath(`.git/hooks/${name}`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
}
