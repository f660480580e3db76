import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

type RequestHandler = (method: string, path: string, body, headers) => [status: number, body: unknown] | undefined;

/**
 * Starts an HTTP server on loopback. If `shouldDropResponse` returns true, a request is handled but gets no response.
 */
export async function startMockServer(handler: RequestHandler, port = 0) {
  const state = {
    requests: [] as { method: string; path: string; body; headers }[],
    shouldDropResponse: (() => false) as (request) => boolean,
  };
  const server = http.createServer(async (request, response) => {
    const { method, url: path, headers } = request;
    const recordedRequest = { method, path, headers, body: method === 'GET' ? undefined : await json(request) };
    state.requests.push(recordedRequest);
    const [status, body] = handler(method, path, recordedRequest.body, headers) ?? [404, { detail: 'Not Found' }];
    if (state.shouldDropResponse(recordedRequest)) request.socket.destroy();
    else response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  await new Promise((resolve) => server.listen(port, '127.0.0.1', resolve));
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  return Object.assign(state, { port: (server.address() as AddressInfo).port, close });
}

/** Mocks the endpoints of Agent Lightning's v0.3 store that Batuta uses. Corpus tests compare it with a recording. */
export function createLightningStore() {
  const rollouts = [];
  const findRollout = (id) => rollouts.find(({ rollout_id }) => rollout_id === id);
  const handleRequest: RequestHandler = (method, path, body) => {
    const [, , , kind, id, , attempt] = path.split(/[/?]/);
    if (!path.startsWith('/v1/agl/')) return undefined;
    if (kind === 'health') return [200, { status: 'ok' }];
    if (kind === 'spans' && method === 'GET') return [200, { items: findRollout(id.split('=')[1]).records }];
    if (kind === 'spans' && id === 'next') return [200, { sequence_id: ++findRollout(body.rollout_id).sequence }];
    if (kind === 'spans') return (findRollout(body.rollout_id).records.push(body), [201, body]);
    if (kind !== 'rollouts') return undefined;
    if (method === 'GET') return id ? findRollout(id) && [200, findRollout(id)] : [200, { items: rollouts }];
    if (attempt) return [200, Object.assign(findRollout(id), { state: body.status }).attempt];
    rollouts.push({
      ...body,
      rollout_id: `ro-${rollouts.length}`,
      attempt: { attempt_id: 'at-0' },
      records: [],
      sequence: 0,
    });
    return [201, rollouts.at(-1)];
  };
  const listRewards = ({ records }) =>
    records
      .filter(({ name }) => name === 'agentlightning.annotation')
      .map(({ attributes }) => attributes['agentlightning.reward.0.value']);
  return { handler: handleRequest, rollouts, listRewards };
}

/** Mocks the endpoints of Agent Lightning's v1.0 gateway that Batuta uses. */
export function createLightningGateway(apiKey = 'test-key-1') {
  const rollouts = [];
  const toRolloutJson = ({ rollout_id, state }) => ({ rollout_id, status: { state } });
  const handleRequest: RequestHandler = (method, path, body, headers) => {
    if (path === '/healthz') return [200, { status: 'ok' }];
    if (!path.startsWith('/api/rollouts')) return undefined;
    if (headers.authorization !== `Bearer ${apiKey}`) return [401, { detail: 'Invalid or missing API key' }];
    const id = path.split('/')[3] ?? body[0]?.rollout_id;
    if (id === undefined) return [422, {}];
    if (!rollouts.some(({ rollout_id }) => rollout_id === id) && path === '/api/rollouts')
      rollouts.push({ ...body[0], state: 'queuing', records: [] });
    const rollout = rollouts.find(({ rollout_id }) => rollout_id === id);
    if (!rollout) return undefined;
    if (path === '/api/rollouts') return [201, [toRolloutJson(rollout)]];
    if (method === 'GET') return [200, rollout.records];
    if (method === 'POST') return (rollout.records.push(body), [200, body]);
    if ((rollout.state === 'queuing') !== (body.status.state === 'running')) return [409, {}];
    return [200, toRolloutJson(Object.assign(rollout, { state: body.status.state }))];
  };
  const listRewards = ({ records }) =>
    records.filter(({ event_type }) => event_type === 'reward').map(({ data }) => data.value);
  return { handler: handleRequest, rollouts, listRewards };
}

export const createLightningConfig = (port: number, host = '127.0.0.1') => ({
  '.aios-core/core-config.yaml': [
    'agent_lightning:',
    '  enabled: true',
    `  server_host: ${host}`,
    `  server_port: ${port}`,
    '  optimization:',
    '    - { target: develop, algorithm: RL, metrics: [code_quality_score, test_coverage] }',
    '    - { target: workflow-orchestration, algorithm: APO, metrics: [workflow_success_rate] }',
  ].join('\n'),
});
