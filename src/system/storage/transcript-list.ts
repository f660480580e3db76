import { readdirSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { SecretMasker } from '../../core/base/secrets';
import { SessionTracer } from '../../core/trace/sessions/session';
import { parseJsonLine } from '../fs/json-lines';
import { isInside } from '../fs/paths';
import { readByteRange } from '../fs/byte-range';
import { readOrDefault } from '../fs/text';

const MAX_TRANSCRIPT_COUNT = 200;
/** Large enough to include the first prompt, which follows the instructions. */
const TITLE_READ_BYTES = 256 * 1024;
/** Codex records its working directory near the start of the first line. */
const CWD_READ_BYTES = 32 * 1024;

export interface ListedTranscript {
  path: string;
  /** The runner and the first prompt. Absent when the start of the file has no prompt. */
  title?: string;
  changedAt: number;
}

/** Lists the transcripts of Claude Code and Codex sessions that ran in `root` or below it, newest first. */
export async function listTranscripts(
  root: string,
  masker: SecretMasker,
  env = process.env,
): Promise<ListedTranscript[]> {
  const claudeProjectsDirectory = join(env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'), 'projects');
  const claudeProjectDirectory = join(claudeProjectsDirectory, root.replace(/[^a-zA-Z0-9]/g, '-'));
  // A Windows drive letter can be in either case.
  const hasProjectPrefix = (directory: string): boolean =>
    directory.toLowerCase().startsWith(claudeProjectDirectory.toLowerCase());
  const claudePaths = listPaths(claudeProjectsDirectory)
    .filter(hasProjectPrefix)
    .flatMap((directory) => listPaths(directory));
  const codexPaths = listPaths(join(env.CODEX_HOME || join(homedir(), '.codex'), 'sessions'), true);
  const candidates = [...claudePaths, ...codexPaths]
    .filter((path) => path.endsWith('.jsonl'))
    .flatMap((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? [{ path, changedAt: stats.mtimeMs }] : [];
    })
    .sort((a, b) => b.changedAt - a.changedAt);

  const transcripts: ListedTranscript[] = [];
  for (const candidate of candidates) {
    await setImmediate();
    // "/a/b-c" and "/a/b/c" map to the same directory name, so the recorded `cwd` takes precedence.
    const directory = readWorkingDirectory(candidate.path);
    if (directory === undefined ? !isInside(claudeProjectDirectory, candidate.path) : !isInside(root, directory))
      continue;
    if (transcripts.push({ ...candidate, title: readTitle(candidate.path, masker) }) === MAX_TRANSCRIPT_COUNT) break;
  }
  return transcripts;
}

function listPaths(directory: string, recursive = false): string[] {
  const names = readOrDefault(() => readdirSync(directory, { recursive, encoding: 'utf8' }), []);
  return names.map((name) => join(directory, name));
}

/** Extracts `cwd` with a pattern, because the first line may be longer than `CWD_READ_BYTES`. */
function readWorkingDirectory(path: string): string | undefined {
  const field = /"cwd": ?"(?:[^"\\]|\\.)*"/.exec(readByteRange(path, 0, CWD_READ_BYTES).toString())?.[0];
  return (parseJsonLine(`{${field ?? ''}}`) as { cwd?: string } | undefined)?.cwd;
}

function readTitle(path: string, masker: SecretMasker): string | undefined {
  const tracer = new SessionTracer(masker);
  for (const line of readByteRange(path, 0, TITLE_READ_BYTES).toString().split('\n')) tracer.read(parseJsonLine(line));
  return tracer.buildTrace('')?.title;
}
