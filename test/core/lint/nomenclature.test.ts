import assert from 'node:assert/strict';
import { getDocumentKind } from '../../../src/core/project/documents';
import { checkNomenclature } from '../../../src/core/lint/nomenclature';
import type { Diagnostic, TextEdit } from '../../../src/core/base/diagnostic';
import {
  createCommandStage,
  createForkStage,
  createJoinStage,
  createInMemoryProject,
  formatWorkflowYaml,
} from '../../support/in-memory';

const TASK = '.aios-core/tasks/prune-logs.md';
const WORKFLOW = '.aios-core/workflows/ship.yaml';
const STORY = 'docs/stories/1.1.md';
const STEPS = '\n\n### Step 1: List\n\n### Step 2: Delete\n';
const createTaskStage = (task: string) => ({ task });

const LIBRARY = {
  [TASK]: `# Prune logs\n\n## Steps${STEPS}`,
  '.aios-core/tasks/pack-app.md': '# Pack\n\n## Steps\n\n1. Zip it.\n',
  '.aios-core/tasks/sign-app.md': '# Sign\n\n## Steps\n\n1. Find the key.\n2. Sign.\n3. Verify.\n',
  [WORKFLOW]: formatWorkflowYaml([createTaskStage('pack-app'), createTaskStage('sign-app')], { name: 'Ship the App' }),
};

interface FixtureOptions {
  file?: string;
  files?: Record<string, string>;
  message?: RegExp;
}

/**
 * Matches a marker in a fixture. «text» is an expected warning and ‹text› an expected hint. «text⇒new» has a safe fix
 * that replaces `text` with `new`, and «text→new» an unsafe one. ⟦text⇒new⟧ is an edit that a fix makes outside its
 * diagnostic's range.
 */
const MARKER_PATTERN = /([«‹⟦])([^⇒→»›⟧]*)(?:([⇒→])([^»›⟧]*))?[»›⟧]/g;

function assertFixture(rule: string, fixture: string, { file = TASK, files = {}, message }: FixtureOptions = {}): void {
  const lintText = (text: string): Diagnostic[] => {
    const project = createInMemoryProject({ ...LIBRARY, ...files, [file]: text });
    return checkNomenclature(project, file, getDocumentKind(project, file)!);
  };
  const lintWithRule = (text: string): Diagnostic[] => lintText(text).filter((diagnostic) => diagnostic.rule === rule);
  for (const newline of ['\n', '\r\n']) {
    const markedText = fixture.replaceAll('\n', newline);
    const text = markedText.replace(MARKER_PATTERN, '$2');
    if (newline === '\r\n' && !text.includes(newline)) continue;
    const diagnostics = lintWithRule(text);
    const markerEdits = diagnostics.map(({ start, end, severity, fixes }) => {
      const [open, close] = severity === 'hint' ? '‹›' : '«»';
      return { start, end, text: open + text.slice(start, end) + (fixes ? (fixes[0].safe ? '⇒' : '→') : '') + close };
    });
    const expected = markedText.replace(MARKER_PATTERN, (match, open, oldText, arrow = '') =>
      open === '⟦' ? oldText : open + oldText + arrow + match.at(-1),
    );
    assert.equal(applyTextEdits(text, markerEdits), expected);
    if (message) assert.match(diagnostics[0].message, message);

    const fixedText = applyTextEdits(
      text,
      diagnostics.flatMap(({ fixes }) => fixes?.[0].edits ?? []),
    );
    assert.equal(
      fixedText,
      markedText.replace(MARKER_PATTERN, (_match, _open, oldText, arrow, newText) => (arrow ? newText : oldText)),
    );
    assert.deepEqual(
      lintWithRule(fixedText).filter(({ fixes }) => fixes),
      [],
    );
    const originalRules = new Set(lintText(text).map((diagnostic) => diagnostic.rule));
    assert.deepEqual(
      lintText(fixedText).filter((diagnostic) => !originalRules.has(diagnostic.rule)),
      [],
    );
  }
}

function applyTextEdits(text: string, edits: TextEdit[]): string {
  const descendingEdits = edits.toSorted((a, b) => b.start - a.start);
  return descendingEdits.reduce(
    (result, edit) => result.slice(0, edit.start) + edit.text + result.slice(edit.end),
    text,
  );
}

function defineFixtureTests(fixtures: string[], test: (fixture: string) => void): void {
  for (const fixture of fixtures) it(JSON.stringify(fixture).slice(1, -1).slice(0, 110), () => test(fixture));
}

