import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { formatStatusHistory } from '../support/card-project';
import { loadFixture } from '../support/repository-fixture';
import { REPOSITORY_ROOT, Sandbox } from '../support/sandbox';
import { spawnInTerminal } from '../support/terminal';

// Batuta wrote these fixtures, and users have files in the same format. Never edit them: add a directory for each new
// format.
const FIXTURE_DIRECTORY = path.join(REPOSITORY_ROOT, 'test/fixtures/version-1');

describe('what version 1 stored', () => {
  const readFixture = (file: string) => fs.readFileSync(path.join(FIXTURE_DIRECTORY, file));
  const sandbox = new Sandbox({
    '.aios-core/workflows/release.yaml': readFixture('release.yaml'),
    '.batuta/config.yaml': readFixture('config.yaml'),
  }).commit();
  fs.cpSync(path.join(FIXTURE_DIRECTORY, 'stored'), sandbox.resolvePath('.git/batuta'), { recursive: true });

  it('opens as a whole board', async () => {
    const cards = await Promise.all(['1', '2', '3'].map((id) => sandbox.runCliJson('card', 'show', id)));
    assert.deepEqual(
      cards.map((card) => [card.title, card.trouble, formatStatusHistory(card)]),
      [
        ['pay', undefined, 'todo doing review returned doing review test done accepted'],
        ['Export as CSV', undefined, 'todo doing review'],
        ['later', undefined, 'todo'],
      ],
    );
    const [acceptedCard, cardInReview, dependentCard] = cards;
    assert.deepEqual(
      acceptedCard.submission.verdicts.map(({ by }) => by),
      ['reviewer', 'domain billing', 'skill audit', 'qa'],
    );
    assert.deepEqual(
      [cardInReview.history.at(-1).text, dependentCard.needs],
      ['Mind the commas, e não os acentos.', [cardInReview.id]],
    );
  });

  it('lists its runs, and traces their stages', async () => {
    const runs = await sandbox.runCliJson('runs');
    assert.deepEqual(
      runs.map(({ workflow, status }) => `${workflow} ${status}`),
      ['release failed', 'card succeeded', 'card failed'],
    );
    assert.match((await sandbox.runCli('trace', runs[1].id, '--format', 'otlp')).stdout, /implement[^]*review[^]*qa/);
  });

  it('resumes a run, and keeps what had finished', async () => {
    sandbox.appendMarker('ready');
    const { status, outputs } = await sandbox.runCliJson('resume', (await sandbox.runCliJson('runs'))[0].id);
    assert.deepEqual([status, outputs.n, sandbox.readMarkerLines()], ['succeeded', 2, []]);
  });
});

describe('a run that release 887718a left in worktrees', () => {
  it('resumes after a failure without repeating the finished agent, and applies', async () => {
    const { sandbox, identifiers } = loadFixture('version-1-repositories/failed-run');
    const [{ id, status }] = await sandbox.runCliJson('runs');
    assert.deepEqual({ id, status }, { id: identifiers.run, status: 'failed' });
    sandbox.appendMarker('ready');
    const report = await sandbox.runCliJson('resume', id);
    assert.equal(report.status, 'succeeded', report.stderr);
    assert.deepEqual(sandbox.readMarkerLines(), ['polish']);
    const { code, stderr } = await sandbox.runCli('apply', id);
    assert.equal(code, 0, stderr);
    assert.equal(sandbox.read('feature.txt'), 'written\npolished\n');
    assert.equal(sandbox.read('notes.txt'), 'Uncommitted.\n');
    assert.equal(sandbox.exists('draft.txt'), false);
    assert.deepEqual(sandbox.listSavedContents(id, 'draft.txt'), ['partial']);
  });

  for (const shouldResumeFirst of [false, true]) {
    const source = shouldResumeFirst ? 'that a resume names' : 'that "runs" names before any resume';
    it(`resumes once its conflict is resolved in the directory ${source}, and applies`, async () => {
      const { sandbox, identifiers } = loadFixture('version-1-repositories/conflicted-run');
      const waitingRun = shouldResumeFirst
        ? await sandbox.runCliJson('resume', identifiers.run)
        : (await sandbox.runCliJson('runs'))[0];
      assert.equal(waitingRun.status, 'waiting');
      const [{ conflict }] = waitingRun.needs;
      assert.deepEqual(conflict.files, ['shared.txt']);
      const conflictedFile = path.join(conflict.folder, 'shared.txt');
      assert.match(fs.readFileSync(conflictedFile, 'utf8'), /^<{7} .*\nleft\n={7}\nright\n>{7} /);
      fs.writeFileSync(conflictedFile, 'both\n');
      const report = await sandbox.runCliJson('resume', identifiers.run);
      assert.equal(report.status, 'succeeded', report.stderr);
      assert.deepEqual(sandbox.readMarkerLines(), []);
      assert.deepEqual(sandbox.readMarkerLines('merged'), ['both']);
      const { code, stderr } = await sandbox.runCli('apply', identifiers.run);
      assert.equal(code, 0, stderr);
      assert.equal(sandbox.read('shared.txt'), 'both\n');
      assert.equal(sandbox.runGit('status', '--porcelain'), ' M shared.txt\n?? left.txt\n?? right.txt');
    });
  }
});

