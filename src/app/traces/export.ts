import { hasErrorCode, OperationError } from '../../core/base/errors/operation-error';
import type { DurationEstimates } from '../../core/journal/entry';
import { listEpisodes } from '../../core/learning/episodes';
import { readLightningConfig } from '../../core/learning/lightning';
import type { Project } from '../../core/project/project';
import { CONFIG_FILE } from '../../core/project/config';
import { createMessageAttributes, toOtelSpans } from '../../core/trace/otel';
import { toOtlp } from '../../core/trace/otlp';
import type { Trace } from '../../core/trace/trace';
import { Tracer } from '../../core/trace/tracer';
import { RunStore } from '../../system/storage/run-store';
import { recordExportConsent, isExportAllowed } from '../../system/exporters/consent';
import { connectLightning, type Rollout } from '../../system/exporters/lightning';
import { Outbox, type OutboxItem } from '../../system/storage/outbox';
import { JsonHttpClient } from '../../system/exporters/http-client';
import type { ConfirmationPrompter } from '../project/user-prompts';
import { type TraceDestination, listTraceDestinations, listTraceExportWarnings } from '../project/trace-outbox';
import { assertValidConfig } from '../project/open';
import { StoredRun } from '../runs/stored-run';
import type { RunDirectory } from '../../system/storage/run-directory';
import type { SecretMasker } from '../../core/base/secrets';
import { createMasker } from '../project/secrets';

export interface TraceExportResult {
  url: string;
  /** The number of runs that were sent. */
  sentCount: number;
  /** The number of runs that remain queued. */
  queuedCount: number;
  errorMessage?: string;
}

/** A run's state at one of its `ended` entries. `from` is its span count at the previous one. */
interface RunSnapshot {
  run: StoredRun;
  trace: Trace;
  from: number;
  expected?: DurationEstimates;
}

const EXPORTED_DATA_DESCRIPTIONS = {
  lightning: 'Prompts, inputs, outputs, tool calls, timings and rewards of this project’s runs, with secrets masked.',
  otlp: 'The names, timings and token counts of this project’s runs.',
};

/** Sends the queued traces to each destination. Without a `prompter`, skips any host that has no recorded consent. */
export async function sendTraces(project: Project, prompter?: ConfirmationPrompter): Promise<TraceExportResult[]> {
  assertValidConfig(project);
  const destinations = listTraceDestinations(project);
  if (destinations.length === 0) {
    throw new OperationError(
      'trace-destination-missing',
      { configFile: CONFIG_FILE },
      { findings: listTraceExportWarnings(project) },
    );
  }
  for (const { service, url } of destinations.filter(
    (destination) => !isExportAllowed(project.root, destination.url),
  )) {
    const details = [EXPORTED_DATA_DESCRIPTIONS[service], 'You are asked once for this project and host.'];
    if (await prompter?.confirm(`Send traces to ${new URL(url).origin}?`, details))
      recordExportConsent(project.root, url);
  }
  const outbox = new Outbox(project.root);
  // Every run that ends starts a sender, and concurrent senders would send an item twice.
  return outbox.withLock(() =>
    Promise.all(destinations.map((destination) => exportToDestination(project, outbox, destination))),
  );
}

async function exportToDestination(
  project: Project,
  outbox: Outbox,
  { service, url }: TraceDestination,
): Promise<TraceExportResult> {
  const items = outbox.listItems(service);
  const result: TraceExportResult = { url, sentCount: 0, queuedCount: items.length };
  if (!isExportAllowed(project.root, url))
    return { ...result, errorMessage: 'You have not agreed to this host. Do so at a terminal, or in the editor.' };
  const directoriesByRunId = new Map(
    new RunStore(project.root).listRunDirectories().map((runDirectory) => [runDirectory.id, runDirectory]),
  );
  for (const item of items) {
    try {
      const runDirectory = directoriesByRunId.get(item.runId);
      const snapshot = runDirectory && loadRunSnapshot(runDirectory, item, createMasker(project.root));
      if (snapshot && service === 'lightning') await sendLightning(project, url, item, snapshot);
      else if (snapshot) result.errorMessage = (await sendOtlp(url, snapshot)) ?? result.errorMessage;
      item.remove();
      result.queuedCount--;
      if (snapshot) result.sentCount++;
    } catch (error) {
      result.errorMessage = (error as Error).message;
      // Stop on a connection failure only, so that a run that the server rejects does not block the others.
      if (hasErrorCode(error, 'http-request-failed')) break;
    }
  }
  return result;
}

