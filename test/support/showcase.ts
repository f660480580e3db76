import { BoardFixture } from './board';
import { SHOP_PROJECT_FILES } from './choreography';
import { buildReplyCommand, Sandbox } from './sandbox';

/** A project that has content for every view after `fill` has run. */
export class ShowcaseProject extends Sandbox {
  constructor() {
    super({ ...SHOP_PROJECT_FILES, 'src/a.js': 'old\n' });
    const usage = { inputTokens: 1000, outputTokens: 240, costUsd: 0.04 };
    const review = `echo Reading the diff; sleep 0.5; ${buildReplyCommand({ status: 'done', summary: 'Looks right.', usage })}`;
    const checks = [
      { task: 'review', access: 'read' },
      { id: 'lint', run: 'echo no-unused-vars; exit 1', continue_on_error: true },
      { id: 'docs', run: 'sleep 0.2' },
    ];
    this.writeScriptedAgents({ review }, { board: { checks: ['node --version'] } })
      .writeWorkflow(
        [
          { id: 'build', run: 'sleep 0.2' },
          { type: 'fork', parallel_tasks: checks },
          { id: 'sign-off', type: 'approval', message: 'Ship it?' },
          { id: 'deploy', run: 'true' },
        ],
        { id: 'ship' },
      )
      .commit();
  }

  /** Adds a run that waits for approval, and cards in several statuses. */
  async fill() {
    await this.runCli('run', 'ship');
    const boardFixture = new BoardFixture(this);
    const doneCardId = await boardFixture.start({
      title: 'Export the monthly report as CSV, with a header row',
      sprint: 'Sprint 2',
    });
    const token = await boardFixture.dispatchCard(doneCardId);
    this.write({ 'src/a.js': 'fresh\nlines\n' });
    await boardFixture.move(doneCardId, token, 'review');
    await boardFixture.advanceCard(doneCardId, 'test', 'done');
    const blockedCardId = await boardFixture.start({ title: 'Rotate the keys', owner: 'devops', inScope: ['keys'] });
    await boardFixture.move(
      blockedCardId,
      await boardFixture.dispatchCard(blockedCardId),
      'blocked',
      'No access to the vault',
    );
    const doingCardId = await boardFixture.start({ title: 'Style the menu', owner: 'frontend', inScope: ['menu.css'] });
    await boardFixture.create({ title: 'Publish the export', needs: [doingCardId] });
  }
}
