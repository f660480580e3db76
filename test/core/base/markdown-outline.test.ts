import assert from 'node:assert/strict';
import { type TaskStep, listTaskSteps } from '../../../src/core/markdown/steps';
import { listStoryMentions } from '../../../src/core/markdown/story';
import { createInMemoryProject } from '../../support/in-memory';

const FILE = 'file.md';

function assertSteps(text: string, expectedOutline: string): void {
  const formatSteps = (steps: TaskStep[]): string =>
    steps
      .map(
        ({ number = '-', title, children }) =>
          `${number} ${title}${children.length ? ` (${formatSteps(children)})` : ''}`,
      )
      .join(', ');
  for (const newline of ['\n', '\r\n'])
    assert.equal(
      formatSteps(listTaskSteps(createInMemoryProject({ [FILE]: text.replaceAll('\n', newline) }), FILE)),
      expectedOutline,
    );
}

describe('the steps of a task', () => {
  it('nest', () => assertSteps('## Phase 1: Find\n### 1.1 Old\n## Phase 2: Delete', '1 Find (1.1 Old), 2 Delete'));
  it('follow an emoji', () => assertSteps('## 🔍 Passo 1 — Achar\n## 🧹 Passo 2a: Apagar', '1 Achar, 2a Apagar'));
  it('are not modes or examples', () =>
    assertSteps(
      '## Modes\n### 1. Fast\n### 2. Slow\n## Process\n1. **Find**\n## Examples\n### Step 1: A\n### Step 2: B',
      '1 Find',
    ));
  it('are not numbered chapters', () =>
    assertSteps('## 1. Purpose\n## 2. Steps\n1. Find\n2. Delete', '1 Find, 2 Delete'));
  it('carry on under another heading', () =>
    assertSteps(
      '## Before\n### Step 1: A\n### Step 2: B\n## After\n### Step 3: C\n### Step 4: D',
      '1 A, 2 B, 3 C, 4 D',
    ));
  it('may be bold lines', () =>
    assertSteps('## Steps\n**Step 1:** Find\n1. Old\n\n**Step 2:** Delete', '1 Find, 2 Delete'));
  it('may be YAML', () =>
    assertSteps(
      '## Flow\n```yaml\nsteps:\n  - name: Find\n    in: logs\n  - Delete\nnext: 1\n```',
      '- Find, - Delete',
    ));
  it('may be a list in a block', () => assertSteps('## Flujo\n```\n1. Buscar\n2. Borrar\n```', '1 Buscar, 2 Borrar'));
  it('may have no numbers', () => assertSteps('## action_items\n### Find\n### Delete', '- Find, - Delete'));
  it('may be absent', () => assertSteps('# Prune\n\nFrees space.', ''));

  it('have source ranges', () => {
    const text = '### Step 1: Find\r\n\r\nLook.\r\n\r\n### Step 2: Delete\r\n\r\n## Notes';
    const [{ headingRange, fullRange }] = listTaskSteps(createInMemoryProject({ [FILE]: text }), FILE);
    assert.equal(text.slice(headingRange.start, headingRange.end), '### Step 1: Find');
    assert.equal(text.slice(fullRange.start, fullRange.end), '### Step 1: Find\r\n\r\nLook.');
  });

  it('in a YAML block extend to the next step, and the last one to the end of the list', () => {
    const text = '## Workflow\n```yaml\nsteps:\n  - Find\n  - name: Delete\n    force: true\nnotes: none\n```\n';
    const steps = listTaskSteps(createInMemoryProject({ [FILE]: text }), FILE);
    assert.deepEqual(
      steps.map(({ fullRange }) => text.slice(fullRange.start, fullRange.end).trim()),
      ['- Find', '- name: Delete\n    force: true'],
    );
  });
});

describe('the names in a story', () => {
  it('are placed without their markup or extension', () => {
    const text =
      '## 🚀 Execução do Workflow\r\n**Workflow:** [Ship It](a.yaml)\r\n1. **Task 1:** `*pack-app`\r\n- Tarefa 2: sign.md\r\n';
    const mentions = listStoryMentions(createInMemoryProject({ [FILE]: text }), FILE);
    assert.deepEqual(
      mentions.map(({ kind, name }) => `${kind} ${name}`),
      ['workflow Ship It', 'task pack-app', 'task sign'],
    );
    for (const { name, range } of mentions) assert.equal(text.slice(range.start, range.end), name);
  });
});
