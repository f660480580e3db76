import assert from 'node:assert/strict';
import { getCompletions } from '../../../src/core/language/complete';
import { getHover } from '../../../src/core/language/hover';
import { findDefinitionRanges, findReferenceAtOffset, findAllReferences } from '../../../src/core/compiler/references';
import { planRename } from '../../../src/core/language/rename';
import { applyEdits } from '../../../src/core/lint/lint';
import { compileWorkflow } from '../../../src/core/compiler/compile';
import { MAIN_WORKFLOW_PATH, createInMemoryProject } from '../../support/in-memory';

const SCAN = '.aios-core/tasks/scan.md';
const CONFIG = '.batuta/config.yaml';
const CALLED_WORKFLOW = '.aios-core/workflows/send.yaml';
const FILES = {
  [SCAN]: '# Scan\n\nLooks for secrets.\n\n## Steps\n\n### Step 1: Search\n\n### Step 2: Report\n',
  '.aios-core/tasks/build.md': '# Build\n',
  '.aios-core/agents/qa.md': '# QA\n\nYou doubt.\n\n```yaml\ntasks:\n  - scan.md\n```\n',
  [CALLED_WORKFLOW]:
    'workflow:\n  id: send\n  inputs: [report]\n  stages:\n    - { run: cat "$BATUTA_INPUTS/report", inputs: [report] }\n',
};

/** Creates a project in which `file` contains `markedText`. `§` marks the cursor offset. */
function createCursorFixture(markedText: string, file = MAIN_WORKFLOW_PATH, extraFiles = {}) {
  const files = { ...FILES, ...extraFiles, [file]: markedText.replace('§', '') };
  return { files, args: [createInMemoryProject(files), file, markedText.indexOf('§')] as const };
}

const createWorkflowYaml = (...items: string[]) =>
  `workflow:\n  stages:\n${items.map((item) => `    - ${item}\n`).join('')}`;
const FIRST_STAGE = '{ id: first, run: x, outputs: [log] }';

describe('completion', () => {
  const CASES: [string, string, string[], string[]][] = [
    ['tasks', createWorkflowYaml('agent: qa\n      task: §'), ['scan', 'build'], ['qa']],
    ['agents, inside an open bracket', createWorkflowYaml('{ task: scan, agent: q§'), ['qa'], ['scan']],
    ['other workflows', createWorkflowYaml('workflow: §'), ['send'], ['main']],
    ['stages', createWorkflowYaml(FIRST_STAGE, '{ id: own, run: x, needs: [§] }'), ['first'], ['own']],
    [
      'branches',
      createWorkflowYaml(FIRST_STAGE, 'fork: { workers: [task: scan] }', 'join:\n        wait_for:\n          - §'),
      ['scan'],
      ['first'],
    ],
    [
      'earlier values',
      createWorkflowYaml(FIRST_STAGE, 'run: x\n      inputs: [l§', 'set: { later: 1 }'),
      ['log', 'codebase'],
      ['later', 'batutacursor'],
    ],
    ['values inside an open quote', createWorkflowYaml(FIRST_STAGE, 'run: x\n      condition: "!§'), ['log'], []],
    ["a loop's own values", createWorkflowYaml('type: loop\n      until: §\n      stages: [set: { n: 1 }]'), ['n'], []],
    [
      "a command's keys",
      createWorkflowYaml('run: x\n      ti§\n      retries: 1'),
      ['timeout'],
      ['until', 'run', 'retries'],
    ],
    ["a join's keys", createWorkflowYaml('{ type: join, § }'), ['merge_strategy'], ['run']],
    [
      'the first key of a stage, and snippets',
      createWorkflowYaml(FIRST_STAGE, '§'),
      ['run', 'task', 'a fork and its join'],
      [],
    ],
    ["an output's keys", createWorkflowYaml('{ run: x, outputs: { a: { § } } }'), ['type', 'description'], ['run']],
    ['choices', createWorkflowYaml('type: join\n      merge_strategy: §'), ['majority'], ['true']],
    ["the workflow's keys", 'workflow:\n  id: a\n  §\n', ['stages', 'organizer'], ['id', 'run']],
    ['a whole workflow', '§', ['workflow', 'a workflow'], []],
  ];
  for (const [name, markedText, expectedLabels, excludedLabels] of CASES) {
    it(`offers ${name}`, () => {
      for (const text of [markedText, markedText.replaceAll('\n', '\r\n')]) {
        const labels = getCompletions(...createCursorFixture(text).args)?.items.map(({ label }) => label) ?? [];
        assert.deepEqual(
          [...expectedLabels, ...excludedLabels].filter((label) => labels.includes(label)),
          expectedLabels,
        );
      }
    });
  }

  it('works in the config and in a story, and nowhere else', () => {
    const listLabels = (markedText, file) =>
      getCompletions(...createCursorFixture(markedText, file).args)?.items.map(({ label }) => label);
    assert.deepEqual(listLabels('runners:\n  default: { type: § }', CONFIG), [
      'claude',
      'codex',
      'acp',
      'vscode-lm',
      'command',
    ]);
    assert.ok(listLabels('rules:\n  bare§', CONFIG)?.includes('bare-workflow'));
    assert.deepEqual(listLabels('- Task 1: `§', 'docs/stories/1.md')?.sort(), ['build', 'scan']);
    assert.equal(listLabels('task: §', '.github/workflows/ci.yaml'), undefined);
  });

  it('has stage snippets that are valid where they are offered', () => {
    const { items } = getCompletions(...createCursorFixture(createWorkflowYaml('§')).args)!;
    for (const { snippet } of items.filter(({ kind }) => kind === 'snippet')) {
      const expandedSnippet = snippet!
        .replace(/\$\{\d[:|]([^},]*)[^}]*\}/g, '$1')
        .replace(/- \$\d/g, '- run: x')
        .replace(/\[\$1\]/, '[verdict]')
        .replace(/\$\d/g, 'scan');
      const { diagnostics } = compileWorkflow(
        createCursorFixture(createWorkflowYaml(expandedSnippet.replaceAll('\n', '\n    '))).args[0],
        MAIN_WORKFLOW_PATH,
      );
      assert.deepEqual(
        diagnostics.filter(({ severity }) => severity === 'error'),
        [],
      );
    }
  });
});

