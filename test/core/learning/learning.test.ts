import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { toContextKey } from '../../../src/core/engine/bandit';
import { estimateDurations } from '../../../src/core/learning/durations';
import { listEpisodes } from '../../../src/core/learning/episodes';
import {
  formatWorkflowStatistics,
  summarizePastRun,
  computeWorkflowStatistics,
} from '../../../src/core/learning/history';
import { readLightningConfig } from '../../../src/core/learning/lightning';
import { extractNumericOutputs, computeReward } from '../../../src/core/learning/reward';
import { computeMaxRunCount, searchPrompts, DEFAULT_SEARCH_PARAMETERS } from '../../../src/core/learning/search';
import { applyEdits, applySafeFixes, lintFile } from '../../../src/core/lint/lint';
import { computeMedian } from '../../../src/core/base/lists';
import { summarizeRun } from '../../../src/core/journal/summarize';
import { RunView } from '../../../src/core/journal/view';
import { compileWorkflow } from '../../../src/core/compiler/compile';
import { simulateVariantSelection, SUCCESS_SCENARIOS } from '../../support/variant-simulation';
import {
  createCommandStage,
  compileStages,
  createForcedVariantOptions,
  createForkStage,
  MAIN_WORKFLOW_PATH,
  createInMemoryProject,
  EngineHarness,
  formatWorkflowYaml,
} from '../../support/in-memory';
import { simulateScheduling } from '../../support/scheduling';
import { runWithVirtualClock } from '../../support/virtual-run';

const runWithDurations = (workflow, durationsMs, options = {}) =>
  runWithVirtualClock(workflow, options, ({ key }) => ({ ms: durationsMs[key] }));

describe('learned durations', () => {
  const workflow = compileStages([
    createForkStage(createCommandStage('a'), createCommandStage('b'), createCommandStage('slow')),
    createCommandStage('last'),
  ]);
  const durationsMs = { a: 1000, b: 1000, slow: 5000, last: 2000 };
  const learnedDurations = estimateDurations([
    summarizePastRun(runWithDurations(workflow, durationsMs, { parallel: 2 })),
  ]);

  it('leave queueing out, and put the slow stage first the next time', () => {
    assert.deepEqual(learnedDurations.slow, { ms: 5000, times: 1 });
    assert.equal(runWithDurations(workflow, durationsMs, { parallel: 2 }).end, 8000);
    assert.equal(runWithDurations(workflow, durationsMs, { parallel: 2, expected: learnedDurations }).end, 7000);
  });

  it('say when a run should end, and say nothing without a past', () => {
    const estimateEndTime = (estimates) => {
      const { journalEvents: facts } = new EngineHarness(workflow, { parallel: 2, expected: estimates }).completeJob(
        'a',
      );
      const view = new RunView({
        type: 'run',
        version: 1,
        id: 'r',
        workflow: 'main',
        file: MAIN_WORKFLOW_PATH,
        project: '',
        inputs: {},
        at: 0,
      });
      const finishIndex = facts.findIndex(({ type, key }) => type === 'finished' && key === 'a');
      facts.forEach((event, i) =>
        view.apply({ ...event, ...(i === 0 && { parallel: 2, expected: estimates }), at: i < finishIndex ? 0 : 1000 }),
      );
      return summarizeRun(view, true).dueAt;
    };
    assert.deepEqual([estimateEndTime(learnedDurations), estimateEndTime({})], [7000, undefined]);
  });

  it('beat first-come order and barriers on random workflows', () => {
    const samples = Array.from({ length: 40 }, (_, seed) => simulateScheduling('mixed', seed, 5));
    const [learned, firstCome, barriers] = ['learned', 'firstCome', 'barriers'].map((policy) =>
      computeMedian(samples.map((sample) => sample[policy]))!,
    );
    assert.ok(learned >= 1 && learned < firstCome && firstCome < barriers, `${learned} ${firstCome} ${barriers}`);
  });

  it('make a track record in which a cancelled run does not count', () => {
    const successfulRun = {
      ...summarizePastRun(runWithDurations(workflow, durationsMs)),
      usage: { inputTokens: 1, cachedTokens: 0, outputTokens: 1, costUsd: 0.4 },
    };
    const pastRuns = [successfulRun, { ...successfulRun, status: 'failed' }, { ...successfulRun, status: 'cancelled' }];
    assert.equal(
      formatWorkflowStatistics(computeWorkflowStatistics(pastRuns as never)),
      '50% of 2 succeeded · usually 7s · $0.40',
    );
  });
});

