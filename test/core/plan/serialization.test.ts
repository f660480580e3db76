import assert from 'node:assert/strict';
import { hash } from 'node:crypto';
import * as fc from 'fast-check';
import { createBuiltInWorkflow } from '../../../src/core/board/card-workflow';
import { REQUIRED_REVIEW_PROMPT, SPLIT_WORK_PROMPT } from '../../../src/core/agent/builtin-prompts';
import { linkPlan, serializePlan } from '../../../src/core/plan/serialize';
import { computeDigest } from '../../../src/core/base/digest';
import {
  createCommandStage,
  compileStages,
  MAIN_WORKFLOW_PATH,
  EngineHarness,
  roundTripPlan,
  formatWorkflowYaml,
} from '../../support/in-memory';
import { generateRandomStages } from '../../support/random-plan';

const computeNodeDigest = (text) => hash('sha256', text, 'base64url').slice(0, 22);

/** Asserts that `value` contains only JSON data. A property may be `undefined`. */
function assertPlainData(value, path = 'value') {
  if (value === null || ['string', 'boolean', 'undefined'].includes(typeof value) || Number.isFinite(value)) return;
  assert.ok(Array.isArray(value) || Object.getPrototypeOf(value) === Object.prototype, `${path} is not plain data`);
  for (const [key, item] of Object.entries(value)) assertPlainData(item, `${path}.${key}`);
}

const ORGANIZER_WORKFLOW = [
  [{ id: 'split', type: 'fork', organizer_decision: 'Split it.' }],
  { organizer: 'lead' },
  { '.aios-core/agents/lead.md': 'Lead.' },
] as const;
const compileCardWorkflow = () => compileStages([], {}, { [MAIN_WORKFLOW_PATH]: createBuiltInWorkflow(2) });

describe('serializePlan and linkPlan', () => {
  it('give plain data that links to an equivalent plan, for random plans', () => {
    const property = fc.property(generateRandomStages({ races: true }), (stages) => {
      const { plan } = compileStages(stages);
      const serializedPlan = serializePlan(plan);
      assertPlainData(serializedPlan);
      const linkedPlan = roundTripPlan(plan);
      assert.equal(JSON.stringify(serializePlan(linkedPlan)), JSON.stringify(serializedPlan));
      assert.deepEqual(
        linkedPlan.body.map(({ ancestors }) => ancestors),
        plan.body.map(({ ancestors }) => ancestors),
      );
    });
    fc.assert(property, { seed: 7, numRuns: 50 });
  });

  it('give plain data for an organizer and for required reviews', () => {
    assertPlainData(serializePlan(compileStages(...ORGANIZER_WORKFLOW).plan));
    assertPlainData(serializePlan(compileCardWorkflow().plan));
  });

  it('store a workflow once, however many stages call it', () => {
    const calls = ['first', 'second'].map((id) => ({ id, workflow: 'inner' }));
    const { plan } = compileStages(
      calls,
      {},
      { '.aios-core/workflows/inner.yaml': formatWorkflowYaml([createCommandStage('a')]) },
    );
    assert.deepEqual(
      serializePlan(plan).workflows.map(({ id }) => id),
      ['main', 'inner'],
    );
    const [first, second] = roundTripPlan(plan).body;
    assert.equal(first.plan, second.plan);
  });

  it('keep every digit of a default', () => {
    const text =
      'workflow:\n  inputs: { id: { type: number, default: 12345678901234567891 } }\n  stages: [{ run: a, inputs: [id] }]';
    const { plan } = compileStages([], {}, { [MAIN_WORKFLOW_PATH]: text });
    assert.equal(String(roundTripPlan(plan).inputs[0].default), '12345678901234567891');
  });

  it('reject a reference to a missing stage', () => {
    const serializedPlan = serializePlan(compileStages([createCommandStage('a')]).plan);
    assert.throws(() => linkPlan({ ...serializedPlan, stages: [] }), {
      name: 'RangeError',
      message: /stage at index 0/,
    });
  });
});

describe('a job', () => {
  it("holds plain data, with only its stage's id, kind and input names", () => {
    const stages = [{ set: { count: '1 + 1' } }, createCommandStage('a', { inputs: ['count', 'codebase'] })];
    const job = new EngineHarness(compileStages(stages)).running.get('a');
    assertPlainData(job);
    assert.deepEqual(job.stage, { id: 'a', kind: 'work', inputNames: ['count', 'codebase'] });
  });
});

describe("a fingerprint's stored input", () => {
  function assertFingerprintInput({ fingerprint, inputs, outputs }, expectedAction, upstreamKey = '0 ') {
    const definition = [expectedAction, [], outputs.map(({ name, type, description }) => [name, type, description])];
    const sortedInputs = Object.entries(inputs).sort(([left], [right]) => (left < right ? -1 : 1));
    assert.equal(
      fingerprint,
      computeNodeDigest(JSON.stringify(definition) + JSON.stringify(sortedInputs) + upstreamKey),
    );
  }

  it('is fixed for a command', () => {
    assertFingerprintInput(new EngineHarness(compileStages([createCommandStage('a')])).running.get('a'), {
      kind: 'command',
      command: 'a',
    });
  });

  it('is fixed for an agent stage', () => {
    const run = new EngineHarness(compileStages([{ id: 'a', model: 'small', agent: 'dev', task: 'work' }]));
    const action = {
      kind: 'agent',
      agent: 'dev',
      task: 'work',
      access: 'write',
      instructions: 'Work.',
      model: 'small',
    };
    assertFingerprintInput(run.running.get('a'), action);
  });

  it('is fixed for an organizer and its workers', () => {
    const run = new EngineHarness(compileStages(...ORGANIZER_WORKFLOW));
    const instructions = `${SPLIT_WORK_PROMPT}\n\nSplit it.`;
    const organizerAction = { kind: 'agent', agent: 'lead', persona: 'Lead.', instructions, access: 'read' };
    assertFingerprintInput(run.running.get('split'), organizerAction);
    const [workerJob] = run.completeJob('split', { workers: [{ task: 'work', agent: 'lead' }] }).running.values();
    const workerAction = {
      kind: 'agent',
      agent: 'lead',
      task: 'work',
      access: 'write',
      persona: 'Lead.',
      instructions: 'Work.',
    };
    assertFingerprintInput(workerJob, workerAction);
  });

  it('is fixed for a required review', () => {
    const inputs = { card: 'Card.', changes: 'Diff.', consults: [{ agent: 'security' }] };
    const [job] = new EngineHarness(compileStages([{ card: 'consults' }]), { inputs }).running.values();
    assertFingerprintInput(job, {
      kind: 'agent',
      instructions: REQUIRED_REVIEW_PROMPT,
      access: 'read',
      agent: 'security',
    });
  });

  it("is hashed as Node's SHA-256 hashes it, lone surrogates included", () => {
    const text = fc.array(fc.nat(0xffff), { maxLength: 200 }).map((codeUnits) => String.fromCharCode(...codeUnits));
    fc.assert(
      fc.property(text, (value) => computeDigest(value) === computeNodeDigest(value)),
      { seed: 7, numRuns: 500 },
    );
  });
});
