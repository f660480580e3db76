import assert from 'node:assert/strict';
import { compileWorkflow } from '../../../src/core/compiler/compile';
import { MAIN_WORKFLOW_PATH, createInMemoryProject } from '../../support/in-memory';

const FILES = {
  '.aios-core/tasks/security-scan.md': 'Scan.',
  '.aios-core/agents/dev.md': 'You develop.',
  '.aios-core/workflows/smoke.yaml': 'workflow: { inputs: [url], stages: [{ run: x, outputs: [log] }] }',
};

/**
 * Asserts that `markedText` has exactly one diagnostic, which starts at `§` and matches `message`, with both LF and
 * CRLF line endings.
 */
function assertDiagnostic(markedText: string, message: RegExp, { file = MAIN_WORKFLOW_PATH, severity = 'error' } = {}) {
  const precedingLines = markedText.slice(0, markedText.indexOf('§')).split('\n');
  for (const eol of ['\n', '\r\n']) {
    const text = markedText.replace('§', '').replaceAll('\n', eol);
    const project = createInMemoryProject({
      ...FILES,
      [MAIN_WORKFLOW_PATH]: 'workflow: { stages: [run: x] }',
      [file]: text,
    });
    const locatedDiagnostics = compileWorkflow(project, MAIN_WORKFLOW_PATH).diagnostics.map((diagnostic) =>
      project.locateDiagnostic(diagnostic),
    );
    assert.equal(locatedDiagnostics.length, 1, JSON.stringify(locatedDiagnostics, undefined, 1));
    assert.match(locatedDiagnostics[0].message, message);
    const { line, column } = locatedDiagnostics[0];
    assert.deepEqual(
      { file: locatedDiagnostics[0].file, line, column, severity: locatedDiagnostics[0].severity },
      { file, line: precedingLines.length, column: precedingLines.at(-1)!.length + 1, severity },
    );
  }
}

const createWorkflowYaml = (...items: string[]) =>
  `workflow:\n  stages:\n${items.map((item) => `    - ${item}\n`).join('')}`;
const createYamlWithInputs = (inputs: string, ...items: string[]) =>
  `${createWorkflowYaml(...items)}  inputs: ${inputs}\n`;
const FORK = '{ type: fork, parallel_tasks: [{ id: a, run: x, outputs: [out] }, { id: b, run: x }] }';

