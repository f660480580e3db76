import { createReadStream, readdirSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { OperationError } from '../../core/base/errors/operation-error';
import { computeSum } from '../../core/base/lists';
import type { SecretMasker } from '../../core/base/secrets';
import { SessionTracer } from '../../core/trace/sessions/session';
import type { Trace } from '../../core/trace/trace';
import { parseJsonLine } from '../fs/json-lines';
import { readOrDefault } from '../fs/text';

const MAX_TRANSCRIPT_MIB = 256;
/** A file with no recognized record in this many lines is not a transcript. */
const MAX_UNRECOGNIZED_LINE_COUNT = 1000;

/**
 * Converts the transcript at `path` to a trace. It is streamed, so that a large file neither exhausts memory nor blocks
 * the editor.
 */
export async function readTranscript(path: string, masker: SecretMasker): Promise<Trace> {
  const stats = readOrDefault(() => statSync(path), undefined);
  if (!stats?.isFile()) throw new OperationError(stats ? 'path-not-file' : 'path-not-found', { path });
  const id = basename(path, '.jsonl');
  const files = [path, ...listSubagentTranscripts(join(dirname(path), id, 'subagents'))];
  if (computeSum(files.map((file) => statSync(file).size)) > MAX_TRANSCRIPT_MIB * 2 ** 20)
    throw new OperationError('transcript-too-large', { path, limit: MAX_TRANSCRIPT_MIB });

  const tracer = new SessionTracer(masker);
  for (const file of files) await streamFileToTracer(tracer, file);
  const trace = tracer.buildTrace(id);
  if (trace) return trace;
  throw new OperationError(tracer.isFormatDetected ? 'transcript-empty' : 'transcript-format-unknown', { path });
}

/** Claude Code stores one file per subagent, in a directory named after the session. */
function listSubagentTranscripts(directory: string): string[] {
  const names = readOrDefault(() => readdirSync(directory), []);
  return names.filter((name) => name.endsWith('.jsonl')).map((name) => join(directory, name));
}

async function streamFileToTracer(tracer: SessionTracer, file: string): Promise<void> {
  const input = createReadStream(file, { highWaterMark: 2 ** 20 });
  let lineCount = 0;
  try {
    for await (const line of createInterface({ input, crlfDelay: Infinity })) {
      const text = line.trim();
      if (text) tracer.read(parseJsonLine(text));
      if (++lineCount > MAX_UNRECOGNIZED_LINE_COUNT && !tracer.isFormatDetected) return;
    }
  } finally {
    input.destroy();
  }
}
