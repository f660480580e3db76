import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { ExportedTrace } from '../../../src/core/trace/display';
import { Sandbox } from '../../support/sandbox';
import { createClaudeSession, toJsonLines } from '../../support/transcripts';

const MARKUP = '</script><!--<script><img src=x>';

const extractTraceData = (html: string): ExportedTrace => JSON.parse(/id="trace-data">(.*?)<\/script>/.exec(html)![1]);

describe('batuta trace', () => {
  it('writes one file with the run in it, its markup as data and its secrets masked', async () => {
    const sandbox = new Sandbox({ '.env': 'API_KEY=hunter2-hunter2\n' }).writeWorkflow([
      {
        id: 'say',
        run: `echo '${MARKUP}'; cat "$BATUTA_INPUTS/key" | tee "$BATUTA_OUTPUTS/said"`,
        inputs: ['key'],
        outputs: ['said'],
      },
    ]);
    const { id } = await sandbox.runCliJson('run', 'main', '--input', 'key=hunter2-hunter2');
    const { code, stdout } = await sandbox.runCli('trace', id.slice(-4), '--format', 'html');
    assert.equal(code, 0);
    assert.deepEqual(extractTraceData(stdout).contents[0], {
      inputs: [['key', '***']],
      outputs: [['said', '***']],
      log: `${MARKUP}\n***`,
    });
    assert.doesNotMatch(stdout, /hunter2|<img|<link|url\((?!"?data:)/);
    assert.equal(stdout.match(/<\/script/g)?.length, 2);
    assert.equal((await sandbox.runCli('trace', id, '--output', 'out.html')).stdout, '');
    assert.equal(sandbox.read('out.html'), stdout);
  });

  it('shows what a torn journal still holds', async () => {
    const sandbox = new Sandbox().writeWorkflow(['a', 'b'].map((id) => ({ id, run: 'true' })));
    const { id } = await sandbox.runCliJson('run', 'main');
    const entries = sandbox.readJournal(id);
    const retainedEntries = entries.slice(0, entries.findIndex(({ key }) => key === 'b') + 1);
    fs.writeFileSync(
      path.join(sandbox.findRunDirectory(id), 'journal.jsonl'),
      `${toJsonLines([...retainedEntries, '{"torn', { type: 'hologram' }])}{"type":"fini`,
    );
    const { code, stdout, stderr } = await sandbox.runCli('trace', id);
    const { trace } = extractTraceData(stdout);
    assert.deepEqual([code, trace.status], [0, 'interrupted']);
    assert.deepEqual(
      trace.spans.filter(({ stage }) => stage).map(({ status }) => status),
      ['succeeded', 'interrupted'],
    );
    assert.match(stderr, /Corrupted lines of the journal/);
  });

  it("keeps the logs of a wide run within bounds, and a failure's first", async () => {
    const sandbox = new Sandbox().writeWorkflow([
      { id: 'loud', for_each: 'items', run: 'yes | head -c 20000' },
      { id: 'bad', run: 'echo the reason; exit 1' },
    ]);
    const { id } = await sandbox.runCliJson(
      'run',
      'main',
      '--input',
      `items=${JSON.stringify([...Array(200).keys()])}`,
    );
    const { stdout } = await sandbox.runCli('trace', id);
    const { trace, contents } = extractTraceData(stdout);
    assert.ok(stdout.length < 5e6);
    assert.match(trace.notices.join(), /leaves out the logs and values of \d+ stages/);
    assert.equal(contents[trace.spans.findIndex(({ name }) => name === 'bad')].log, 'the reason\n');
  });

  it('takes a transcript, and says what it skipped', async () => {
    const sandbox = new Sandbox({
      'talk.jsonl': toJsonLines([...createClaudeSession('/project', MARKUP), { type: 'hologram' }]),
    });
    const { stdout, stderr } = await sandbox.runCli('trace', 'talk.jsonl');
    assert.equal(extractTraceData(stdout).trace.title, `claude: ${MARKUP}`);
    assert.match(stderr, /Unknown records .*hologram/);
  });

  it('refuses bad input in a line', async () => {
    const sandbox = new Sandbox({ 'notes.md': '# Notes' });
    for (const [args, expectedMessage] of [
      [['notes.md'], /is not a Claude Code or Codex transcript/],
      [['gone.jsonl'], /does not exist/],
      [['zzzz'], /No run has the id/],
      [['zzzz', '--format', 'pdf'], /Allowed choices/],
    ] as const) {
      const { code, stdout, stderr } = await sandbox.runCli('trace', ...args);
      assert.deepEqual([code, stdout], [2, '']);
      assert.match(stderr, expectedMessage);
    }
  });
});
