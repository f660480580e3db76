import { OperationError } from '../../core/base/errors/operation-error';
import type { Episode } from '../../core/learning/episodes';
import { type OtelAttributes, computeHexId, type OtelSpan } from '../../core/trace/otel';
import type { ExportCheckpoint } from '../storage/outbox';
import { JsonHttpClient } from './http-client';

export interface Rollout extends Omit<Episode, 'spans'> {
  spans: OtelSpan[];
}

/** Sends the parts of `rollout` that the server lacks. `checkpoint` is the last one saved by an interrupted attempt. */
export type RolloutSender = (
  rollout: Rollout,
  checkpoint: ExportCheckpoint | undefined,
  saveCheckpoint: (rollout?: string) => void,
) => Promise<void>;

/**
 * Detects the Agent Lightning version at `url`. v0.3 and v1.0 have unrelated APIs, and each returns 404 for the other's
 * health check.
 */
export async function connectLightning(url: string): Promise<RolloutSender> {
  const key = process.env.AGL_KEY;
  const server = new JsonHttpClient(url, key ? { authorization: `Bearer ${key}` } : {});
  if (await server.find('/v1/agl/health')) return (...args) => sendToStore(server, ...args);
  if (await server.find('/healthz')) return (rollout) => sendToGateway(server, rollout);
  throw new OperationError('lightning-server-unsupported', { url: server.url });
}

const toRolloutInput = ({ id, target, input }: Rollout): object => ({ data_id: id, target, ...input });

/** Sends `rollout` to a v1.0 server, which accepts a client-assigned id and creates each id at most once. */
async function sendToGateway(server: JsonHttpClient, rollout: Rollout): Promise<void> {
  const { id, spans, transitions, reward, metrics, succeeded } = rollout;
  const path = `/api/rollouts/${id}`;
  const [createdRollout] = await server.send<{ status: { state: string } }[]>('POST', '/api/rollouts', [
    { rollout_id: id, input: toRolloutInput(rollout), is_train: true, metadata: { source: 'batuta' } },
  ]);
  const state = createdRollout?.status.state;
  if (state === 'succeeded' || state === 'failed') return;
  if (state === 'queuing') await server.send('PATCH', path, { status: { state: 'running', last_attempt_id: '0' } });
  const events = [
    ...spans.map((data) => ({ event_type: 'span', data })),
    ...transitions.map((data) => ({ event_type: 'transition', data })),
    ...(reward === null ? [] : [{ event_type: 'reward', data: { value: reward, source: 'batuta', metrics } }]),
  ];
  const sentEvents = state === 'queuing' ? [] : ((await server.find<unknown[]>(`${path}/events`)) ?? []);
  for (const event of events.slice(sentEvents.length)) await server.send('POST', `${path}/attempt/0/events`, event);
  await server.send('PATCH', path, { status: { state: succeeded ? 'succeeded' : 'failed' } });
}

interface StoredRollout {
  rollout_id: string;
  input?: { data_id?: string };
  attempt: { attempt_id: string };
}

/**
 * Sends `rollout` to a v0.3 server, which assigns ids itself. If the response with the id was lost, the rollout is
 * found by `data_id`.
 */
async function sendToStore(
  server: JsonHttpClient,
  ...[rollout, checkpoint, saveCheckpoint]: Parameters<RolloutSender>
): Promise<void> {
  const listItems = async <T>(path: string): Promise<T[]> => (await server.find<{ items: T[] }>(path))?.items ?? [];
  const findRolloutId = async (): Promise<string | undefined> =>
    (await listItems<StoredRollout>('/v1/agl/rollouts')).find(({ input }) => input?.data_id === rollout.id)?.rollout_id;
  const previousRolloutId = checkpoint && (checkpoint.rollout ?? (await findRolloutId()));
  const existingRollout =
    previousRolloutId === undefined
      ? undefined
      : await server.find<StoredRollout | null>(`/v1/agl/rollouts/${previousRolloutId}`);
  if (!existingRollout) saveCheckpoint();
  const { rollout_id, attempt } =
    existingRollout ??
    (await server.send<StoredRollout>('POST', '/v1/agl/rollouts', { input: toRolloutInput(rollout), mode: 'train' }));
  saveCheckpoint(rollout_id);
  const ids = { rollout_id, attempt_id: attempt.attempt_id };
  const sentSpanIds = new Set(
    (existingRollout ? await listItems<{ span_id: string }>(`/v1/agl/spans?rollout_id=${rollout_id}`) : []).map(
      ({ span_id }) => span_id,
    ),
  );
  for (const span of [...rollout.spans, ...createAnnotationSpans(rollout)].filter(
    ({ spanId }) => !sentSpanIds.has(spanId),
  )) {
    const { sequence_id } = await server.send<{ sequence_id: number }>('POST', '/v1/agl/spans/next', ids);
    await server.send('POST', '/v1/agl/spans', { ...ids, sequence_id, ...toStoredSpan(span) });
  }
  await server.send('POST', `/v1/agl/rollouts/${rollout_id}/attempts/${ids.attempt_id}`, {
    status: rollout.succeeded ? 'succeeded' : 'failed',
  });
}

/** Encodes the transitions and the reward as spans, because v0.3 stores only spans. */
function createAnnotationSpans({ id, spans: [rootSpan], transitions, reward, metrics }: Rollout): OtelSpan[] {
  const scores = Object.entries(metrics).flatMap(([name, metric]) =>
    metric === 'unknown' ? [] : { name, value: metric.score },
  );
  const rewards = [{ name: 'primary', value: reward ?? 0 }, ...scores].flatMap(
    ({ name, value }, i): [string, string | number][] => [
      [`agentlightning.reward.${i}.name`, name],
      [`agentlightning.reward.${i}.value`, value],
    ],
  );
  const annotations: [string, OtelAttributes][] = transitions.map((transition) => [
    'batuta.transition',
    { 'batuta.transition': JSON.stringify(transition) },
  ]);
  if (reward !== null) annotations.push(['agentlightning.annotation', Object.fromEntries(rewards)]);
  return annotations.flatMap(([name, attributes], i) =>
    rootSpan
      ? {
          ...rootSpan,
          spanId: computeHexId(`${id} note ${i}`, 16),
          parentId: rootSpan.spanId,
          start: rootSpan.end,
          name,
          attributes,
        }
      : [],
  );
}

function toStoredSpan({ traceId, spanId, parentId, name, start, end, attributes }: OtelSpan): object {
  return {
    ...{ trace_id: traceId, span_id: spanId, parent_id: parentId ?? null, name, attributes },
    status: { status_code: attributes['error.type'] ? 'ERROR' : 'OK' },
    ...{ start_time: start / 1000, end_time: end / 1000, events: [], links: [], context: null, parent: null },
    resource: { attributes: { 'service.name': 'batuta' }, schema_url: '' },
  };
}
