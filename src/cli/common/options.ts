import { InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { findProjectRoot, openProject } from '../../app/project/open';
import type { Project } from '../../core/project/project';

export const jsonOption = new Option('--json', 'print the result as JSON');

export const appendOptionValue = (item: string, items: string[] | undefined): string[] => [...(items ?? []), item];

export const openCurrentProject = (): Project => openProject(findProjectRoot(process.cwd()));

export async function setExitCode(code: number | Promise<number>): Promise<void> {
  process.exitCode = await code;
}

export function parseCount(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

/** Returns a signal that aborts on the first SIGINT or SIGTERM. A repeated signal terminates the process. */
export function createInterruptSignal(): AbortSignal {
  const abortController = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => abortController.abort());
  return abortController.signal;
}
