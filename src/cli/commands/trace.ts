import { type Command, Option } from '@commander-js/extra-typings';
import { existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { TRACE_FORMATS, type TraceFormatName } from '../../app/traces/formats';
import { openTraceSource } from '../../app/traces/source';
import { OperationError } from '../../core/base/errors/operation-error';
import type { Project } from '../../core/project/project';
import { setExitCode, openCurrentProject } from '../common/options';
import { EXIT_CODES, stripControlCharacters, printToStderr } from '../common/terminal';

async function runTraceCommand(
  project: Project,
  target: string,
  { format, output }: { format: TraceFormatName; output?: string },
): Promise<number> {
  // A run id never contains a dot or a slash.
  const isFile = /[./\\]/.test(target) || existsSync(target);
  if (output !== undefined && existsSync(output) && existsSync(target) && realpathSync(output) === realpathSync(target))
    throw new OperationError('output-is-transcript', { path: output });
  if (output !== undefined && statSync(output, { throwIfNoEntry: false })?.isDirectory())
    throw new OperationError('output-is-directory', { path: output });
  const traceSource = await openTraceSource(project, isFile ? { transcript: resolve(target) } : { run: target });
  const text = TRACE_FORMATS[format].write(traceSource);
  for (const notice of traceSource.trace().notices) printToStderr(stripControlCharacters(notice));
  if (output === undefined) process.stdout.write(text);
  else {
    mkdirSync(dirname(resolve(output)), { recursive: true });
    writeFileSync(output, text);
  }
  return EXIT_CODES.done;
}

export function addTraceCommand(program: Command): void {
  program
    .command('trace')
    .description("export a run's trace, or that of a Claude Code or Codex transcript")
    .argument('<run or file>')
    .addOption(
      new Option('--format <format>', 'what to write')
        .choices(Object.keys(TRACE_FORMATS) as TraceFormatName[])
        .default('html' as const),
    )
    .option('--output <file>', 'write to this file, and not to stdout')
    .action((target, flags) => setExitCode(runTraceCommand(openCurrentProject(), target, flags)));
}