describe('bare-workflow', () => {
  const assertTaskProse = (prose: string): void =>
    assertFixture('bare-workflow', `# Prune logs\n\n${prose}\n\n## Steps${STEPS}`);

  describe('in a heading over the steps', () =>
    defineFixtureTests(
      [
        '«Workflow⇒Task Workflow»',
        '🧹 «WORKFLOW⇒TASK WORKFLOW»',
        '**«Workflow⇒Task Workflow»** ##',
        '«Workflow⇒Task workflow» steps',
        '3. Main «Workflow⇒Task Workflow» (in order)',
        'Cleanup «Workflow⇒Task Workflow»',
        '«Workflow⇒Task Workflow» de Execução',
        'Etapas do «Workflow⇒Task Workflow»',
        'Pasos del «workflow⇒task workflow»',
        '‹Fluxo de Trabalho→Task Workflow›',
        '‹Flujo de trabajo→Task Workflow›',
        'Task Workflow',
        'Git Workflow',
        'Example Workflow',
        'Integration with the Workflow',
        '`workflow`',
      ],
      (title) => assertFixture('bare-workflow', `# Prune logs\n\n## ${title}${STEPS}`),
    ));

  describe("in prose about the task's own steps", () =>
    defineFixtureTests(
      [
        '🎉👩‍💻 Never leave this «workflow⇒task workflow» half done.',
        'Keep to the following «workflow⇒task workflow».',
        'The «workflow⇒task workflow» below frees disk space.',
        'Stop when this\n«workflow⇒task workflow» finds nothing.',
        'Read all of this _«workflow⇒task workflow»_ first.',
        'THIS IS AN INTERACTIVE «WORKFLOW⇒TASK WORKFLOW».',
        'This task uses a cautious «workflow⇒task workflow».',
        'Frees space in a two-step «workflow⇒task workflow».',
        '**Purpose:** «Workflow⇒Task workflow» for freeing disk space.',
        '[[LLM: keep to this «workflow⇒task workflow»]]',
        '- Top\n    - Obey this «workflow⇒task workflow».',
        '**«Workflow⇒Task Workflow»:**\n\n1. List\n2. Delete',
        'Run this «workflow⇒task workflow» weekly. On an error, stop the «workflow⇒task workflow».',
        'On an error, stop the ‹workflow→task workflow›.',
        'This «workflow⇒task workflow» rotates keys. Update them in GitHub Actions.',
        '## Interview\n\nDraw this ‹workflow→task workflow› on a board. Ask where the ‹workflow→task workflow› is slow.',
        '## Errors\n\nAbort this «workflow⇒task workflow».',
        'This task runs the cleanup ‹workflow→task workflow›.',
        'Não pule nenhum passo deste «workflow⇒task workflow».',
        'Siga o «workflow⇒task workflow» abaixo.',
        'Libera espaço com um «workflow⇒task workflow» de 2 etapas.',
        'Esta tarea sigue un «workflow⇒task workflow» estricto.',
        'Ejecuta el siguiente «workflow⇒task workflow».',
        'Revisa este ‹flujo de trabajo→task workflow› cada mes.',
      ],
      assertTaskProse,
    ));

  describe('not for anything else', () =>
    defineFixtureTests(
      [
        'Type `run this workflow` or see [this workflow](a.md).',
        'Open this workflow.yaml, this workflow_id or https://example.com/this/workflow.',
        '```\nthis workflow\n```\n\n~~~\n## Workflow\n~~~\n\n    this workflow',
        '> ```\n> this workflow\n> ```',
        '<!--\nthis workflow\n-->',
        'This task is part of a three-phase workflow.',
        'This task runs last in the release workflow.',
        'This task creates a workflow for the night shift.',
        'Leave this GitHub Actions workflow alone.',
        'Open `.github/workflows/ci.yml`. This workflow runs on each push.',
        'It should not slow your workflow or the approval workflow.',
        'This workflow coordinates several agents.',
        '**Workflow:** `nightly`',
        'Use the following workflow:\n\n1. `*pack-app`\n2. `*sign-app`',
        '## Workflow\n\n`pack-app` → `prune-logs`',
        '## Workflow\n\nCalled by `nightly.yaml`.',
        'Esta task faz parte do workflow de entrega.',
        'El workflow de aprobación sigue igual.',
      ],
      assertTaskProse,
    ));

  it('tells a title that names the task from one that names its object', () => {
    assertFixture('bare-workflow', `# Log Pruning «Workflow⇒Task Workflow»${STEPS}`);
    assertFixture(
      'bare-workflow',
      `# Validate a Workflow\n\nLoad this workflow.\n\n## «Workflow⇒Task Workflow»${STEPS}`,
    );
    assertFixture('bare-workflow', `# Criar workflow\n\nSalve este workflow.${STEPS}`);
  });

  it('reads task docs', () =>
    assertFixture('bare-workflow', '# Prune Logs «Workflow⇒Task Workflow»\n\nThis «workflow⇒task workflow» is short.', {
      file: 'docs/tasks/prune-logs-workflow.md',
    }));

  it('keeps links to a heading that it changes', () =>
    assertFixture('bare-workflow', `See [below](#⟦workflow⇒task-workflow⟧).\n\n## «Workflow⇒Task Workflow»${STEPS}`));

  it('reads only the sentences of front matter', () =>
    assertFixture(
      'bare-workflow',
      `---\nworkflow: this workflow\ndescription: A guided «workflow⇒task workflow» to free space\n---${STEPS}`,
    ));

  it('reads on after a leading rule', () =>
    assertFixture('bare-workflow', `---\n\n## «Workflow⇒Task Workflow»${STEPS}\n---\n`));

  it('reads an underlined heading', () => assertFixture('bare-workflow', `«Workflow⇒Task Workflow»\n--------${STEPS}`));

  it('stops at a fence that is never closed, unless its list item ends', () => {
    assertFixture('bare-workflow', 'Do this «workflow⇒task workflow».\n\n```\nDo this workflow.');
    assertFixture('bare-workflow', '- Run:\n  ```\n  this workflow\n\nDo this «workflow⇒task workflow».');
  });
});

