import assert from 'node:assert/strict';
import { applyEdits, lintFile } from '../../../src/core/lint/lint';
import { createSuppressionFixes } from '../../../src/core/lint/suppress';
import { compileWorkflow } from '../../../src/core/compiler/compile';
import { renderOutlineMermaid } from '../../../src/core/compiler/document';
import { createCommandStage, compileStages, MAIN_WORKFLOW_PATH, createInMemoryProject } from '../../support/in-memory';

const TASK = '.aios-core/tasks/tidy.md';
const STEPS = '\n## Steps\n\n### Step 1: Read\n\n### Step 2: Write\n';
const VIOLATING_LINE = 'Do not skip any part of this workflow.';

const listDiagnosticLines = (text: string, file = TASK, extraFiles = {}) => {
  const project = createInMemoryProject({ ...extraFiles, [file]: text });
  return lintFile(project, file).map((diagnostic) => project.locateDiagnostic(diagnostic).line);
};

describe('suppression', () => {
  const CASES: [string, string[], number[]][] = [
    ['nothing', [VIOLATING_LINE, VIOLATING_LINE], [1, 2]],
    ['a line', [`${VIOLATING_LINE} <!-- batuta-disable-line -->`, VIOLATING_LINE], [2]],
    [
      'the next line that is not blank',
      ['<!-- batuta-disable-next-line file-name, bare-workflow -->', '', VIOLATING_LINE, VIOLATING_LINE],
      [4],
    ],
    [
      'nothing, when it is quoted',
      [`${VIOLATING_LINE} Write \`<!-- batuta-disable-file -->\`.`, '```', '<!-- batuta-disable-file -->', '```'],
      [1],
    ],
    ['only the rule named', ['<!-- batuta-disable-next-line file-name -->', '', VIOLATING_LINE], [3]],
    [
      'a stretch',
      [
        VIOLATING_LINE,
        '',
        '<!-- batuta-disable bare-workflow -->',
        '',
        VIOLATING_LINE,
        '',
        '<!-- batuta-enable -->',
        '',
        VIOLATING_LINE,
      ],
      [1, 9],
    ],
    ['a file', [VIOLATING_LINE, '', '<!-- batuta-disable-file bare-workflow -- it is quoted -->'], []],
  ];
  for (const [name, lines, expectedLines] of CASES) {
    it(`covers ${name}`, () => {
      for (const eol of ['\n', '\r\n'])
        assert.deepEqual(listDiagnosticLines([...lines, STEPS].join('\n').replaceAll('\n', eol)), expectedLines);
    });
  }

  it('is offered as fixes that hide the finding and change nothing else', () => {
    const documents = {
      [TASK]: `# Tidy\n\n- ${VIOLATING_LINE}\n${STEPS.replace('Steps', 'Workflow')}`,
      [MAIN_WORKFLOW_PATH]: 'workflow:\n  stages:\n    - task: tidy\n      agent: nobody',
    };
    for (const [file, text] of Object.entries(documents)) {
      const diagnostics = lintFile(createInMemoryProject(documents), file);
      for (const diagnostic of diagnostics) {
        const remainingCounts = createSuppressionFixes(text, diagnostic).map(
          ({ edits }) => listDiagnosticLines(applyEdits(text, edits!), file, documents).length,
        );
        assert.deepEqual(remainingCounts, [diagnostics.length - 1, 0]);
      }
      assert.equal(diagnostics.length, file === TASK ? 2 : 1);
    }
  });
});

describe("the config's severities", () => {
  const listSeverities = (rules: string, file: string, text: string) =>
    lintFile(createInMemoryProject({ '.batuta/config.yaml': `rules: { ${rules} }`, [file]: text }), file).map(
      ({ severity }) => severity,
    );

  it('raise, lower and turn off a rule', () => {
    const severities = ['error', 'hint', 'off'].map((level) =>
      listSeverities(`bare-workflow: ${level}`, TASK, VIOLATING_LINE + STEPS),
    );
    assert.deepEqual(severities, [['error'], ['hint'], []]);
  });

  it('leave a rule on when its name is misspelt', () =>
    assert.deepEqual(listSeverities('bare-workflw: off', TASK, VIOLATING_LINE + STEPS), ['warning']));

  it('do not let the engine run a workflow with errors', () => {
    const files = {
      '.batuta/config.yaml': 'rules: { unknown-task: off }',
      [MAIN_WORKFLOW_PATH]: 'workflow: { stages: [task: gone] }',
    };
    assert.deepEqual(
      [
        lintFile(createInMemoryProject(files), MAIN_WORKFLOW_PATH),
        compileWorkflow(createInMemoryProject(files), MAIN_WORKFLOW_PATH).diagnostics.length,
      ],
      [[], 1],
    );
  });
});