const CASES: [string, string, RegExp][] = [
  ['a tab', 'workflow:\n§\tstages: []', /Broken YAML.*Indent with spaces/],
  ['a repeated key', createWorkflowYaml('run: a\n      §run: b'), /unique.*Remove one/],
  ['an unquoted colon', createWorkflowYaml('run: §echo a: b'), /quote a value/],
  ['an unquoted negation', createWorkflowYaml('run: x\n      condition: §!done'), /Put the whole value in quotes/],
  ['a shell negation that YAML would drop', createWorkflowYaml('run: ! §grep x y'), /would be dropped/],
  ['an alias of itself', 'workflow:\n  stages: &s\n    - stages: §*s', /contains itself/],
  ['an empty file', '§', /has no steps/],
  ['a misspelt key', createWorkflowYaml('{ run: x, §timeuot: 1m }'), /Unknown key "timeuot".*Did you mean "timeout"/],
  [
    'a misspelt key that others depend on',
    createYamlWithInputs('[]', '{ run: x, §ouputs: [a] }', '{ run: y, inputs: [a] }'),
    /"outputs"/,
  ],
  ['a misspelt action', createWorkflowYaml('{ id: a, §rnu: x }', '{ run: y, needs: a }'), /Did you mean "run"/],
  [
    'a misspelt type',
    createWorkflowYaml('{ type: §frok, workers: [run: x] }'),
    /Unknown type "frok". Did you mean "fork"/,
  ],
  ['a misspelt strategy', createWorkflowYaml(FORK, '{ type: join, merge_strategy: §any_sucess }'), /"any_success"/],
  [
    'a key of another kind of stage',
    createWorkflowYaml('{ run: x, §until: y }'),
    /Unknown key "until" in a command stage/,
  ],
  ['a stage that does nothing', createWorkflowYaml('§{ id: a }'), /does nothing/],
  ['an agent with no task', createWorkflowYaml('§{ agent: dev }'), /Add "task"/],
  ['a timeout with no unit', createWorkflowYaml('{ run: x, timeout: §30 }'), /duration with its unit/],
  ['negative retries', createWorkflowYaml('{ run: x, retries: §-1 }'), /0 or more/],
  ['a missing task', createWorkflowYaml('{ agent: dev, task: §securty-scan }'), /Did you mean "security-scan"/],
  ['a missing workflow', createWorkflowYaml('{ workflow: §smok }'), /Did you mean "smoke"/],
  ['a workflow that calls itself', createWorkflowYaml('{ workflow: §main }'), /main → main/],
  ['an input that a call leaves out', createWorkflowYaml('§{ workflow: smoke }'), /needs "url"/],
  [
    'an output that a call does not have',
    createWorkflowYaml('{ workflow: smoke, inputs: [url], outputs: [§logs] }'),
    /"log"/,
  ],
  ['a repeated id', createWorkflowYaml('{ id: a, run: x }', '{ id: §a, run: y }'), /Another stage has the id "a"/],
  ['an id that is a path', createWorkflowYaml('{ id: §../a, run: x }'), /cannot be a name/],
  ['an output that is a path', createWorkflowYaml('{ run: x, outputs: [§../../a] }'), /cannot be a name/],
  [
    'an unknown need',
    createWorkflowYaml('{ id: build, run: x }', '{ run: y, needs: [§biuld] }'),
    /Did you mean "build"/,
  ],
  ['a cycle', createWorkflowYaml('{ id: a, run: x, needs: [§b] }', '{ id: b, run: y }'), /a → b → a/],
  ['a stage that needs itself', createWorkflowYaml('{ id: a, run: x, needs: §a }'), /cannot wait for itself/],
  [
    'a stage that needs its own group',
    createWorkflowYaml('{ id: g, stages: [{ run: x, needs: §g }] }'),
    /can never end before/,
  ],
  ['a join with no fork', createWorkflowYaml('run: x', '§type: join'), /no branches to wait for/],
  ['a stage between a fork and its join', createWorkflowYaml(FORK, 'run: x', '§type: join'), /right after its fork/],
  [
    'a wait_for that is no branch',
    createWorkflowYaml('{ id: c, run: x }', FORK, '{ type: join, wait_for: [a, §c] }'),
    /not a branch/,
  ],
  [
    'a wait_for that fits two branches',
    createWorkflowYaml(
      'fork: { workers: [task: security-scan, task: security-scan] }',
      'join: { wait_for: §security-scan }',
    ),
    /2 stages run the task/,
  ],
  [
    'parallel branches with one output',
    createWorkflowYaml('fork: { workers: [{ run: x, outputs: [a] }, set: { §a: 1 }] }'),
    /both produce "a"/,
  ],
  [
    'a value from a branch left out',
    createWorkflowYaml(FORK, 'join: { wait_for: b }', '{ run: x, inputs: [§out] }'),
    /may not have run yet/,
  ],
  ['a condition that is not CEL', createWorkflowYaml('{ run: x, condition: "a §= 1" }'), /Bad condition/],
  ['a condition that is not true or false', createWorkflowYaml('{ run: x, condition: "§1 + 1" }'), /not true or false/],
  ['a name used as two types', createWorkflowYaml(`{ run: x, condition: "§v == '2' && v > 1" }`), /two types/],
  ['a name that CEL keeps', createWorkflowYaml(`{ run: x, condition: "§type == 'a'" }`), /word of CEL/],
  [
    'an unknown name in a condition',
    createYamlWithInputs('[environment]', `{ run: x, condition: "true && §enviroment == 'a'" }`),
    /"enviroment".*Did you mean "environment"/,
  ],
  [
    'a name that is produced too late',
    createYamlWithInputs('[]', '{ run: x, inputs: [§a] }', '{ id: late, set: { a: 1 } }'),
    /comes from "late"/,
  ],
  [
    'a default of the wrong type',
    createYamlWithInputs('{ n: { type: number, default: §many } }', 'run: x'),
    /must be a number/,
  ],
];

describe('diagnostics', () => {
  for (const [name, markedText, message] of CASES)
    it(`places and explains ${name}`, () => assertDiagnostic(markedText, message));

  it('only warns of an agent with no definition file', () => {
    assertDiagnostic(
      createWorkflowYaml('{ agent: §deb, task: security-scan }'),
      /no definition file.*Did you mean "dev"/,
      {
        severity: 'warning',
      },
    );
  });

  it('warns of a run input that is nearly an output', () => {
    const text = createWorkflowYaml('{ run: x, outputs: [verdict] }', `{ run: y, condition: "§verdcit == 'a'" }`);
    assertDiagnostic(text, /Did you mean "verdict"/, { severity: 'warning' });
  });

  it('checks the config too', () => {
    const file = '.batuta/config.yaml';
    assertDiagnostic('runners:\n  default: { type: §cluade }', /Did you mean "claude"/, { file });
    assertDiagnostic('runners: { local: { type: codex } }\nagents: { qa: { runner: §locl } }', /Did you mean "local"/, {
      file,
    });
    assertDiagnostic('limits: { §paralel: 2 }', /Did you mean "parallel"/, { file });
  });

  it('refuses a workflow that calls its way past the limit on stages', () => {
    const files = {
      [MAIN_WORKFLOW_PATH]: createWorkflowYaml('workflow: w0'),
      '.aios-core/workflows/w20.yaml': createWorkflowYaml('run: x'),
    };
    for (let i = 0; i < 20; i++)
      files[`.aios-core/workflows/w${i}.yaml`] = createWorkflowYaml(`workflow: w${i + 1}`, `workflow: w${i + 1}`);
    const { diagnostics } = compileWorkflow(createInMemoryProject(files), MAIN_WORKFLOW_PATH);
    assert.deepEqual(
      diagnostics.map(({ rule }) => rule),
      ['limit'],
    );
  });
});