/**
 * Replays the journal up to the `ended` entry at `endedAt`. A resumed run has several, and each is exported separately.
 */
function loadRunSnapshot(
  runDirectory: RunDirectory,
  { endedAt }: OutboxItem,
  masker: SecretMasker,
): RunSnapshot | undefined {
  let tracer: Tracer | undefined;
  let matchingSnapshot: Omit<RunSnapshot, 'run'> | undefined;
  let [from, expected] = [0, undefined as DurationEstimates | undefined];
  const run = new StoredRun(runDirectory, (entry) => {
    if (entry.type === 'run') tracer = new Tracer(entry, masker);
    if (matchingSnapshot || !tracer) return;
    tracer.apply(entry);
    if (entry.type === 'session') ({ expected } = entry);
    if (entry.type !== 'ended') return;
    const trace = tracer.buildTrace(entry.status, entry.at);
    if (entry.at === endedAt) matchingSnapshot = { trace, from, expected };
    from = trace.spans.length;
  });
  return matchingSnapshot && { ...matchingSnapshot, run };
}

interface OtlpResponse {
  partialSuccess?: { rejectedSpans?: string | number; errorMessage?: string };
}

/** Returns an error message if the collector rejected some of the spans. OTLP forbids retrying those. */
async function sendOtlp(url: string, { trace, from }: RunSnapshot): Promise<string | undefined> {
  const headerMatches = (process.env.OTEL_EXPORTER_OTLP_HEADERS ?? '').matchAll(/([^\s,=]+)\s*=([^,]*)/g);
  const headers = Object.fromEntries(
    [...headerMatches].map(([, name = '', value = '']) => [name, decodeURIComponent(value.trim())]),
  );
  const { partialSuccess } = await new JsonHttpClient(
    url.replace(/(\/v1\/traces)?\/?$/, ''),
    headers,
  ).send<OtlpResponse>('POST', '/v1/traces', toOtlp(trace, from));
  const { rejectedSpans = 0, errorMessage = '' } = partialSuccess ?? {};
  return Number(rejectedSpans) > 0
    ? `The server rejected ${rejectedSpans} spans of the run ${trace.id}. ${errorMessage}`
    : undefined;
}

/**
 * Sends each episode, which is a unit of work with one reward, as an Agent Lightning rollout. Checkpoints let a retry
 * skip the episodes that were already sent.
 */
async function sendLightning(project: Project, url: string, item: OutboxItem, snapshot: RunSnapshot): Promise<void> {
  const send = await connectLightning(url);
  const checkpoints = item.readCheckpoints(url);
  for (const rollout of createRollouts(project, snapshot)) {
    const episodeId = rollout.id;
    if (checkpoints.get(episodeId)?.done) continue;
    await send(rollout, checkpoints.get(episodeId), (id) =>
      item.saveCheckpoint({ url, episode: episodeId, rollout: id }),
    );
    item.saveCheckpoint({ url, episode: episodeId, done: true });
  }
}

/** Converts the run's episodes to rollouts. An agent stage's prompt and result are attached to its last agent span. */
function createRollouts(project: Project, { run, trace, from, expected }: RunSnapshot): Rollout[] {
  const otelTrace = toOtelSpans(trace, from);
  return listEpisodes(trace, { targets: readLightningConfig(project).targets, expected, from }).map((episode) => {
    const { stage: span } = episode;
    const spans = episode.spans.flatMap((episodeSpan) => otelTrace.spans.get(episodeSpan) ?? []);
    const lastAgentSpan = spans.findLast(({ name }) => name.startsWith('invoke_agent'));
    if (!span || !lastAgentSpan || span.stage.variant !== undefined)
      return { ...episode, spans: span ? spans : [otelTrace.root, ...spans] };
    const { key, summary, outputs } = span.stage;
    const messages = createMessageAttributes(
      run.readPrompt(key),
      JSON.stringify({ status: span.status, summary, outputs }),
    );
    return {
      ...episode,
      spans: spans.map((otelSpan) =>
        otelSpan === lastAgentSpan ? { ...otelSpan, attributes: { ...otelSpan.attributes, ...messages } } : otelSpan,
      ),
    };
  });
}

export function formatExportResult({ url, sentCount, queuedCount, errorMessage }: TraceExportResult): string {
  if (sentCount + queuedCount === 0 && !errorMessage) return `${url}: nothing is waiting to be sent.`;
  return `${url}: ${sentCount} sent, ${queuedCount} queued.${errorMessage ? ` ${errorMessage}` : ''}`;
}