describe('task-workflow-misuse', () => {
  const RULE = 'task-workflow-misuse';
  defineFixtureTests(
    [
      'This «task workflow⇒workflow» coordinates three agents.',
      '«Task workflows⇒Workflows» chain several tasks.',
      'A «task-workflow⇒workflow» that runs `pack-app` and then `sign-app`.',
      'THE «TASK WORKFLOW⇒WORKFLOW» SPANS MULTIPLE TASKS.',
      'O «task workflow⇒workflow» orquestra várias tasks.',
      'El «task workflow⇒workflow» coordina varios agentes.',
      'The task workflow runs three checks.',
      'The task workflow runs before other tasks.',
      'The task workflow describes what other agents need.',
      'A task workflow never spans several tasks.',
      'A multi-task workflow coordinates several agents.',
      'Several agents take part, and each has a task workflow.',
      '`The task workflow coordinates several agents.`',
    ],
    (prose) =>
      [TASK, STORY, '.aios-core/agents/dev.md'].forEach((file) => assertFixture(RULE, prose + STEPS, { file })),
  );

  it("reads a workflow's name and description, and no other field", () => {
    const stages = '  stages:\n    - run: echo this task workflow\n';
    const workflowHeader =
      'workflow:\n  name: Ship «Task Workflow⇒Workflow»\n  description: |\n    This «task workflow⇒workflow» ships.\n';
    assertFixture(RULE, workflowHeader + stages, { file: WORKFLOW });
    assertFixture(RULE, `workflow:\n  name: Create Task Workflow\n${stages}`, { file: WORKFLOW });
    assertFixture(RULE, 'workflow:\n  name: "Ship Task Workflow\n', { file: WORKFLOW });
  });

  it("reads a workflow doc's title, and a story's label", () => {
    assertFixture(RULE, '# Ship «Task Workflow⇒Workflow»\n', { file: 'docs/workflows/ship.md' });
    assertFixture(RULE, '**«Task Workflow⇒Workflow»:** ship\n', { file: STORY });
  });
});

describe('file-name', () => {
  const cases: [file: string, fixture: string, message?: RegExp][] = [
    ['.aios-core/tasks/PruneOld_logs.md', '«# Prune»\n', /"prune-old-logs\.md"/],
    ['.aios-core/tasks/revisão-2.md', '# Revisão\n'],
    ['.aios-core/tasks/README.md', '# Tasks\n'],
    ['.aios-core/tasks/ship.yaml', '«workflow:»\n', /workflows\/ folder/],
    ['.aios-core/tasks/table.yaml', '‹rows: 1›\n'],
    ['.aios-core/workflows/Night Run.yaml', '«workflow:»\n', /"night-run\.yaml"/],
    ['.aios-core/workflows/night.yml', '‹workflow:›\n', /"night\.yaml"/],
    ['.aios-core/workflows/ship.md', '«# Ship»\n', /docs\/workflows\/ship\.md/],
    ['.aios-core/workflows/index.md', '# All\n'],
    ['docs/tasks/prune-logs-workflow.md', '# Prune\n'],
    ['docs/tasks/prune-logs-workflow.pt.md', '# Limpar\n'],
    ['docs/tasks/prune-logs.md', '«# Prune»\n', /"prune-logs-workflow\.md"/],
    ['docs/tasks/prune-log-workflow.md', '‹# Prune›\n', /Did you mean "prune-logs-workflow\.md"/],
    ['docs/tasks/ship.md', '«# Ship»\n', /docs\/workflows\/ship\.md/],
    ['docs/workflows/ship.md', '# Ship\n'],
    ['docs/workflows/ship-workflow.md', '«# Ship»\n', /"ship\.md"/],
    ['docs/workflows/pack-app.md', '«# Pack»\n', /docs\/tasks\/pack-app-workflow\.md/],
    ['docs/workflows/shop.md', '‹# Shop›\n', /Did you mean "ship\.md"/],
  ];
  for (const [file, fixture, message] of cases) it(file, () => assertFixture('file-name', fixture, { file, message }));
});

