import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Sandbox } from '../support/sandbox';

const TASK_TEXT = '# Task\n\n## Steps\n\n1. Read\n2. Write\n';

async function assertCommandFails(sandbox: Sandbox, args: string[], expectedMessage: RegExp) {
  const { code, stderr } = await sandbox.runCli(...args);
  assert.match(stderr, expectedMessage);
  assert.notEqual(code, 0);
}

describe('messy input', () => {
  it('is linted for its real fault, or for none', async () => {
    const sandbox = new Sandbox({
      '.aios-core/workflows/cr.yaml': 'workflow:\r  stages:\r    - run: x\r',
      '.aios-core/tasks/cr.md': TASK_TEXT.replaceAll('\n', '\r'),
      '.aios-core/tasks/marked.md': `\uFEFF${TASK_TEXT.replaceAll('\n', '\r\n')}`,
      '.aios-core/tasks/._marked.md': '\0\x05\x16\x07',
      '.aios-core/tasks/reason.md': '<!-- batuta-disable-file missing-steps since it is a note -->\n',
      '.aios-core/tasks/slip.md': `${TASK_TEXT}\n<!-- batuta-disable-file bare_workflow -->\n`,
    }).write({ '.aios-core/tasks/wide.md': Buffer.from(`\uFEFF${TASK_TEXT}`, 'utf16le') });
    fs.symlinkSync('gone.md', sandbox.resolvePath('.aios-core/tasks/link.md'));
    const lines = (await sandbox.runCli('lint')).stdout.split('\n').filter((line) => line.startsWith('.aios-core'));
    assert.deepEqual(lines, [
      '.aios-core/tasks/link.md:1:1: error: This file is a link that leads nowhere. [unreadable-file]',
      '.aios-core/tasks/slip.md:8:26: warning: No rule is named "bare_workflow". Did you mean "bare-workflow"? [bad-value]',
      '.aios-core/tasks/wide.md:1:1: error: This file is not UTF-8 text. Save it as UTF-8. [unreadable-file]',
    ]);
  });

  it('is found in folders whose names have capitals', async () => {
    const sandbox = new Sandbox({
      '.aios-core/Workflows/a.yaml': 'workflow:\n  stages:\n    - task: work\n    - task: gone\n',
      '.aios-core/Tasks/work.md': TASK_TEXT,
    });
    assert.match((await sandbox.runCli('lint')).stdout, /^\.aios-core\/Workflows\/a\.yaml:4:\d+: error: .*"gone".*\n$/);
  });

  it('is refused within a small heap when it is past a limit, or broken all through', async () => {
    const files = {
      tokens: `a: [${'1,'.repeat(2_000_000)}]`,
      maps: `a: [${'{},'.repeat(240_000)}]`,
      commas: `a: [${','.repeat(700_000)}]`,
      escapes: `a: "${'\\q'.repeat(1_500_000)}"`,
    };
    const sandbox = new Sandbox();
    sandbox.env.NODE_OPTIONS = '--max-old-space-size=192';
    for (const [name, text] of Object.entries(files)) {
      const file = `.aios-core/workflows/${name}.yaml`;
      assert.match((await sandbox.write({ [file]: text }).runCli('lint', file)).stdout, /\[(limit|yaml-syntax)\]\n$/);
    }
  });

  it('is imported as the same card, whatever its accents, case and line endings', async () => {
    const boardYaml = 'cards:\n  - id: T0001\n    name: Criação\n    status: done\n';
    const variantYaml = boardYaml.normalize('NFD').replace('name', 'Name').replaceAll('\n', '\r');
    const sandbox = new Sandbox({ 'a.yaml': boardYaml, 'b.yaml': variantYaml });
    const { imported } = await sandbox.runCliJson('board', 'import', 'a.yaml');
    assert.deepEqual(await sandbox.runCliJson('board', 'import', 'b.yaml'), { imported: [], skipped: imported });
  });

  it('names a missing branch and a torn journal, and makes the folder for a trace', async () => {
    const sandbox = new Sandbox().writeWorkflow([{ run: 'echo' }]).commit();
    await assertCommandFails(
      sandbox,
      ['graph', 'explain', '--base', 'nosuch'],
      /No branch or commit is named "nosuch"/,
    );
    const { id } = await sandbox.runCliJson('run', 'main');
    await sandbox.runCli('trace', id, '--output', 'new/folder/trace.html');
    assert.match(sandbox.read('new/folder/trace.html'), /<html/);
    fs.truncateSync(path.join(sandbox.findRunDirectory(id), 'journal.jsonl'), 20);
    await assertCommandFails(sandbox, ['resume', id], /The first line of .* is corrupted/);
  });
});

describe('a name with a path in it', () => {
  it('is refused as the id of a stage, an input or an output, and finds no task', async () => {
    const sandbox = new Sandbox({ 'secret.md': 'Secret.' }).writeWorkflow(
      [
        { id: '../a', run: 'x' },
        { id: 'b', run: 'x', outputs: ['..', 'a\\b', 'C:x', '/x'] },
        { id: 'c', set: { '../c': 1 } },
        { id: 'd', task: '../../secret' },
      ],
      { inputs: ['../e'] },
    );
    const rules = [...(await sandbox.runCli('lint')).stdout.matchAll(/error: .*\[(.*)\]$/gm)].map(([, rule]) => rule);
    assert.deepEqual(rules, [...Array(7).fill('bad-name'), 'unknown-task']);
  });

  it("keeps a workflow's page and its conversion in their folders", async () => {
    const sandbox = new Sandbox({
      '.aios-core/workflows/a.yaml': 'workflow: { id: ../../../x, sequence: [{ agent: dev, action: Go }] }',
    }).writeWorkflow([{ run: 'x' }], { id: 'con' });
    for (const args of [
      ['doc', 'a'],
      ['convert', 'a'],
      ['doc', 'con'],
    ])
      await sandbox.runCli(...args);
    const files = fs
      .readdirSync(sandbox.temporaryDirectory, { recursive: true, encoding: 'utf8' })
      .filter((file) => /\.(md|yaml)$/.test(file));
    assert.deepEqual(
      files
        .map((file) => path.relative(sandbox.root, path.join(sandbox.temporaryDirectory, file)).replaceAll('\\', '/'))
        .sort(),
      [
        '.aios-core/workflows/a-batuta.yaml',
        '.aios-core/workflows/a.yaml',
        '.aios-core/workflows/con.yaml',
        'docs/workflows/--..-..-x.md',
        'docs/workflows/_con.md',
      ],
    );
  });

  it('finds no card and no run', async () => {
    const sandbox = new Sandbox({
      '.batuta/x/journal.jsonl': '{"type":"run","version":1,"project":""}\n',
      '.batuta/board/T0001-aaaa.jsonl': '',
      'b.json': '[{ "id": "../T0001", "name": "A" }]',
    });
    await assertCommandFails(sandbox, ['resume', '../x'], /No run has the id/);
    await assertCommandFails(sandbox, ['card', 'show', '../T0001-aaaa'], /No card/);
    await assertCommandFails(sandbox, ['board', 'import', 'b.json'], /such as T0001/);
  });
});