describe('variants', () => {
  const files = {
    '.aios-core/workflows/inner.yaml': formatWorkflowYaml([createCommandStage('x', { outputs: ['out'] })]),
  };
  const stages = [
    {
      task: 'work',
      outputs: ['out'],
      context: 'size(request)',
      variants: [{ model: 'small' }, { id: 'split', workflow: 'inner' }],
    },
    createCommandStage('next', { inputs: ['out'] }),
  ];
  const workflow = compileStages(stages, {}, files);
  const startWithVariant = (choice, journal?) =>
    new EngineHarness(workflow, {
      inputs: { request: 'x'.repeat(250) },
      ...createForcedVariantOptions('work', ['small', 'split'], choice),
      journal,
    });

  it('run only the chosen one, journal the choice, and pass its outputs on', () => {
    const run = startWithVariant('split').completeJob('work.split/x', { out: 'v' });
    assert.deepEqual(run.running.get('next').inputs, { out: 'v' });
    assert.equal(run.formatStatuses('work', 'work.small', 'work.split'), 'succeeded skipped succeeded');
    assert.deepEqual(
      run.journalEvents.find(({ decision }) => decision),
      { type: 'started', key: 'work', decision: 'split', context: '100+' },
    );
    assert.equal(startWithVariant('small').running.get('work.small').work.action.model, 'small');
  });

  it('stay with the choice on a resume, unless it failed', () => {
    assert.deepEqual(
      startWithVariant(
        'split',
        startWithVariant('small').completeJob('work.small', { out: 'v' }).fail('next').journalEvents,
      ).keys,
      ['next'],
    );
    assert.deepEqual(startWithVariant('split', startWithVariant('small').fail('work.small').journalEvents).keys, [
      'work.split/x',
    ]);
  });

  it('are refused with the place at fault', () => {
    const listMessages = (stage) =>
      compileWorkflow(
        createInMemoryProject({
          ...files,
          [MAIN_WORKFLOW_PATH]: formatWorkflowYaml([stage]),
          '.aios-core/tasks/work.md': 'W',
        }),
        MAIN_WORKFLOW_PATH,
      ).diagnostics.map(({ message }) => message);
    assert.match(
      listMessages({ task: 'work', variants: [{ model: 'a' }, { model: 'a' }] }).join(),
      /Another variant is named "a"/,
    );
    assert.match(listMessages({ task: 'work', variants: [{}, { runner: 'nope' }] }).join(), /No runner .* "nope"/);
    assert.match(
      listMessages({ task: 'work', checks: ['x'], variants: [{}, { workflow: 'inner' }] }).join(),
      /"checks" cannot apply/,
    );
    assert.equal(listMessages({ task: 'gone', variants: [{ model: 'a' }, { model: 'b' }] }).length, 1);
  });

  it('share a context among numbers of one size', () => {
    assert.deepEqual([0, 7, 10, 999, -250, true, 'big'].map(toContextKey), [
      '0',
      '1+',
      '10+',
      '100+',
      '-100+',
      'true',
      'big',
    ]);
  });

  for (const scenario of Object.keys(SUCCESS_SCENARIOS))
    it(`are chosen better than by lot, in a world that is ${scenario}`, () => {
      const measureSuccessRate = (policy) =>
        computeMedian([1, 2, 3, 4, 5].map((seed) => simulateVariantSelection(scenario as never, seed, 150, policy)))!;
      assert.ok(measureSuccessRate('bandit') > measureSuccessRate('uniform') + 0.08);
    });
});

