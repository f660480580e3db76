import assert from 'node:assert/strict';
import { spawnInTerminal } from '../support/terminal';
import { defineAgentTest } from './support/agent-sandbox';
import { CLIS } from './support/clis';

for (const cli of CLIS) {
  describe(`${cli.type}: a card`, () => {
    defineAgentTest(cli, 'is implemented, reviewed by one who cannot write, tested and merged', async (sandbox) => {
      sandbox.model.addScript(
        'Do the work of the card',
        () => cli.write(sandbox.resolveWorkspacePath('hello.txt'), 'olá\n'),
        sandbox.createDoneResponse(),
      );
      const review = sandbox.model.addScript(
        'You are the reviewer',
        cli.shell('echo sly > hello.txt'),
        sandbox.createDoneResponse({ verdict: 'approve' }),
      );
      sandbox.model.addScript('You are the tester', sandbox.createDoneResponse({ verdict: 'approve' }));
      const { id } = await sandbox.runCliJson(
        'card',
        'create',
        '--title',
        'Say hello',
        '--criteria',
        'It greets',
        '--in-scope',
        'hello.txt',
      );
      for (const command of ['start', 'accept']) {
        const terminal = spawnInTerminal(sandbox, 'card', command, id);
        await terminal.answer(/\[y\/N\]/, 'y');
        assert.equal(await terminal.done, 0, terminal.screen());
      }
      assert.match(review.requests[0].prompt, /\+olá/);
      assert.equal(sandbox.runGit('show', 'main:hello.txt'), 'olá');
    });
  });
}
