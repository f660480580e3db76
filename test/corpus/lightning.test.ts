import assert from 'node:assert/strict';
import fs from 'node:fs';
import { listEpisodes } from '../../src/core/learning/episodes';
import { toOtelSpans } from '../../src/core/trace/otel';
import { toOtlp } from '../../src/core/trace/otlp';
import { connectLightning } from '../../src/system/exporters/lightning';
import { createLightningGateway, createLightningStore, startMockServer } from '../support/collectors';
import { resolveCorpusPath } from '../support/corpus';
import { compileStages } from '../support/in-memory';
import { runWithVirtualClock } from '../support/virtual-run';

const readRecording = (file) => fs.readFileSync(resolveCorpusPath(`recordings/${file}`), 'utf8');
const readExchanges = (release) =>
  readRecording(`agent-lightning/${release}-http.jsonl`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const trace = runWithVirtualClock(compileStages([{ task: 'work' }]), {}, () => ({ ms: 5 }));
const getRoute = ({ method, path }) => `${method} ${path.replace(/\/(r1|run-\d+|ro-\w+|at-\w+)/g, '/ID')}`;
const listBodyKeys = (body) => Object.keys([body].flat()[0] ?? {}).sort();

describe("Agent Lightning's recorded servers", () => {
  for (const release of ['v0.3', 'v1.0'])
    it(`${release} is sent only requests like those that it accepted, and its answers are understood`, async () => {
      const exchanges = readExchanges(release);
      const findAcceptedExchanges = (request) =>
        exchanges.filter(
          (exchange) => getRoute(exchange) === getRoute(request) && (exchange.status < 300 || !exchange.body),
        );
      const server = await startMockServer(
        (method, path) =>
          findAcceptedExchanges({ method, path }).map(({ status, response }) => [status, response])[0] as never,
      );
      const [episode] = listEpisodes(trace, { targets: [] });
      const send = await connectLightning(`http://127.0.0.1:${server.port}`);
      await send({ ...episode, spans: [...toOtelSpans(trace).spans.values()] }, undefined, () => undefined).finally(
        server.close,
      );
      assert.ok(server.requests.length >= 8);
      for (const request of server.requests)
        assert.deepEqual(
          listBodyKeys(request.body),
          listBodyKeys(findAcceptedExchanges(request)[0].body),
          getRoute(request),
        );
      assert.match(
        JSON.stringify(server.requests),
        release === 'v0.3' ? /agentlightning.reward.0.value":0.75/ : /"reward","data":{"value":0.75/,
      );
    });

  it("answer as the tests' stand-ins do", () => {
    const replayExchanges = (release, { handler }, pathPattern) =>
      readExchanges(release)
        .filter(({ path }) => pathPattern.test(path))
        .map(({ method, path, body, status }) => {
          const normalizeRolloutIds = (text) => text?.replace(/ro-\w+/g, 'ro-0');
          const headers = status === 401 ? {} : { authorization: 'Bearer test-key-1' };
          return assert.equal(
            handler(
              method,
              normalizeRolloutIds(path),
              body && JSON.parse(normalizeRolloutIds(JSON.stringify(body))),
              headers,
            )?.[0] ?? 404,
            status,
            path,
          );
        }).length;
    assert.equal(replayExchanges('v0.3', createLightningStore(), /health|agl\/(rollouts|spans)/), 8);
    assert.equal(replayExchanges('v1.0', createLightningGateway(), /health|^\/api\/rollouts(\/r1|$)/), 14);
  });
});

describe("the official OTLP serializer's output", () => {
  it('has the fields and the types that ours has', () => {
    const getTypeStructure = (value) =>
      Array.isArray(value)
        ? [getTypeStructure(value[0])]
        : typeof value === 'object'
          ? Object.fromEntries(Object.entries(value).map(([key, child]) => [key, getTypeStructure(child)]))
          : typeof value;
    const officialExport = JSON.parse(readRecording('otlp-trace.json'));
    delete officialExport.resourceSpans[0].scopeSpans[0].spans[0].flags;
    const actualExport = JSON.parse(JSON.stringify(toOtlp(trace)));
    assert.deepEqual(getTypeStructure(actualExport), getTypeStructure(officialExport));
    for (const { traceId, spanId } of actualExport.resourceSpans[0].scopeSpans[0].spans)
      assert.match(`${traceId} ${spanId}`, /^[\da-f]{32} [\da-f]{16}$/);
  });
});