describe('missing-steps', () => {
  const insertedSection = '## Step-by-Step Execution\n\n### Step 1: Name the first step\n';
  defineFixtureTests(
    [
      `«# Prune→# Prune»\n\nFrees space.\n⟦→\n${insertedSection}⟧`,
      `«# Prune→# Prune»\n\n## Modes\n\n### 1. Fast\n\n### 2. Careful\n\n## Steps\n\n⟦→${insertedSection}⟧`,
      `«→${insertedSection}»`,
      '## Instruções\n\nApague os logs antigos.',
      '## Procedimiento\n\n- Listar\n- Borrar',
      '## Fase 1 — Listar',
      '# Prune\n\n1. List\n2. Delete',
      '```yaml\ntask:\n  steps:\n    - list\n```',
      '# Prune\n\n```\nnever closed\n\n## Steps\n\n1. List',
    ],
    (fixture) => assertFixture('missing-steps', fixture),
  );
  it('leaves a README alone', () => assertFixture('missing-steps', '# Tasks', { file: '.aios-core/tasks/README.md' }));
});

describe('step-numbering', () => {
  const createStepHeadings = (numbers: string): string => numbers.replace(/(\S+) ?/g, '### Step $1: Act\n\n');
  defineFixtureTests(
    [
      '1 2 «4⇒3» ⟦5⇒4⟧',
      '1 2 «2⇒3» ⟦3⇒4⟧',
      '1 «3⇒2» ⟦2⇒3⟧ 4',
      '«2⇒1» ⟦3⇒2⟧',
      '01 «03⇒02»',
      '1 «3a⇒2a» ⟦3b⇒2b⟧',
      '1.1 «1.3⇒1.2» 2.1',
      '0 1 2',
      '1 2 2.5 3',
      '1 2a 2b 3',
      '1 2-4 5',
    ],
    (numbers) => assertFixture('step-numbering', `## Steps\n\n${createStepHeadings(numbers)}`),
  );
  defineFixtureTests(
    [
      `## Phase 1\n\n${createStepHeadings('1 2')}## Phase 2\n\n${createStepHeadings('1 2')}## Phase 3\n\n${createStepHeadings('3 4')}`,
      `${createStepHeadings('1 «3→2»')}If it fails, repeat step 3.`,
      '## Passo 1\n\n## Passo «3⇒2»\n\n### ⟦3⇒2⟧.1 Listar\n\n### ⟦3⇒2⟧.2 Apagar',
      '## Modes\n\n### 1. Fast\n\n### 3. Careful',
      '### Step 1: List\n\n### Step 2: Delete (option A)\n\n### Step 2: Archive (option B)',
      '### Step 1: List\n\n#### Step 2: Sort\n\n### Step 3: Delete',
      '### Step 1: List\n\n```\n### Step 2: Sort\n```\n\n### Step 3: Delete',
      '## Steps\n\n1. List\n2. Sort\n«4⇒3». Delete',
      '## Steps\n\n1. List\n1. Sort\n1. Delete',
      '## Steps\n\n1. List\n   1. Old\n   2. New\n2. Delete',
    ],
    (fixture) => assertFixture('step-numbering', fixture),
  );
  it('says which fault it is', () => {
    assertFixture('step-numbering', createStepHeadings('1 «1⇒2»'), { message: /Two steps/ });
    assertFixture('step-numbering', createStepHeadings('1 «3⇒2» ⟦2⇒3⟧'), { message: /out of order/ });
    assertFixture('step-numbering', createStepHeadings('1 «3⇒2»'), { message: /from 1 to 3/ });
  });
});