describe("the engine's quick fixes", () => {
  const applyQuickFix = (stageYaml: string, fixIndex = 0) => {
    const text = `workflow:\n  stages:\n    - { id: first, set: { total: 1 } }\n    - ${stageYaml}  # kept\n`;
    const project = createInMemoryProject({
      [MAIN_WORKFLOW_PATH]: text,
      [TASK]: STEPS,
      '.aios-core/agents/dev.md': '',
    });
    const { edits, create, safe } = lintFile(project, MAIN_WORKFLOW_PATH)[0].fixes![fixIndex];
    assert.ok(!safe);
    return create ?? /- (.*) {2}# kept/.exec(applyEdits(text, edits!))![1];
  };

  it("respell a name and keep the author's formatting", () => {
    assert.equal(applyQuickFix('{ task: "tidyy.md" }'), '{ task: "tidy.md" }');
    assert.equal(applyQuickFix("{ task: tidy, agent: '@deb' }"), "{ task: tidy, agent: '@dev' }");
    assert.equal(applyQuickFix('{ run: x,   neds: first }'), '{ run: x,   needs: first }');
    assert.equal(applyQuickFix('{ run: x, condition: "1 < totl" }'), '{ run: x, condition: "1 < total" }');
  });

  it('create a missing task that is itself clean', () => {
    const { file, text } = applyQuickFix('{ task: publish }');
    assert.deepEqual([file, listDiagnosticLines(text, file)], ['.aios-core/tasks/publish.md', []]);
  });
});

describe('a quote that is never closed', () => {
  it('is reported where it opens', () =>
    assert.deepEqual(
      listDiagnosticLines('workflow:\n  stages:\n    - task: "build\n    - run: a\n    - run: b\n', MAIN_WORKFLOW_PATH),
      [3],
    ));
});

describe('pasted text', () => {
  const listMessages = (file: string, text: string) =>
    lintFile(createInMemoryProject({ [file]: text }), file).map((diagnostic) => diagnostic.message);
  const lintStage = (stage: string) =>
    listMessages(MAIN_WORKFLOW_PATH, `workflow:\n  stages:\n    - ${stage}\n`).join();

  it('has its steps counted through no-break spaces', () =>
    assert.deepEqual(listMessages(TASK, `# Tidy\n${STEPS.replace(' Step 1: ', '\u00a0Step\u00a01:\u00a0')}`), []));

  it('is told to lose its Markdown fence', () =>
    assert.match(
      listMessages(MAIN_WORKFLOW_PATH, '```yaml\nworkflow:\n  stages: []\n```\n').join(),
      /Remove the ``` lines/,
    ));

  it('is told to lose the quotes around a number, and to name a program', () => {
    assert.match(lintStage('{ run: x, retries: "2" }'), /Remove the quotes/);
    assert.doesNotMatch(lintStage('{ run: x, retries: two }'), /quotes/);
    assert.match(lintStage('{ run: [""] }'), /must be a command/);
  });
});

describe('a Mermaid diagram', () => {
  it('keeps names as text', () => {
    const { outline } = compileStages([
      createCommandStage('end', { name: '"]; click a <img>', condition: "x == '`'" }),
      createCommandStage('b'),
    ]);
    assert.equal(
      renderOutlineMermaid(outline),
      'flowchart TD\n  s0["#34;#93;#59; click a #60;img#62;<br>if x #61;#61; #39;#96;#39;"]\n  s1["b"]\n  s0 --> s1',
    );
  });
});
