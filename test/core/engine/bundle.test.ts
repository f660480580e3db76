import assert from 'node:assert/strict';
import { createContext, runInContext } from 'node:vm';
import { build } from 'esbuild';
import { serializePlan } from '../../../src/core/plan/serialize';
import { createCommandStage, compileStages, MAIN_WORKFLOW_PATH, EngineHarness } from '../../support/in-memory';
import { REPOSITORY_ROOT } from '../../support/sandbox';

/**
 * The source of the bundle's entry point. Its `executePlan` runs a plan on ports that need no host API, and takes and
 * returns JSON text.
 */
const ENTRY_POINT = `
  import { evaluateSet } from './src/core/engine/job';
  import { RunExecutor } from './src/core/engine/run-executor';
  import { RunView } from './src/core/journal/view';

  export async function executePlan(inputJson) {
    const { header, plan, outline } = JSON.parse(inputJson);
    const entries = [];
    const doNothing = () => {};
    const ports = {
      journal: {
        append: (entry) => (entries.push(entry), entry),
        sync: async () => {},
        findStorageError: doNothing,
        watchStorage: doNothing,
        close: doNothing,
      },
      jobExecutor: {
        executeJob: async ({ work: { action }, inputs }) =>
          action.kind === 'set' ? evaluateSet(action, inputs) : { status: 'succeeded', outputs: {} },
        close: doNothing,
      },
      clock: { getTime: () => 0, getMonotonicTime: () => 0, setTimer: () => doNothing, yieldToEventLoop: async () => {} },
      requestInbox: { subscribe: doNothing, close: doNothing },
    };
    const report = await new RunExecutor(ports, {
      runId: header.id,
      plan,
      runOptions: { inputs: {}, parallel: 4 },
      view: new RunView(header),
      initialEvents: [{ type: 'session', outline, inputs: {} }],
      permissionTimeoutMs: 0,
    }).done;
    return JSON.stringify({ report, entries });
  }`;

const listFingerprints = (entries) =>
  Object.fromEntries(
    entries.filter(({ fingerprint }) => fingerprint).map(({ key, fingerprint }) => [key, fingerprint]),
  );

describe("the engine's platform-neutral bundle", () => {
  let bundle;
  before(async () => {
    bundle = await build({
      stdin: { contents: ENTRY_POINT, resolveDir: REPOSITORY_ROOT },
      absWorkingDir: REPOSITORY_ROOT,
      bundle: true,
      platform: 'neutral',
      mainFields: ['module', 'main'],
      format: 'iife',
      globalName: 'engine',
      metafile: true,
      write: false,
    });
  });

  it('includes no source outside the engine, the journal, the plan and the base utilities', () => {
    const allowedPath = /^src\/core\/((engine|journal|plan|base|errors|text|markdown)\/|lists\.ts$)/;
    const sourcePaths = Object.keys(bundle.metafile.inputs).filter((path) => path.startsWith('src/'));
    assert.ok(sourcePaths.includes('src/core/engine/step.ts'));
    assert.deepEqual(
      sourcePaths.filter((path) => !allowedPath.test(path)),
      [],
    );
  });

  it('runs a plan in a bare context, with the same fingerprints', async () => {
    const workflow = compileStages([
      { set: { count: 0, items: ['x', 'é'] } },
      { type: 'loop', until: 'count >= 3', stages: [{ set: { count: 'count + 1' } }] },
      createCommandStage('print', { for_each: 'items', as: 'item', inputs: ['item', 'count'] }),
    ]);
    const header = {
      type: 'run',
      version: 1,
      id: 'run',
      workflow: 'main',
      file: MAIN_WORKFLOW_PATH,
      project: '',
      inputs: {},
      at: 0,
    };
    // The hash and CEL libraries need these two web standards, which are not part of ECMAScript.
    const context = createContext({ TextEncoder, TextDecoder });
    runInContext(bundle.outputFiles[0].text, context);
    const inputJson = JSON.stringify({ header, plan: serializePlan(workflow.plan), outline: workflow.outline });
    const { report, entries } = JSON.parse(await context.engine.executePlan(inputJson));
    assert.equal(report.status, 'succeeded');
    assert.equal(report.outputs.count, 3);
    assert.equal(Object.keys(listFingerprints(entries)).length, 6);
    assert.deepEqual(listFingerprints(entries), listFingerprints(new EngineHarness(workflow).finish().journalEvents));
  });
});