describe('story-workflow', () => {
  const assertStory = (body: string, options?: FixtureOptions): void =>
    assertFixture('story-workflow', `# Story\n\n## Workflow Execution\n\n${body}\n\n## Notes\n\n- Task 1: \`other\``, {
      file: STORY,
      ...options,
    });
  const PACK = '- Task 1: `pack-app` (task workflow: 1 step)\n';
  defineFixtureTests(
    [
      `**Workflow:** Ship the App\n${PACK}- Task 2: \`sign-app\` (task workflow: 3 passos)`,
      `**Workflow:** \`ship\`\n${PACK}- Tarea 2: sign-app («1⇒3»⟦ paso⇒ pasos⟧)`,
      '- `pack-app` («4⇒1»⟦ steps⇒ step⟧)',
      `**Workflow:** «Ship teh App→Ship the App»`,
      `**Workflow:** ship\n${PACK}- Task 2: \`«sing-app→sign-app»\``,
      `**Workflow:** ship\n${PACK}- Task 2: \`«prune-logs»\``,
      `**Workflow:** ‹ship›\n${PACK}`,
      '**Workflow:** {{name}}\n- Task 1: [name]\n- Task 2: TBD\n- Task 3: Ask the team first',
      '```\n**Workflow:** unknown\n```',
    ],
    (body) => assertStory(body),
  );
  it('does not judge tasks by a broken workflow', () =>
    assertStory('**Workflow:** ship\n- Task 1: `prune-logs`', { files: { [WORKFLOW]: 'workflow: [' } }));
  it('does not count steps that a broken fence may hide', () =>
    assertStory('- Task 1: `prune-logs` (3 steps)', { files: { [TASK]: `${STEPS}\`\`\`\n### Step 3: Report` } }));
});

describe('workflow-doc', () => {
  const assertWorkflowDoc = (stages: object[], fixture: string, message?: RegExp): void =>
    assertFixture('workflow-doc', fixture, {
      file: 'docs/workflows/ship.md',
      files: { [WORKFLOW]: formatWorkflowYaml(stages) },
      message,
    });
  const forkStages = [createForkStage(createCommandStage('a'), createCommandStage('b')), createJoinStage()];
  const DIAGRAM = '```mermaid\nflowchart\n```\n';
  it('asks for a diagram of a fork', () => assertWorkflowDoc(forkStages, '‹# Ship›\n\nIt forks.', /no diagram/));
  it('asks for a diagram of a conditional', () =>
    assertWorkflowDoc(
      [{ type: 'conditional', condition: 'true', if_true: [createCommandStage('a')] }],
      '‹# Ship›\n',
      /no diagram/,
    ));
  it('asks for a word on the fork', () => assertWorkflowDoc(forkStages, `‹# Ship›\n\n${DIAGRAM}`, /never mentions/));
  it('is content with both', () => assertWorkflowDoc(forkStages, `# Ship\n\nRodam em paralelo.\n\n${DIAGRAM}`));
  it('asks nothing for a plain sequence', () =>
    assertWorkflowDoc([createCommandStage('a'), createCommandStage('b')], '# Ship\n'));
});

describe('nomenclature, on a megabyte of one thing', () => {
  const units = [
    ' ',
    'a',
    '1',
    '1.',
    '`',
    '[',
    '*',
    '#',
    '-',
    '> ',
    '- ',
    '(',
    '\n',
    '](#',
    'step ',
    '@a ',
    '<!--',
    '```x ',
  ];
  const phrases = [
    'this workflow [`a` ',
    'task workflow spans many tasks ',
    '## Workflow\n',
    '### Step 2\n',
    '## Steps\n',
    '1. a\n',
  ];
  for (const unit of [...units, ...phrases])
    it(JSON.stringify(unit), function () {
      // A quadratic algorithm would take minutes on this input, and exceed the timeout.
      this.timeout(20_000);
      const line = unit.repeat(1e6 / unit.length);
      const prefixes = [
        [TASK, '## Workflow\n'],
        [TASK, '# This workflow '],
        [TASK, '## Steps\n1. a\n3. '],
        [TASK, '---\n'],
        [TASK, '## Steps\n- a\n  ```yaml\n  steps:\n  '],
        [STORY, '## Workflow Execution\n- Task 1: '],
      ];
      // A phrase produces thousands of diagnostics, which is slow, so it is tested with only the first prefix.
      for (const [file, prefix] of phrases.includes(unit) ? prefixes.slice(0, 1) : prefixes) {
        const project = createInMemoryProject({ [file]: `${prefix}${line} this workflow` });
        checkNomenclature(project, file, getDocumentKind(project, file)!);
      }
    });
});