describe('the cards that release 887718a left', () => {
  let sandbox: Sandbox;
  let identifiers: Record<string, string>;
  before(() => ({ sandbox, identifiers } = loadFixture('version-1-repositories/cards')));

  async function confirmCommand(prompt: RegExp, input: string, ...args: string[]): Promise<void> {
    const terminal = spawnInTerminal(sandbox, ...args);
    await terminal.answer(prompt, input);
    assert.equal(await terminal.done, 0, terminal.screen());
  }
  const getCard = (title: string) => sandbox.runCliJson('card', 'show', identifiers[title]);

  it('open without corruption, each in the status that ends its title', async () => {
    const cards = await sandbox.runCliJson('card', 'list');
    assert.equal(cards.length, 18);
    for (const { title, status, trouble } of cards)
      assert.deepEqual({ title, status, trouble }, { title, status: title.split('-').at(-1), trouble: undefined });
  });

  it('move with a token that was dispatched before the upgrade', async () => {
    const flags = ['--token', identifiers.token, '--to', 'blocked', '--reason', 'No disk space.'];
    assert.equal((await sandbox.runCliJson('card', 'move', identifiers['manual-doing'], ...flags)).status, 'blocked');
  });

  for (const title of ['manual-done', 'engine-done'])
    it(`accept ${title}, whose change is then in the target`, async () => {
      await confirmCommand(/\[y\/N\]/, 'y', 'card', 'accept', identifiers[title]);
      assert.equal((await getCard(title)).status, 'accepted');
      assert.equal(sandbox.runGit('show', `main:src/${title}.js`), title);
      assert.equal(sandbox.runGit('status', '--porcelain'), '');
      assert.deepEqual(sandbox.readMarkerLines(), []);
    });

  it('continue a blocked run without repeating its finished agents', async () => {
    await confirmCommand(/\[y\/N\]/, 'y', 'card', 'start', identifiers['engine-blocked']);
    assert.equal((await getCard('engine-blocked')).status, 'done');
    assert.deepEqual(sandbox.readMarkerLines(), ['engine-blocked qa']);
  });

  it('continue a waiting run with an answer, and merge onto a target that has moved', async () => {
    const earlierCount = sandbox.readMarkerLines().length;
    await confirmCommand(/Your answer/, 'UTF-8', 'answer', (await getCard('engine-review')).progress.run);
    assert.deepEqual(sandbox.readMarkerLines().slice(earlierCount), ['engine-review review', 'engine-review qa']);
    await confirmCommand(/\[y\/N\]/, 'y', 'card', 'accept', identifiers['engine-review']);
    assert.equal(sandbox.runGit('show', 'main:src/engine-review.js'), 'engine-review');
  });
});
