import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Board } from '../../../src/app/board/board';
import { createCard } from '../../../src/app/board/cards';
import { CardScheduler } from '../../../src/app/card-runs/card-scheduler';
import { prepareAutomatedStart } from '../../../src/app/card-runs/start';
import { openProject } from '../../../src/app/project/open';
import { startRun } from '../../../src/app/runs/start';
import { loadWorkflow } from '../../../src/app/workflows/load';
import { createFakeRunners, FAKE_RUNNER_CONFIG } from '../../support/fake-runner';
import { Sandbox } from '../../support/sandbox';

describe('injected runners', () => {
  const originalEnv = { ...process.env };
  let sandbox: Sandbox;

  beforeEach(() => {
    sandbox = new Sandbox({ '.aios-core/tasks/greet.md': 'Write a greeting.\n' });
    sandbox.writeConfig({ ...FAKE_RUNNER_CONFIG, board: { checks: [] } });
    Object.assign(process.env, sandbox.env);
  });

  afterEach(() => {
    for (const name of Object.keys(sandbox.env)) delete process.env[name];
    Object.assign(process.env, originalEnv);
  });

  it('execute the agent stages of a run, with one message each', async () => {
    sandbox.writeWorkflow([{ task: 'greet', outputs: ['greeting'] }]);
    const messages: string[] = [];
    const runners = createFakeRunners(({ message }) => {
      messages.push(message);
      return Promise.resolve({ value: { status: 'done', outputs: { greeting: 'Hello' } } });
    });
    const workflow = loadWorkflow(openProject(sandbox.root), '.aios-core/workflows/main.yaml');
    const run = await startRun(workflow, { inputs: {}, runners });
    await run.done;
    assert.equal(run.view.ended?.status, 'succeeded');
    assert.equal(run.view.outputs.greeting, 'Hello');
    assert.equal(messages.length, 1);
    assert.match(messages[0], /Write a greeting\./);
  });

  it("execute the agent stages of a card's run", async () => {
    const board = new Board(openProject(sandbox.commit().root));
    const cardInput = { title: 'Greet', description: 'Greet.', criteria: ['It greets'], inScope: ['greeting.txt'] };
    const { card } = await createCard(board, cardInput);
    await board.write((await prepareAutomatedStart(board, [card])).authorize);
    const runners = createFakeRunners(({ access, workingDirectory, outputs }) => {
      if (access === 'write') fs.writeFileSync(path.join(workingDirectory, 'greeting.txt'), 'Hello\n');
      const values = outputs.map(({ name }) => [name, name === 'verdict' ? 'approve' : 'Fine.']);
      return Promise.resolve({ value: { status: 'done', summary: 'Done.', outputs: Object.fromEntries(values) } });
    });
    const scheduler = new CardScheduler(
      board,
      { onRun() {}, onStartError: (_id, reason) => assert.fail(reason) },
      runners,
    );
    await scheduler.startQueuedCards();
    await scheduler.waitUntilIdle();
    const { status, block } = board.getCard(card.id);
    assert.equal(status, 'done', block?.reason);
    assert.equal(sandbox.runGit('show', `batuta/${card.id}:greeting.txt`), 'Hello');
  });
});
