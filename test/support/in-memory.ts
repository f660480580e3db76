import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { Project } from '../../src/core/project/project';
import { ResumeCache } from '../../src/core/engine/resume-cache';
import { evaluateSet } from '../../src/core/engine/job';
import { createRunState } from '../../src/core/engine/state';
import { stepEngine } from '../../src/core/engine/step';
import { summarizeRun } from '../../src/core/journal/summarize';
import { RunView } from '../../src/core/journal/view';
import { compileWorkflow } from '../../src/core/compiler/compile';
import { buildOutline } from '../../src/core/compiler/build-outline';
import { linkPlan, serializePlan } from '../../src/core/plan/serialize';

export const MAIN_WORKFLOW_PATH = '.aios-core/workflows/main.yaml';

export function createInMemoryProject(files: Record<string, string>) {
  return new Project('/project', {
    read: (file) => (file in files ? { value: files[file] } : undefined),
    list(directory, isRecursive) {
      const descendantFiles = Object.keys(files).filter((file) => file.startsWith(`${directory}/`));
      const paths = descendantFiles.map((file) => file.slice(directory.length + 1));
      return isRecursive ? paths : [...new Set(paths.map((path) => path.split('/')[0]))];
    },
  });
}

export function formatWorkflowYaml(stages, extraFields = {}) {
  return stringify({ workflow: { ...extraFields, stages } }, { aliasDuplicateObjects: false });
}

/** Compiles `stages` and asserts that there are no errors. The project has a task named `work`. */
export function compileStages(stages, extraFields = {}, files = {}) {
  const project = createInMemoryProject({
    [MAIN_WORKFLOW_PATH]: formatWorkflowYaml(stages, extraFields),
    '.aios-core/tasks/work.md': 'Work.',
    ...files,
  });
  const { plan, diagnostics } = compileWorkflow(project, MAIN_WORKFLOW_PATH);
  assert.deepEqual(
    diagnostics.filter(({ severity }) => severity === 'error').map(({ message }) => message),
    [],
  );
  return { plan: plan!, outline: buildOutline(project, plan!) };
}

/** Returns `plan` after a round trip through JSON text. */
export function roundTripPlan(plan) {
  return linkPlan(JSON.parse(JSON.stringify(serializePlan(plan))));
}

/** Returns run options under which stage `stageId` selects `selectedVariant` among `variants`. */
export function createForcedVariantOptions(stageId: string, variants: string[], selectedVariant: string) {
  const observations = variants.map((variant) => ({
    variant,
    context: 'unused context',
    reward: Number(variant === selectedVariant),
  }));
  return { variantHistory: { [stageId]: observations } };
}

/**
 * Drives the engine step by step: the test decides which job ends next, and with what result. A second engine runs the
 * plan's JSON form on the same events, so every test also asserts that both forms produce the same effects and
 * fingerprints.
 */
export class EngineHarness {
  readonly running = new Map();
  readonly timers = new Map();
  readonly stoppingKeys = new Set();
  /** The key of every job that the engine requested, in order. */
  readonly requestedJobKeys: string[] = [];
  readonly journalEvents;
  ended?: string;
  private readonly state;
  private readonly roundTripState;

  constructor({ plan, outline }, { inputs = {}, parallel = 100, journal = [] as object[], ...options } = {}) {
    const memory = new ResumeCache();
    for (const fact of journal) memory.applyEvent(fact as never);
    this.journalEvents = [...journal, { type: 'session', outline, inputs: {} }];
    this.state = createRunState(plan, { inputs, parallel, resumeCache: memory, ...options });
    this.roundTripState = createRunState(roundTripPlan(plan), {
      inputs,
      parallel,
      resumeCache: memory.copy(),
      ...options,
    });
    this.send({ type: 'start' });
  }

  send(event) {
    const setJobs = [];
    const effects = stepEngine(this.state, event);
    assert.equal(JSON.stringify(stepEngine(this.roundTripState, event)), JSON.stringify(effects));
    for (const effect of effects) {
      // Round-trip through JSON, as a real journal does.
      if (effect.type === 'record') this.journalEvents.push(JSON.parse(JSON.stringify(effect.event)));
      else if (effect.type === 'stop') this.stoppingKeys.add(effect.key);
      else if (effect.type === 'timer') this.timers[effect.ms === undefined ? 'delete' : 'set'](effect.key, effect.ms);
      else if (effect.type === 'end') this.ended = effect.status;
      else if (effect.type === 'perform') {
        const { job } = effect;
        this.requestedJobKeys.push(job.rollback ? `undo ${job.key}` : job.key);
        if (job.work.action.kind === 'set') setJobs.push(job);
        else this.running.set(job.key, job);
      }
    }
    for (const job of setJobs)
      this.send({ type: 'result', key: job.key, result: evaluateSet(job.work.action, job.inputs) });
    return this;
  }

  answer(key, result) {
    assert.ok(this.running.delete(key), `${key} is not running; these are: ${this.keys}`);
    this.stoppingKeys.delete(key);
    return this.send({ type: 'result', key, result });
  }

  completeJob(key, outputs = {}) {
    return this.answer(key, { status: 'succeeded', outputs });
  }

  fail(key) {
    return this.answer(key, { status: 'failed', reason: 'It broke.' });
  }

  /** Sends the user's answer to the pending input request of stage `key`. */
  reply(key, choice, text?) {
    const { fingerprint } = this.report.needs.find((need) => need.key === key) as { fingerprint: string };
    return this.send({ type: 'answer', key, fingerprint, answer: { choice, text } });
  }

  expireTimer(key) {
    assert.ok(this.timers.delete(key), `${key} has no timer`);
    return this.send({ type: 'timeout', key });
  }

  /** Finishes every job until the run ends. A job in `stoppingKeys` fails, and any other succeeds. */
  finish() {
    for (const key of this.running.keys()) {
      if (this.stoppingKeys.has(key)) this.fail(key);
      else this.completeJob(key);
    }
    assert.ok(this.ended, 'the run is stuck');
    return this;
  }

  get keys() {
    return [...this.running.keys()];
  }

  get report() {
    const view = new RunView({
      type: 'run',
      version: 1,
      id: 'run',
      workflow: 'main',
      file: MAIN_WORKFLOW_PATH,
      project: '',
      inputs: {},
      at: 1,
    });
    this.journalEvents.forEach((fact, i) => view.apply({ ...fact, at: i + 1 }));
    return summarizeRun(view, true);
  }

  stage(id) {
    return this.report.stages.find((stage) => stage.id === id)!;
  }

  formatStatuses(...ids: string[]) {
    return ids.map((id) => this.stage(id).status).join(' ');
  }
}

export const startEngine = (stages, options = {}) => new EngineHarness(compileStages(stages), options);

export const createCommandStage = (id: string, extraFields = {}) => ({ id, run: id, ...extraFields });
export const createForkStage = (...branches) => ({ type: 'fork', parallel_tasks: branches });
export const createJoinStage = (extraFields = {}) => ({ id: 'join', type: 'join', ...extraFields });
