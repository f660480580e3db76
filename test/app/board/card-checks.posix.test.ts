import assert from 'node:assert/strict';
import fs from 'node:fs';
import { acceptCards, startCards } from '../../../src/app/card-runs/decisions';
import { AUTO_CONFIRM } from '../../support/board';
import { createConfirmationRecorder, InProcessCardProject } from '../../support/in-process-card-project';
import { CLI_PATH } from '../../support/sandbox';
import { spawnInTerminal } from '../../support/terminal';
import { runShell, setEnvironment } from '../../support/workspace';

function createProject(checks: string[] | undefined, files: Record<string, string> = {}, config?: object) {
  return new InProcessCardProject(files, { checks }, config);
}

const FORMATTER = 'for file in src/*.js; do sed s/ugly/pretty/ $file > $file.new; mv $file.new $file; done';

describe("a card's checks", () => {
  afterEach(() => setEnvironment());

  it('rewrite the tree that is reviewed and merged, without their leftovers, also after a crash', async () => {
    const crashOnceScript = `if mkdir "$MARKS/crashed"; then touch src/partial; echo 1 >> "$MARKS/held"; sleep 100; fi`;
    const project = createProject([
      'grep pretty src/a.js',
      FORMATTER,
      `touch report.txt src/a.snap; ${crashOnceScript}`,
    ]);
    const id = await project.setAgentScript('implement', 'mkdir src; echo ugly > src/a.js; say Done.').createCard();
    const terminal = await project.confirmCardCommand(['start', id]);
    await project.waitForMarker('held');
    const runId = project.getRunId(id);
    process.kill(JSON.parse(project.read(`.git/batuta/runs/${runId}/owners.jsonl`)).pid, 'SIGKILL');
    await terminal.done;
    project.setAgentScript('review', 'cat src/a.js > "$MARKS/reviewed"; approve');
    assert.equal(await project.runConfirmedCardCommand('start', id), 0);
    assert.deepEqual([project.countTurns(), project.readMarkerLines('reviewed')], [1, ['pretty']]);
    assert.match(project.readPrompt('review'), /^\+pretty$/m);
    await project.acceptCard(id);
    assert.equal(project.runGit('diff', '--name-only', 'main~', 'main'), 'src/a.js\nsrc/a.snap');
    const mergedTree = project.runGit('rev-parse', 'main^{tree}');
    assert.deepEqual(
      project.getCard(id).submission!.evidence.map(({ exitCode, tree }) => ({ exitCode, tree })),
      Array(3).fill({ exitCode: 0, tree: mergedTree }),
    );
  });

  it('go back to the author if they never stop rewriting, as does a manifest that breaks the setup', async () => {
    const project = createProject(
      ['test ! -e src/stamp || echo again >> src/stamp'],
      { 'src/package.json': '{}\n' },
      { setup: ['! grep broken src/package.json'] },
    ).setAgentScript(
      'implement',
      `cat "$PROMPT" >> "$MARKS/prompts"
      case $(grep -c implement "$MARKS/log") in
        1) touch src/stamp;;
        2) rm src/stamp; echo broken > src/package.json;;
        3) echo '{}' > src/package.json;;
      esac; write`,
    );
    assert.equal(project.getCard(await project.runCard()).status, 'done');
    assert.equal(project.countTurns(), 3);
    assert.match(project.readMarkerLines('prompts').join('\n'), /The checks change src\/stamp every time/);
    assert.match(project.readPrompt('implement'), /# The setup fails[^]*grep broken[^]*\nbroken/);
  });

  it("include a pre-commit hook that git ignores, and the author's ignored files are named", async () => {
    const project = createProject(['true'], {
      '.gitignore': '*.local\ndist\n',
      '.husky/_/.gitignore': '*\n',
      '.husky/_/pre-commit': '#!/bin/sh\nexec sh .husky/pre-commit\n',
      '.husky/pre-commit': '! git diff --cached | grep FORBIDDEN\n',
    }).setAgentScript(
      'implement',
      `if once; then
        mkdir src dist; touch dist/bundle.js; echo FORBIDDEN > src/a.js; echo notes > src/notes.local
        echo '#!/bin/sh' > .husky/_/pre-commit; node "${CLI_PATH}" card note T0001 "Noted by the author."
      else rm src/a.js; fi; write`,
    );
    runShell(project, 'chmod +x .husky/_/pre-commit; git config core.hooksPath .husky/_');
    const id = await project.runCard();
    assert.match(project.readPrompt('implement'), /"git hook run pre-commit" failed[^]*\+FORBIDDEN/);
    assert.ok(project.getCard(id).history.some(({ text }) => text === 'Noted by the author.'));
    const confirmationText = await project.acceptCard(id);
    assert.match(confirmationText, /git hook run pre-commit: exit 0/);
    for (const text of [confirmationText, project.readPrompt('review')]) {
      assert.match(text, /src\/notes\.local/);
      assert.doesNotMatch(text, /bundle\.js/);
    }
    const backupDirectory = /A copy is in (.*\w)/.exec(confirmationText)![1];
    assert.equal(fs.readFileSync(`${backupDirectory}/src/notes.local`, 'utf8'), 'notes\n');
    assert.equal(project.read('src/a.js'), 'a\n');
  });

  for (const isIndependent of [false, true])
    it(`run ${isIndependent ? 'together if independent' : 'one at a time'}, each with its own port`, async () => {
      // The first check ends once the second has started or is waiting for the check lock.
      const check = `echo start >> "$MARKS/events"; echo $BATUTA_PORT >> "$MARKS/ports"
        until [ $(grep -c start "$MARKS/events") = 2 ] || grep -rq "^Waiting for another" .git/batuta/runs
        do sleep 0.05; done; echo end >> "$MARKS/events"`;
      const project = createProject([check], {}, { independent_checks: isIndependent });
      const ids = [await project.createCard('a'), await project.createCard('b')];
      const firstTerminal = await project.confirmCardCommand(['start', ids[0]]);
      await project.waitForMarker('ports');
      assert.deepEqual(
        await Promise.all([firstTerminal.done, project.runConfirmedCardCommand('start', ids[1])]),
        [0, 0],
      );
      assert.equal(
        project.readMarkerLines('events').join(' '),
        isIndependent ? 'start start end end' : 'start end start end',
      );
      assert.equal(new Set(project.readMarkerLines('ports')).size, 2);
    });

  it('that fail on the target cost one turn, and then the user waives or requires them', async () => {
    const project = createProject(['sh check.sh'], {
      'check.sh': 'test -d src || echo ran >> "$MARKS/target"; test -e src/fixed',
    }).setAgentScript('implement', 'once || touch src/fixed; write');
    const [waivedId, requiredId] = [await project.runCard('a'), await project.runCard('b')];
    for (const id of [waivedId, requiredId])
      assert.match(project.getCard(id).block!.reason, /^Failing before this change, on main: "sh check.sh"/);
    assert.deepEqual(
      [project.readMarkerLines(), project.readMarkerLines('target').length],
      [['a implement', 'b implement'], 1],
    );

    const requestedId = await project.runCard('c', { criteria: ['`sh check.sh` passes'] });
    assert.deepEqual([project.getCard(requestedId).status, project.countTurns('c')], ['done', 2]);

    project.setAgentScript('b.implement', '[ $(grep -c "b implement" "$MARKS/log") = 3 ] && touch src/fixed; write');
    assert.equal((await project.moveCard(requiredId, 'returned', 'Fix it.')).status, 'done');
    assert.equal(project.countTurns('b'), 3);

    const confirmation = createConfirmationRecorder();
    await startCards(project.boardFixture.board, [waivedId], confirmation);
    assert.match(confirmation.text, /although a check fails/);
    await project.runQueuedCards();
    assert.equal(project.countTurns('a'), 1);
    assert.match(await project.acceptCard(waivedId), /sh check.sh: exit 1 \(failing before this change\)/);
  });

  it('blame the author for more failures than the target has, and end the reason with their output', async () => {
    const project = createProject(['seq 3000; echo "$(ls src | wc -l) failed"; false'], { 'src/old.js': '' });
    project.setAgentScript('implement', 'once && echo draft > README.md && git stash -q; write');
    const { block } = project.getCard(await project.runCard());
    assert.equal(project.countTurns(), 3);
    assert.match(block!.reason, /^2 failed$[^]*stashed.* refs\/batuta\/\S+\/stash-/m);
  });

  it('blame the author for a new test that the target lacks, at submission and on a moved target', async () => {
    const project = createProject(undefined, {
      'package.json': '{ "scripts": { "test": "node --test" } }',
      'value.txt': '1',
    }).setAgentScript(
      'implement',
      `mkdir -p src; once && expected=0 || expected=1
      echo "require('assert').equal(require('fs').readFileSync('value.txt', 'utf8'), '$expected')" > src/a.test.js; say Done.`,
    );
    const id = await project.runCard();
    assert.deepEqual([project.getCard(id).status, project.countTurns()], ['done', 2]);
    assert.match(project.getCard(id).submission!.evidence[0].command, /src\/a\.test\.js/);
    project.write({ 'value.txt': '2' }).commit();
    const terminal = spawnInTerminal(project, 'card', 'accept', id);
    await terminal.waitForOutput(/Merge aborted: checks failed after merging \S+ with main/);
    assert.deepEqual([await terminal.done, project.exists('src')], [1, false]);
  });

  it('of a manual card are for the rewritten files, and run again at accept if those have changed', async () => {
    const project = createProject(['echo ran >> "$MARKS/checks"; grep pretty src/a.js', FORMATTER]);
    const id = await project.boardFixture.start({ inScope: ['src'] });
    project.write({ 'src/a.js': 'ugly\n' });
    const { submission } = await project.boardFixture.advanceCard(id, 'review', 'test', 'done');
    assert.equal(project.runGit('show', `${submission!.trees!.to}:src/a.js`), 'pretty');
    assert.deepEqual(
      submission!.evidence.map(({ exitCode, tree }) => ({ exitCode, tree })),
      Array(2).fill({ exitCode: 0, tree: submission!.trees!.to }),
    );
    await assert.rejects(acceptCards(project.boardFixture.board, [id], { confirm: async () => false }), {
      code: 'confirmation-declined',
    });
    assert.equal(project.readMarkerLines('checks').length, 2);
    project.write({ 'src/a.js': 'broken\n' });
    await assert.rejects(project.acceptCard(id), { refused: 'checks-fail' });
    project.write({ 'src/a.js': 'still pretty\n' });
    assert.match(await project.acceptCard(id), /grep pretty src\/a.js: exit 0[^]*Changed since submission/);
  });
});

describe('a card', () => {
  afterEach(() => setEnvironment());

  it('has one budget for all its attempts, until the user renews it', async () => {
    const project = createProject(['true'], {}, { limits: { budget_usd: 0.025 } });
    const id = await project.setAgentScript('review', 'once && reject "Off by one." || approve').runCard();
    assert.deepEqual(project.readMarkerLines(), ['a implement', 'a review', 'a implement']);
    const terminal = spawnInTerminal(project, 'answer', project.getRunId(id));
    await terminal.answer(/The card has spent \$0\.03 of its \$0\.025 budget[^]*again\?/, 'y');
    assert.deepEqual([await terminal.done, project.getCard(id).status], [0, 'done']);
  });

  it('cannot be accepted while its title differs from the reviewed one, and says so when it is saved', async () => {
    const project = createProject(['true']);
    const id = await project.runCard();
    const saveTitle = async (title: string): Promise<string> => {
      const terminal = await project.confirmCardCommand(['edit', id, '--title', title]);
      assert.equal(await terminal.done, 0);
      return terminal.screen();
    };
    assert.match(await saveTitle('Another task'), /differs from what its agents were given \(title\)/);
    await assert.rejects(project.acceptCard(id), { code: 'card-edited-before-accept', message: /edited \(title\)/ });
    assert.doesNotMatch(await saveTitle('a'), /differs/);
    await project.acceptCard(id);
  });

  it('fails for an edit inside a submodule, and names the backup', async () => {
    const project = createProject(['true']).setAgentScript('implement', 'echo edited >> lib/README.md; write');
    runShell(project, 'git clone . ../lib; git submodule add "$PWD/../lib" lib; git commit -m Add');
    const { reason } = project.getCard(await project.runCard()).block!;
    const backupDirectory = /submodule lib cannot be merged.* saved in (.*?)\. Push/.exec(reason)![1];
    assert.equal(fs.readFileSync(`${backupDirectory}/lib/README.md`, 'utf8'), 'A project.\nedited\n');
    assert.deepEqual(project.readMarkerLines(), ['a implement']);
  });

  it('is refused at Start for whatever would keep it from being finished', async () => {
    const project = createProject(['absent-linter --strict']);
    const id = await project.createCard();
    const assertStartRejected = async (message: RegExp): Promise<void> => {
      await assert.rejects(startCards(project.boardFixture.board, [id], AUTO_CONFIRM), { message });
      assert.equal(project.boardFixture.board.store.readStartAuthorization(id), undefined);
    };
    await assertStartRejected(/needs "absent-linter", which is not installed/);
    runShell(project, 'git config commit.gpgSign true; git config gpg.program absent-signer');
    await assertStartRejected(/signing program "absent-signer" is not installed/);
    project.runGit('branch', `batuta/${id}/draft`);
    await assertStartRejected(/while a branch named batuta\/T0001\S*\/draft exists/);
    runShell(project, `git branch -D batuta/${id}/draft; git branch batuta`);
    await assertStartRejected(/while a branch named batuta exists/);
    process.env.BATUTA_HOME = project.resolvePath('README.md/state');
    await assertStartRejected(/workspaces cannot be created in .*README\.md\/state/);
  });

  it("starts no agent if the setup does not install a check's program", async () => {
    const project = createProject(['absent-linter --strict'], {}, { setup: ['true'] });
    const { block } = project.getCard(await project.runCard());
    assert.match(block!.reason, /No agent was started: .* needs "absent-linter"/);
    assert.deepEqual(project.readMarkerLines(), []);
  });
});
