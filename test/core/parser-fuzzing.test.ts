import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { parse, stringify } from 'yaml';
import { openRun } from '../../src/app/runs/stored-run';
import { cardEventSchema } from '../../src/core/board/event';
import { foldCard } from '../../src/core/board/fold';
import { readFyFlow } from '../../src/core/board/import';
import { createEmptyLog, parseLog, serializeLog, hashEvent, appendEvents } from '../../src/core/board/log';
import { buildGraph } from '../../src/core/graph/project-resources';
import { compileGlob } from '../../src/core/graph/glob';
import { lintFile } from '../../src/core/lint/lint';
import { CONFIG_FILE } from '../../src/core/project/config';
import { OperationError } from '../../src/core/base/errors/operation-error';
import { type Diagnostic, isError } from '../../src/core/base/diagnostic';
import { SecretMasker } from '../../src/core/base/secrets';
import { SessionTracer } from '../../src/core/trace/sessions/session';
import { compileWorkflow } from '../../src/core/compiler/compile';
import { buildOutline } from '../../src/core/compiler/build-outline';
import { SHOP_PROJECT_FILES } from '../support/choreography';
import {
  createCommandStage,
  createForkStage,
  createJoinStage,
  MAIN_WORKFLOW_PATH,
  createInMemoryProject,
  startEngine,
} from '../support/in-memory';
import { generateMutatedData, generateMutatedText } from '../support/mutation';
import { REPOSITORY_ROOT, Sandbox } from '../support/sandbox';
import { createClaudeSession, createCodexRecord, toJsonLines } from '../support/transcripts';

/** Checks `test` on `runCount` generated inputs. The environment variable `FUZZ` multiplies that count. */
const assertProperty = <T>(inputs: fc.Arbitrary<T>, runCount: number, test: (input: T) => void) =>
  fc.assert(fc.property(inputs, test), { seed: 11, numRuns: runCount * Number(process.env.FUZZ ?? 1) });

const readTemplate = (file: string) => fs.readFileSync(path.join(REPOSITORY_ROOT, 'templates', file), 'utf8');
const generateMutatedYaml = (...samples: string[]) =>
  fc.oneof(
    generateMutatedText(...samples),
    generateMutatedData(...samples.map((sample) => parse(sample))).map((data) => stringify(data)),
  );

