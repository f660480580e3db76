import assert from 'node:assert/strict';
import { Sandbox } from '../support/sandbox';

const TASK_FILE = '.aios-core/tasks/tidy.md';
const IRREGULAR_TASK_TEXT =
  '\uFEFF---\r\n\r\n# Tidy\r\n\r\n## 🔄 Workflow\r\n\r\n### Step 1: Read\r\n\r\n### Step 2: Write\r\n\r\n```\r\nthis workflow\r\n';

describe('batuta lint', () => {
  let sandbox: Sandbox;
  beforeEach(() => {
    const unrelatedText = 'Follow this workflow: [';
    sandbox = new Sandbox({
      [TASK_FILE]: IRREGULAR_TASK_TEXT,
      'README.md': unrelatedText,
      '.github/workflows/ci.yaml': unrelatedText,
    });
  });

  it('places a finding in a file with a BOM, CRLF, a false front matter, emoji and an open fence', async () => {
    const findings = await sandbox.runCliJson('lint');
    const locatedRules = findings.map(({ file, line, column, rule, severity }) => ({
      file,
      line,
      column,
      rule,
      severity,
    }));
    assert.deepEqual(locatedRules, [
      { file: TASK_FILE, line: 5, column: 7, rule: 'bare-workflow', severity: 'warning' },
    ]);
    assert.deepEqual([findings.code, (await sandbox.runCli('lint', '--strict')).code], [0, 1]);
  });

  it('fixes once, and keeps the rest of the file byte for byte', async () => {
    assert.deepEqual(await sandbox.runCliJson('lint', '--fix'), []);
    assert.equal(sandbox.read(TASK_FILE), IRREGULAR_TASK_TEXT.replace('Workflow', 'Task Workflow'));
    assert.doesNotMatch((await sandbox.runCli('lint', '--fix')).stderr, /Fixed/);
  });

  it('goes on past bad files, with one finding for each, and leaves them as they are', async () => {
    const latin1Bytes = Buffer.from('Siga este workflow, então.', 'latin1');
    sandbox.write({
      '.aios-core/tasks/latin.md': latin1Bytes,
      '.aios-core/workflows/half.yaml': 'workflow:\n  stages:\n    - { task: ti',
      '.batuta/config.yaml': 'limits: 3',
    });
    const findings = await sandbox.runCliJson('lint', '--fix');
    assert.deepEqual(
      [findings.code, findings.map(({ rule }) => rule)],
      [1, ['unreadable-file', 'yaml-syntax', 'bad-value']],
    );
    assert.deepEqual(
      [sandbox.read('.aios-core/tasks/latin.md'), /Task Workflow/.test(sandbox.read(TASK_FILE))],
      [latin1Bytes.toString(), true],
    );
  });

  it('takes paths from any folder, and says which hold nothing of its own', async () => {
    sandbox.writeWorkflow([{ task: 'gone' }]).root = sandbox.resolvePath('.aios-core');
    const findings = await sandbox.runCliJson('lint', 'workflows', './workflows/main.yaml', '../README.md');
    assert.deepEqual(
      findings.map(({ file, rule }) => [file, rule]),
      [['workflows/main.yaml', 'unknown-task']],
    );
    assert.match(findings.stderr, /Nothing to lint in \.\.\/README\.md/);
    assert.equal((await sandbox.runCli('lint', 'absent')).code, 2);
  });

  it('prints the same findings as SARIF and as GitHub annotations', async () => {
    sandbox.write({ '.aios-core/workflows/a, b.yaml': 'workflow:\n  stages: [task: "100%\\n::error::x"]' });
    const findings = await sandbox.runCliJson('lint');
    const { results } = JSON.parse((await sandbox.runCli('lint', '--format', 'sarif')).stdout).runs[0];
    const sarifFindings = results.map(({ ruleId, message, locations: [{ physicalLocation: location }] }) => [
      ruleId,
      message.text,
      decodeURIComponent(location.artifactLocation.uri),
      location.region.startColumn,
    ]);
    assert.deepEqual(
      sarifFindings,
      findings.map(({ rule, message, file, column }) => [rule, message, file, column]),
    );
    const annotations = (await sandbox.runCli('lint', '--format', 'github')).stdout.trimEnd().split('\n');
    assert.equal(annotations.length, findings.length);
    assert.match(
      annotations.at(-1)!,
      /^::error file=\.aios-core\/workflows\/a%2C b\.yaml,line=2,.*title=unknown-task::No task is named "100%25%0A::error/,
    );
  });
});

describe('batuta doc', () => {
  it('writes a page that lints clean, and refreshes only its own part', async () => {
    const sandbox = new Sandbox();
    const pageFile = 'docs/workflows/main.md';
    await sandbox.writeWorkflow([{ type: 'fork', workers: [{ id: 'left', run: 'a | b' }] }]).runCli('doc', 'main');
    assert.match(sandbox.read(pageFile), /```mermaid\nflowchart TD[^]*\| left \| command \| a \\\| b \|/);
    assert.deepEqual(await sandbox.runCliJson('lint'), []);
    sandbox.write({ [pageFile]: `Mine above.\n\n${sandbox.read(pageFile)}\nMine below.\n` });
    await sandbox.writeWorkflow([{ id: 'other', run: 'c' }]).runCli('doc', 'main');
    assert.match(sandbox.read(pageFile), /^Mine above[^]*other[^]*Mine below\.\n$/);
    assert.doesNotMatch(sandbox.read(pageFile), /left/);
  });
});