describe('a reward', () => {
  const successfulOutcome = {
    success: 1,
    ms: 100,
    numbers: extractNumericOutputs({ test_coverage: '80%', note: 'fine' }),
  };

  it('is the mean of the metrics that have a source, and says which have none', () => {
    assert.deepEqual(computeReward(successfulOutcome, ['execution_time', 'code_quality_score', 'test_coverage'], 300), {
      reward: (0.75 + 0.8) / 2,
      metrics: {
        execution_time: { value: 100, score: 0.75 },
        code_quality_score: 'unknown',
        test_coverage: { value: 80, score: 0.8 },
      },
    });
    assert.equal(computeReward(successfulOutcome, ['code_quality_score']).reward, null);
    assert.equal(computeReward({ ...successfulOutcome, numbers: { marks: 1 } }, ['marks/10']).reward, 0.1);
  });

  it("counts the user's verdict, and nothing for failing fast", () => {
    assert.equal(computeReward({ ...successfulOutcome, approved: false }, ['success_rate']).reward, 0.5);
    assert.equal(computeReward({ ...successfulOutcome, success: 0, ms: 1 }, ['execution_time'], 1000).reward, 0);
  });

  it("comes on an episode's last transition", () => {
    const workflow = compileStages([
      { task: 'work', retries: 1, outputs: ['test_coverage'] },
      createForkStage(createCommandStage('a'), createCommandStage('b')),
    ]);
    const trace = runWithVirtualClock(workflow, {}, ({ key, attempt }) => ({
      ms: 10,
      result:
        key === 'work' && attempt === 1
          ? { status: 'failed', reason: 'No.' }
          : { status: 'succeeded', outputs: key === 'work' ? { test_coverage: '90' } : {} },
    }));
    const targets = [
      { name: 'work', metrics: ['test_coverage'] },
      { name: 'workflow-orchestration', metrics: ['parallelization_efficiency'] },
    ];
    const [taskEpisode, workflowEpisode] = listEpisodes(trace, { targets });
    assert.deepEqual(
      taskEpisode.transitions.map(({ reward, done }) => [reward, done]),
      [
        [0, false],
        [0.9, true],
      ],
    );
    assert.deepEqual(taskEpisode.transitions[0].next_state, taskEpisode.transitions[1].state);
    assert.deepEqual(
      workflowEpisode.transitions.map(({ action }) => action),
      [{ start: 'work' }, { start: 'a' }, { start: 'b' }],
    );
    assert.equal(workflowEpisode.reward, 40 / (30 * 4));
  });
});

describe('the agent_lightning block', () => {
  const readLightningBlock = (text) =>
    readLightningConfig(createInMemoryProject({ '.aios-core/core-config.yaml': text }));

  it("is read among another tool's keys", () => {
    const { server, targets } = readLightningBlock(
      'other: [1]\r\nagent_lightning:\r\n  enabled: true\r\n  optimization:\r\n    - { target: t, algorithm: APO, metrics: m }\r\n',
    );
    assert.deepEqual(
      [server?.url, targets],
      ['http://localhost:4747', [{ name: 't', algorithm: 'APO', metrics: ['m'] }]],
    );
  });

  it('names no server when it is off, absent or wrong', () => {
    const invalidConfig = readLightningBlock('agent_lightning: { enabled: true, server_prot: 1 }');
    assert.match(invalidConfig.diagnostics[0].message, /server_port/);
    assert.deepEqual(
      [readLightningBlock('agent_lightning: { enabled: false }'), readLightningBlock('a: [broken'), invalidConfig].map(
        ({ server }) => server,
      ),
      [undefined, undefined, undefined],
    );
  });
});

