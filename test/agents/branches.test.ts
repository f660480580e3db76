import assert from 'node:assert/strict';
import { defineAgentTest } from './support/agent-sandbox';
import { CLIS } from './support/clis';
import type { ModelScript } from './support/model';

for (const cli of CLIS) {
  describe(`${cli.type}: two agents that write at once`, () => {
    defineAgentTest(cli, "see none of each other's edits, which are merged and then applied", async (sandbox) => {
      const defineBranchTask = (name: string, getOtherScript: () => ModelScript) =>
        sandbox.defineTask(
          name,
          cli.write(`${name}.txt`, `by ${name}\n`),
          cli.shell(`sed -i.bak s/${name}/${name.toUpperCase()}/ shared.txt`),
          // Each agent reads only after the other has edited, so sequential execution would fail.
          async () => {
            await getOtherScript().waitForRequest(2);
            return cli.shell('cat *.txt');
          },
          sandbox.createDoneResponse(),
        );
      const top: ModelScript = defineBranchTask('top', () => bottom);
      const bottom: ModelScript = defineBranchTask('bottom', () => top);
      sandbox
        .write({ '.gitignore': '*.bak\n', 'shared.txt': 'top\n1\n2\n3\nbottom\n' })
        .writeConfig({ allow: ['sed'] });
      const parallel_tasks = ['top', 'bottom'].map((task) => ({ agent: 'dev', task }));
      sandbox.writeWorkflow([{ type: 'fork', parallel_tasks }, { type: 'join' }]);

      const run = await sandbox.commit().runCliJson('run', 'main');
      assert.equal(sandbox.runGit('status', '--porcelain'), '');
      await sandbox.apply(run);
      assert.deepEqual(
        ['top.txt', 'bottom.txt', 'shared.txt'].map((file) => sandbox.read(file)),
        ['by top\n', 'by bottom\n', 'TOP\n1\n2\n3\nBOTTOM\n'],
      );
      const listVisibleEdits = ({ results }: ModelScript) => results[2].match(/TOP|BOTTOM|by \w+/g)?.sort();
      assert.deepEqual(listVisibleEdits(top), ['TOP', 'by top']);
      assert.deepEqual(listVisibleEdits(bottom), ['BOTTOM', 'by bottom']);
    });
  });
}
