import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { CardProject } from '../../support/card-project';
import { isRunning, LOG_STAGE_COMMAND, Sandbox, SPAWN_PROCESS_TREE_COMMAND } from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';

const removePath = (target: string): void => fs.rmSync(target, { recursive: true });

describe('a live run whose storage is lost', () => {
  const FAULTS: [name: string, injectFault: (journalFile: string) => void, expectedMessage: RegExp][] = [
    ['directory is deleted', (file) => removePath(path.dirname(file)), /runs\/\S+ was deleted/],
    ['journal is deleted', removePath, /journal\.jsonl was deleted/],
    ['journal is truncated', (file) => fs.truncateSync(file), /journal\.jsonl was modified or replaced/],
    [
      'journal is replaced by a copy',
      (file) => {
        fs.copyFileSync(file, `${file}.copy`);
        fs.renameSync(`${file}.copy`, file);
      },
      /journal\.jsonl was modified or replaced/,
    ],
    ['owners file is deleted', (file) => removePath(path.join(file, '../owners.jsonl')), /owners\.jsonl was deleted/],
  ];
  for (const [name, injectFault, expectedMessage] of FAULTS)
    it(`stops its processes, saves their edits and exits 1 when its ${name}`, async () => {
      const sandbox = new Sandbox().writeScriptedAgents({
        first: `echo draft > a.txt; ${SPAWN_PROCESS_TREE_COMMAND}; wait`,
        second: LOG_STAGE_COMMAND,
      });
      sandbox.writeWorkflow([{ task: 'first', retries: 1, continue_on_error: true }, { task: 'second' }]).commit();
      const run = sandbox.start('run', 'main');
      const [id, pids] = await Promise.all([run.id(), sandbox.waitForMarker('pids', 3)]);
      injectFault(path.join(sandbox.findRunDirectory(id), 'journal.jsonl'));
      const { code, stderr } = await run.done;
      assert.equal(code, 1);
      assert.match(stderr, expectedMessage);
      assert.deepEqual(pids.filter(isRunning), []);
      assert.deepEqual(sandbox.readMarkerLines('pids'), pids);
      assert.deepEqual(sandbox.readMarkerLines(), []);
      assert.deepEqual(sandbox.listSavedContents(id, 'a.txt'), ['draft']);
    });

  it('starts no stage after one that deletes .git/batuta and succeeds at once', async () => {
    const sandbox = new Sandbox().writeWorkflow([
      { id: 'delete', run: 'rm -r .git/batuta' },
      { id: 'next', run: LOG_STAGE_COMMAND },
    ]);
    const { code, stderr } = await sandbox.commit().runCli('run', 'main');
    assert.equal(code, 1);
    assert.match(stderr, /was stopped because .* was deleted while it ran/);
    assert.deepEqual(sandbox.readMarkerLines(), []);
  });

  it('stops while it waits for an answer at a terminal', async () => {
    const sandbox = new Sandbox().writeWorkflow([{ id: 'gate', type: 'approval', message: 'Ship it?' }]).commit();
    const terminal = spawnInTerminal(sandbox, 'run', 'main');
    await terminal.waitForOutput(/Approve\?/);
    removePath(sandbox.resolvePath('.git/batuta'));
    await terminal.waitForOutput(/was deleted while it ran/);
    assert.equal(await terminal.done, 1);
  });

  async function startCardUntilReview() {
    const sandbox = new CardProject().setAgentScript('review', 'hold never');
    const id = await sandbox.createCardWithCli('a');
    const terminal = await sandbox.confirmCardCommand(['start', id]);
    await sandbox.waitForMarker('never.held');
    return { sandbox, id, terminal };
  }

  it('blocks its card with the reason, and the card starts again with its submitted work', async () => {
    const { sandbox, id, terminal } = await startCardUntilReview();
    removePath(sandbox.resolvePath('.git/batuta/runs'));
    assert.equal(await terminal.done, 1);
    const card = await sandbox.showCard(id);
    assert.equal(card.status, 'blocked');
    assert.match(card.block.reason, /was deleted while it ran/);
    assert.equal(await sandbox.setAgentScript('review', 'approve').runConfirmedCardCommand('start', id), 0);
    assert.equal((await sandbox.showCard(id)).status, 'done');
    assert.equal(sandbox.runGit('show', `batuta/${id}:src/a.js`), 'a\na');
  });

  it("stops a card's run when the board is deleted too", async () => {
    const { sandbox, terminal } = await startCardUntilReview();
    removePath(sandbox.resolvePath('.git/batuta'));
    assert.equal(await terminal.done, 1);
    assert.match(terminal.screen(), /T0001 The run \S+ was stopped because .* was deleted/);
    assert.deepEqual(sandbox.readMarkerLines(), ['a implement', 'a review']);
  });
});
