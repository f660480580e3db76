import { existsSync } from 'node:fs';
import type { Project } from '../../core/project/project';
import { type StageContents, formatDisplayValues } from '../../core/trace/display';
import type { Trace, TracedStage } from '../../core/trace/trace';
import { type ListedTranscript, listTranscripts } from '../../system/storage/transcript-list';
import { readTranscript } from '../../system/storage/transcript-reader';
import { createMasker } from '../project/secrets';
import { openTrace, type TracedRun } from '../runs/traced-run';

/** A run by its id, or an agent's transcript by its path. */
export type TraceSource = { run: string } | { transcript: string };

/** A run or a transcript that is open for viewing or export. */
export interface OpenedTrace {
  project: Project;
  /** The run. Absent for a transcript. */
  traced?: TracedRun;
  /** Returns the current trace, with secrets masked. */
  trace(): Trace;
}

export async function openTraceSource(project: Project, source: TraceSource): Promise<OpenedTrace> {
  if ('run' in source) {
    const traced = openTrace(project.root, source.run);
    return { project, traced, trace: () => traced.getTrace() };
  }
  const trace = await readTranscript(source.transcript, createMasker(project.root));
  return { project, trace: () => trace };
}

export function listProjectTranscripts({ root }: Project): Promise<ListedTranscript[]> {
  return listTranscripts(root, createMasker(root));
}

export function readStageContents({ traced }: OpenedTrace, { key, inputs, outputs }: TracedStage): StageContents {
  // Most stages of a large run have no log, and an existence check is much cheaper than a failed open.
  const log = traced && existsSync(traced.run.directory.getLogPath(key)) ? traced.run.readLogTail(key) : undefined;
  return { inputs: formatDisplayValues(inputs), outputs: formatDisplayValues(outputs), log };
}