describe('the advisor', () => {
  const listForkHints = (text, durations?) =>
    lintFile(createInMemoryProject({ [MAIN_WORKFLOW_PATH]: text }), MAIN_WORKFLOW_PATH, durations).filter(
      ({ rule }) => rule === 'could-fork',
    );
  const createIndependentStage = (id, fields = {}) => createCommandStage(id, { inputs: [], outputs: [id], ...fields });

  it('offers a fork that keeps comments and line endings, with its saving', () => {
    const text = [
      'workflow:',
      '  stages:',
      '  - id: a # first',
      '    run: |',
      '      x',
      '    outputs: [a]',
      '',
      '  # second',
      '  - { id: b, run: y, inputs: [], outputs: [b] }',
      '  - { id: c, run: z, inputs: [a, b] }',
      '',
    ].join('\r\n');
    const [diagnostic, ...otherDiagnostics] = listForkHints(text, () => ({
      a: { ms: 4000, times: 1 },
      b: { ms: 9000, times: 1 },
    }));
    assert.deepEqual(otherDiagnostics, []);
    assert.match(diagnostic.message, /^a, b .* save about 4s/);
    const forkedText = applyEdits(text, diagnostic.fixes![0].edits!);
    const [a, b, c] = parse(text).workflow.stages;
    assert.deepEqual(parse(forkedText).workflow.stages, [{ type: 'fork', parallel_tasks: [a, b] }, c]);
    assert.match(forkedText, /# first\r\n[^]*# second\r\n/);
    assert.deepEqual(listForkHints(forkedText), []);
    assert.equal(applySafeFixes(createInMemoryProject({ [MAIN_WORKFLOW_PATH]: text }), MAIN_WORKFLOW_PATH), text);
  });

  it('handles a list in brackets', () => {
    const text = JSON.stringify({ workflow: { stages: [createIndependentStage('a'), createIndependentStage('b')] } });
    assert.deepEqual(parse(applyEdits(text, listForkHints(text)[0].fixes![0].edits!)).workflow.stages, [
      createForkStage(createIndependentStage('a'), createIndependentStage('b')),
    ]);
  });

  it('leaves alone an order that is needed, asked for or undeclared', () => {
    for (const secondStage of [
      createIndependentStage('b', { inputs: ['a'] }),
      createIndependentStage('b', { condition: "a == 'x'" }),
      createIndependentStage('b', { needs: ['a'] }),
      createIndependentStage('b', { outputs: ['a'] }),
      createIndependentStage('b', { inputs: ['codebase'] }),
      createCommandStage('b'),
    ])
      assert.deepEqual(
        listForkHints(formatWorkflowYaml([createIndependentStage('a'), secondStage])),
        [],
        JSON.stringify(secondStage),
      );
  });
});

describe('a prompt search', () => {
  const cases = ['a', 'b', 'c', 'd', 'e', 'f'];
  function createFakeEvaluator(computeScore, maxRunCount = Infinity) {
    const evaluator = {
      runs: 0,
      critiqued: [] as string[],
      hasBudget: (runs) => evaluator.runs + runs <= maxRunCount,
      runTrials: async (prompt, testCases) => (
        (evaluator.runs += testCases.length),
        testCases.map((testCase) => ({ score: computeScore(prompt, testCase), report: testCase }))
      ),
      critiquePrompt: async (_prompt, trialReports) => (
        evaluator.runs++,
        evaluator.critiqued.push(...trialReports),
        'More.'
      ),
      rewritePrompt: async (prompt) => (evaluator.runs++, `${prompt}+${evaluator.runs}`),
    };
    return evaluator;
  }
  const scoreByDepth = (prompt) => prompt.split('+').length / 10;

  it('builds on its best rewrites, and never shows the critic a holdout case', async () => {
    const evaluator = createFakeEvaluator(scoreByDepth);
    const { holdoutScores, prompt } = await searchPrompts('p', cases, DEFAULT_SEARCH_PARAMETERS, evaluator);
    assert.deepEqual(
      [holdoutScores, scoreByDepth(prompt), evaluator.runs],
      [{ before: 0.1, after: 0.3 }, 0.3, computeMaxRunCount(cases, DEFAULT_SEARCH_PARAMETERS)],
    );
    assert.deepEqual([...new Set(evaluator.critiqued)].sort(), ['a', 'b', 'd', 'e']);
  });

  it('proposes nothing that gains only on the training set', async () => {
    const result = await searchPrompts(
      'p',
      cases,
      DEFAULT_SEARCH_PARAMETERS,
      createFakeEvaluator((prompt, testCase) => ('cf'.includes(testCase) ? 0.5 : scoreByDepth(prompt))),
    );
    assert.deepEqual([result.holdoutScores, result.prompt], [{ before: 0.5, after: 0.5 }, undefined]);
  });

  it('keeps enough of its budget for the final scores', async () => {
    const evaluator = createFakeEvaluator(scoreByDepth, 19);
    const { tried, holdoutScores } = await searchPrompts('p', cases, DEFAULT_SEARCH_PARAMETERS, evaluator);
    assert.deepEqual([tried, holdoutScores?.after, evaluator.runs], [1, 0.2, 14]);
  });
});