/** Asserts that each diagnostic of `file` has a range within `text`, and that none reports an internal error. */
function assertValidDiagnostics(diagnostics: Diagnostic[], file: string, text: string) {
  for (const { start, end, message, rule } of diagnostics.filter((diagnostic) => diagnostic.file === file)) {
    assert.ok(0 <= start && start <= end && end <= text.length + 1, `${message} is at ${start}-${end}`);
    assert.notEqual(rule, 'unreadable-file', message);
    assert.doesNotMatch(message, /\bundefined\b|\[object /);
  }
}

const LIBRARY = Object.fromEntries(
  ['tasks', 'agents'].flatMap((resourceKind) =>
    fs
      .readdirSync(path.join(REPOSITORY_ROOT, 'templates', resourceKind))
      .map((name) => [`.aios-core/${resourceKind}/${name}`, 'Work.']),
  ),
);

const BOARD = JSON.stringify({
  cards: [
    {
      id: 'T0001',
      name: 'Criação',
      status: 'done',
      est_hours: 1.5,
      start_date: '2026-01-30',
      contract: { scope: { in_scope: ['src'] } },
      process: '[T0001-N1] [2026-01-30 10:00:00] 状态由【todo】更新至【doing】，操作人：dev',
    },
    { id: 'T0002', name: 'Second', pretask: 'T0001', owner: 'qa', type: 'A', acceptance_criteria: ['It works'] },
  ],
});
function importBoardText(text: string) {
  const project = createInMemoryProject({ 'board.json': text });
  return readFyFlow(project.readYaml('board.json'), project.config.board, 1);
}

function generateAiosSteps() {
  const name = fc.constantFrom(
    ...['a', 'b', 'A', 'end', 'a-2', 'a-ask', 'steps', 'QA Review', 'criação', '中', '1', '../x', '__proto__'],
    ...['prd.md', 'PRD', 'verdict', 'codebase', 'in', 'true', 'constructor', 'x'.repeat(120), '{a}', '${a.b}'],
  );
  const names = fc.oneof(name, fc.array(name, { maxLength: 2 }));
  const target = fc.oneof(name, fc.constantFrom('halt', 'escalate', 'retry', 'continue'));
  const condition = fc.oneof(
    name,
    fc.tuple(name, fc.constantFrom(' === "ok"', '.b > 1', ' AND NOT b', ' < 3')).map((parts) => parts.join('')),
    fc.constant('iteration < 3'),
  );
  const keys = {
    ...{ id: name, name, action: name, notes: name, task: fc.constantFrom('build', 'none.md') },
    ...{ creates: names, outputs: names, requires: names, inputs: names, updates: name },
    ...{ depends_on: names, parallel_with: name, parallel: fc.boolean(), optional: fc.boolean() },
    ...{ condition, skip_if: condition, next: target, on_success: target, on_skip: target, returns_to: name },
    ...{ on_failure: fc.oneof(target, fc.record({ next: target })), max_retries: fc.nat(2), max_iterations: fc.nat(2) },
    ...{ on_verdict: fc.dictionary(name, target, { maxKeys: 2 }), routes: fc.dictionary(name, name, { maxKeys: 2 }) },
    ...{ repeats: name, checkpoint: name, elicit: fc.boolean(), script: name, timeout: fc.constantFrom('5m', 5, 0) },
  };
  const pair = fc.oneof(...Object.entries(keys).map(([key, value]) => fc.tuple(fc.constant(key), value as never)));
  const agent = fc.constantFrom('dev', 'dev', '@qa', 'user', undefined);
  const step = fc
    .tuple(agent, fc.array(pair, { maxLength: 5 }))
    .map(([agent, pairs]) => ({ agent, ...Object.fromEntries(pairs) }));
  const phase = fc
    .tuple(step, fc.array(step, { maxLength: 3 }))
    .map(([phaseFields, steps]) => ({ ...phaseFields, steps }));
  return fc.array(fc.oneof(step, step, phase), { minLength: 1, maxLength: 5 });
}

describe('mangled input', () => {
  it('gives a workflow a plan that can be drawn, or an error in its place', () => {
    assertProperty(
      generateMutatedYaml(...['hello', 'review', 'story'].map((name) => readTemplate(`workflows/${name}.yaml`))),
      200,
      (text) => {
        const project = createInMemoryProject({ ...LIBRARY, [MAIN_WORKFLOW_PATH]: text });
        const { plan, diagnostics } = compileWorkflow(project, MAIN_WORKFLOW_PATH);
        assertValidDiagnostics(diagnostics, MAIN_WORKFLOW_PATH, text);
        assert.ok(plan ? buildOutline(project, plan) : diagnostics.some(isError));
      },
    );
  });

  it('translates any AIOS steps into a workflow with no error', () => {
    assertProperty(generateAiosSteps(), 300, (sequence) => {
      const text = JSON.stringify({ workflow: { sequence } });
      const { diagnostics } = compileWorkflow(
        createInMemoryProject({ ...LIBRARY, [MAIN_WORKFLOW_PATH]: text }),
        MAIN_WORKFLOW_PATH,
      );
      assertValidDiagnostics(diagnostics, MAIN_WORKFLOW_PATH, text);
      const errors = diagnostics.filter((diagnostic) => isError(diagnostic) && diagnostic.rule !== 'no-stages');
      assert.deepEqual(
        errors.map(({ message }) => message),
        [],
        text,
      );
    });
  });

  it('never stops the AIOS translator with a value of the wrong kind', () => {
    assertProperty(
      generateAiosSteps().chain((sequence) => generateMutatedData({ workflow: { sequence } })),
      200,
      (data) => {
        const text = JSON.stringify(data);
        assertValidDiagnostics(
          compileWorkflow(createInMemoryProject({ ...LIBRARY, [MAIN_WORKFLOW_PATH]: text }), MAIN_WORKFLOW_PATH)
            .diagnostics,
          MAIN_WORKFLOW_PATH,
          text,
        );
      },
    );
  });

  it('leaves a config with usable limits', () => {
    const sample = stringify({
      runners: { default: { type: 'command', command: ['node', 'a.js'] } },
      agents: { qa: { runner: 'default' } },
      limits: { parallel: 2, stage_timeout: '5m' },
      board: { roles: { data: { aliases: ['Dados'], moves: ['doing>review'], wip: 2 } }, docs: ['*.md'] },
      tests: { all: 'make', map: { 'src/**': 'test/**' } },
      graph: { gates: { ci: { leads_to: 'ci' } }, output: 'out' },
      rules: { 'missing-steps': 'off' },
    });
    assertProperty(generateMutatedYaml(sample), 200, (text) => {
      const project = createInMemoryProject({ [CONFIG_FILE]: text });
      assertValidDiagnostics(lintFile(project, CONFIG_FILE), CONFIG_FILE, text);
      assert.ok(project.config.limits.parallel >= 1 && project.config.limits.stageTimeoutMs > 0);
    });
  });

  it('lints Markdown the same with any line endings', () => {
    const file = '.aios-core/tasks/task.md';
    const misnumberedTask =
      '---\nid: a\n---\n# Task\n\nRun the workflow.\n\n## Workflow\n\n1. Read\n3. Write\n\n```yaml\nsteps:\n  - a\n```\n';
    assertProperty(generateMutatedText(readTemplate('tasks/qa-gate.md'), misnumberedTask), 150, (mutatedText) => {
      const [lfResult, ...otherResults] = ['\n', '\r\n', '\r'].map((lineEnding) => {
        const text = mutatedText.replace(/\r\n?|\n/g, lineEnding);
        const project = createInMemoryProject({ [file]: text });
        const diagnostics = lintFile(project, file);
        assertValidDiagnostics(diagnostics, file, text);
        return diagnostics.map((diagnostic) => [diagnostic.rule, project.getPosition(diagnostic).line]);
      });
      assert.deepEqual(otherResults, [lfResult, lfResult]);
    });
  });

  it('keeps the rest of the graph when one manifest is broken', () => {
    const files = Object.keys(SHOP_PROJECT_FILES).filter((file) => /choreography|backend|refunds/.test(file));
    assertProperty(
      fc.oneof(...files.map((file) => fc.tuple(fc.constant(file), generateMutatedYaml(SHOP_PROJECT_FILES[file])))),
      200,
      ([file, text]) => {
        const graph = buildGraph(createInMemoryProject({ ...SHOP_PROJECT_FILES, [file]: text }));
        assertValidDiagnostics(graph.sources.readErrors, file, text);
        assert.ok(graph.listIds('skill').includes('run-tests'));
      },
    );
  });

  it("matches a choreography's glob as the regular expression for it does", () => {
    const generateText = (...parts: string[]) =>
      fc.array(fc.constantFrom(...parts), { maxLength: 6 }).map((selectedParts) => selectedParts.join(''));
    assertProperty(
      fc.tuple(
        generateText('a', 'b', '/', '*a', '*/', '**/a', '**b'),
        generateText('a', 'b', '/'),
        fc.constantFrom('', '*', '**'),
      ),
      2000,
      ([start, file, end]) => {
        const source = (start + end).replace(
          /\*\*\/|\*\*?/g,
          (wildcard) => ({ '**/': '(.*/)?', '**': '.*' })[wildcard] ?? '[^/]*',
        );
        assert.equal(compileGlob(start + end).test(file), new RegExp(`^${source}$`).test(file));
      },
    );
  });

  it('imports only cards that other clones can read', () => {
    assertProperty(
      fc.oneof(
        generateMutatedText(BOARD),
        generateMutatedData(JSON.parse(BOARD)).map((data) => JSON.stringify(data)),
      ),
      300,
      (text) => {
        const { events, diagnostics } = importBoardText(text);
        assertValidDiagnostics(diagnostics, 'board.json', text);
        for (const event of diagnostics.length > 0 ? [] : events) {
          cardEventSchema.parse(hashEvent(event).event);
          assert.equal(
            foldCard(appendEvents(createEmptyLog(event.card), [hashEvent(event)])).integrityError,
            undefined,
          );
        }
      },
    );
  });

  it('shows a card as it was, or as damaged', () => {
    const [event] = importBoardText(BOARD).events;
    const log = appendEvents(createEmptyLog(event.card), [hashEvent(event)]);
    assertProperty(generateMutatedText(serializeLog(log)), 300, (text) => {
      const card = foldCard(parseLog(log.id, text));
      if (card.integrityError) assert.equal(card.integrityError.kind, 'damaged');
      else assert.deepEqual(card, foldCard(log));
    });
  });

  it('reports a run from its journal, or says that the journal is damaged', () => {
    const sandbox = new Sandbox();
    const { journalEvents: facts } = startEngine([
      createCommandStage('a'),
      createForkStage(createCommandStage('b'), createCommandStage('c')),
      createJoinStage(),
    ]).finish();
    const header = {
      type: 'run',
      version: 1,
      id: 'r',
      workflow: 'main',
      file: MAIN_WORKFLOW_PATH,
      project: '',
      inputs: {},
    };
    const journal = toJsonLines([header, ...facts].map((entry, at) => ({ ...entry, at })));
    assertProperty(generateMutatedText(journal), 300, (text) => {
      sandbox.write({ '.batuta/runs/r/journal.jsonl': text });
      try {
        assert.ok(openRun(sandbox.root, 'r').getReport().status);
      } catch (error) {
        if (!(error instanceof OperationError)) throw error;
        assert.match(error.message, /damaged|newer/);
      }
    });
  });

  it('traces what it can of a transcript', () => {
    const rollout = [
      createCodexRecord(0, 'session_meta', { id: 's', cwd: '/p' }),
      createCodexRecord(1, 'event_msg', { type: 'user_message', message: 'Fix it' }),
      createCodexRecord(2, 'response_item', {
        type: 'function_call',
        name: 'shell',
        call_id: 'c',
        arguments: '{"cmd":"ls"}',
      }),
      createCodexRecord(3, 'response_item', { type: 'function_call_output', call_id: 'c', output: 'Exit code: 0' }),
      createCodexRecord(4, 'event_msg', {
        type: 'token_count',
        info: { total_token_usage: { input_tokens: 1, output_tokens: 1 } },
      }),
    ];
    assertProperty(generateMutatedData<object[]>(createClaudeSession('/p'), rollout), 300, (records) => {
      const tracer = new SessionTracer(new SecretMasker());
      for (const record of records) tracer.read(record ?? undefined);
      for (const { start, end } of tracer.buildTrace('s')?.spans ?? []) assert.ok(start <= end, `${start} to ${end}`);
    });
  });
});