describe('hover', () => {
  const getHoverText = (markedText: string) => getHover(...createCursorFixture(markedText).args)?.lines.join('\n');

  it('explains tasks, agents, stages, values and keys', () => {
    assert.equal(getHoverText(createWorkflowYaml('task: sc§an')), `Looks for secrets.\n1. Search\n2. Report\n${SCAN}`);
    assert.match(getHoverText(createWorkflowYaml('{ agent: "@q§a", task: scan }'))!, /You doubt/);
    assert.match(getHoverText(createWorkflowYaml(FIRST_STAGE, '{ run: y, needs: fi§rst }'))!, /command x → log/);
    assert.equal(
      getHoverText(createWorkflowYaml(FIRST_STAGE, `{ run: y, condition: "l§og != ''" }`)),
      'From first (text).',
    );
    assert.match(getHoverText(createWorkflowYaml('{ run: y, idem§potent: true }'))!, /resume may repeat/);
    assert.equal(getHoverText(createWorkflowYaml('run: time§out')), undefined);
  });
});

describe('navigation', () => {
  function listDefinitionTexts(markedText: string) {
    const { files, args } = createCursorFixture(markedText);
    return findDefinitionRanges(args[0], findReferenceAtOffset(...args)!).map(
      ({ file, start, end }) => `${file.split('/').pop()} ${files[file].slice(start, end)}`,
    );
  }

  it('goes to definitions', () => {
    assert.deepEqual(listDefinitionTexts(createWorkflowYaml('task: SC§AN.md')), ['scan.md # Scan']);
    assert.deepEqual(listDefinitionTexts(createWorkflowYaml('{ workflow: se§nd, inputs: [report] }')), [
      'send.yaml send',
    ]);
    assert.deepEqual(listDefinitionTexts(createWorkflowYaml(FIRST_STAGE, '{ run: y, inputs: [lo§g] }')), [
      'main.yaml log',
    ]);
    assert.deepEqual(listDefinitionTexts(createWorkflowYaml('{ task: scan }', '{ run: y, needs: [s§can] }')), [
      'main.yaml { task: scan }',
    ]);
  });

  it("finds a task's uses from its own title, but not those of a squad's task of that name", () => {
    const squadFiles = {
      'squads/a/tasks/scan.md': '# Own',
      'squads/a/workflows/w.yaml': createWorkflowYaml('task: scan'),
    };
    const { args } = createCursorFixture(FILES[SCAN].replace('Scan', 'Sc§an'), SCAN, {
      ...squadFiles,
      [MAIN_WORKFLOW_PATH]: createWorkflowYaml('task: scan'),
    });
    assert.deepEqual(
      findAllReferences(args[0], findReferenceAtOffset(...args)!).map(({ range }) => range.file),
      ['.aios-core/agents/qa.md', SCAN, MAIN_WORKFLOW_PATH],
    );
  });
});

describe('rename', () => {
  /**
   * Renames the symbol at the cursor to `name`, and asserts that exactly the ranges marked `«…»` in `markedFiles`
   * change.
   */
  function assertRename(markedFiles: Record<string, string>, name: string, expectedMoves: object[] = []) {
    const unmarkedFiles = Object.fromEntries(
      Object.entries(markedFiles).map(([file, text]) => [file, text.replace(/[«»]/g, '')]),
    );
    const { files, args } = createCursorFixture(unmarkedFiles[MAIN_WORKFLOW_PATH], MAIN_WORKFLOW_PATH, unmarkedFiles);
    const renamePlan = planRename(args[0], findReferenceAtOffset(...args)!, name);
    for (const [file, text] of Object.entries(markedFiles)) {
      const edits = renamePlan.ranges.filter((range) => range.file === file).map((range) => ({ ...range, text: name }));
      assert.equal(applyEdits(files[file], edits), text.replace(/«.*?»/g, name));
    }
    assert.deepEqual(renamePlan.moves, expectedMoves);
  }

  it('moves a task, and follows it into joins, stories, agents and AIOS workflows', () => {
    const markedFiles = {
      [MAIN_WORKFLOW_PATH]: createWorkflowYaml(
        'fork: { workers: [task: "«sc§an».md", run: scan] }',
        'join: { wait_for: [«scan»] }',
      ),
      'docs/stories/1.md': '## Workflow Execution\n\n- Task 1: `«scan»` (task workflow: 2 steps)\n',
      '.aios-core/agents/qa.md': FILES['.aios-core/agents/qa.md'].replace('scan', '«scan»'),
      '.aios-core/workflows/old.yaml': 'workflow:\n  sequence:\n    - task: «scan».md\n',
    };
    assertRename(markedFiles, 'audit', [{ from: SCAN, to: '.aios-core/tasks/audit.md' }]);
  });

  it('moves an agent, and follows it into the config', () => {
    const markedFiles = {
      [MAIN_WORKFLOW_PATH]: `${createWorkflowYaml("{ agent: '@«q§a»', task: scan }")}  organizer: «qa»\n`,
      [CONFIG]: 'agents: { «qa»: { runner: x } }',
    };
    assertRename(markedFiles, 'tester', [{ from: '.aios-core/agents/qa.md', to: '.aios-core/agents/tester.md' }]);
  });

  it('renames a stage, and no value of the same name', () => {
    assertRename(
      {
        [MAIN_WORKFLOW_PATH]: createWorkflowYaml(
          '{ id: «a», run: a, outputs: [a] }',
          '{ run: y, inputs: [a], needs: [«§a»] }',
        ),
      },
      'b',
    );
  });

  it('follows a value through conditions, commands and calls', () => {
    const mainText = createWorkflowYaml(
      `run: date > "$BATUTA_OUTPUTS/«report»"; echo report\n      outputs: { "«rep§ort»": text }`,
      `run: x\n      condition: >\n        «report» != 'report' &&\n        size(«report») > 0`,
      `{ set: { copy: '«report» + ''x'' + «report»' } }`,
      '{ workflow: send, inputs: [«report»] }',
    );
    const unrelatedFiles = { '.aios-core/workflows/other.yaml': createWorkflowYaml('{ run: x, outputs: [report] }') };
    assertRename(
      {
        [MAIN_WORKFLOW_PATH]: mainText,
        [CALLED_WORKFLOW]: FILES[CALLED_WORKFLOW].replaceAll('report', '«report»'),
        ...unrelatedFiles,
      },
      'summary',
    );
  });

  it('refuses a name that is taken or would not work', () => {
    const assertRenameRejected = (markedText, name, message, extraFiles = {}) => {
      const { args } = createCursorFixture(markedText, MAIN_WORKFLOW_PATH, extraFiles);
      assert.throws(() => planRename(args[0], findReferenceAtOffset(...args)!, name), message);
    };
    assertRenameRejected(createWorkflowYaml('task: sc§an'), 'Build', {
      code: 'rename-file-exists',
      message: /build\.md/,
    });
    assertRenameRejected(createWorkflowYaml('task: sc§an'), '../out', /cannot be a name/);
    assertRenameRejected(createWorkflowYaml('task: sc§an'), 'audit', /Fix the YAML of .*send/, {
      [CALLED_WORKFLOW]: 'workflow: [task: scan',
    });
    assertRenameRejected(createWorkflowYaml('set: { a§: 1, b: 2 }'), 'b', /already a value/);
    assertRenameRejected(createWorkflowYaml('set: { a§: 1, b: a }'), 'my-name', /cannot be used in a condition/);
  });
});
