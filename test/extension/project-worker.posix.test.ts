import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { MessageChannel, Worker } from 'node:worker_threads';
import { wrap } from 'comlink';
import { editCard } from '../../src/app/board/cards';
import '../../src/extension/workers/transfer-handlers';
import { BoardFixture, AUTO_CONFIRM } from '../support/board';
import { writeSyntheticCards } from '../support/synthetic-board';
import { REPOSITORY_ROOT, Sandbox } from '../support/sandbox';

describe('the project worker', () => {
  let fixture: BoardFixture;
  let worker: Worker;
  let callMethod;

  beforeEach(() => {
    fixture = new BoardFixture(new Sandbox().commit());
    const { port1: hostPort, port2: port } = new MessageChannel();
    worker = new Worker(path.join(REPOSITORY_ROOT, 'dist/worker.js'), {
      workerData: { serviceName: 'project', port },
      transferList: [port],
      execArgv: [],
    });
    const endpoint = wrap<{ callMethod(...args: unknown[]): unknown }>(hostPort);
    callMethod = (name, ...args) => endpoint.callMethod(fixture.sandbox.root, name.split('.'), ...args);
  });

  afterEach(() => worker.terminate());

  it('answers another request while it lints many files', async () => {
    const files = Array.from({ length: 300 }, (_, index) => `.aios-core/workflows/workflow-${index}.yaml`);
    fs.mkdirSync(fixture.sandbox.resolvePath('.aios-core/workflows'), { recursive: true });
    for (const file of files) fs.writeFileSync(fixture.sandbox.resolvePath(file), 'workflow: { id: example }\n');

    const lintRequest = callMethod('lintFiles', files);
    const listRequest = callMethod('runs.listRuns');

    assert.equal(await Promise.race([lintRequest.then(() => 'lint'), listRequest.then(() => 'list')]), 'list');
    assert.equal((await lintRequest).length, files.length);
  });

  it('summarizes a cached card again after its file changes', async () => {
    const [cardId, dependencyId] = writeSyntheticCards(fixture.board, 2);
    const getDependencyIds = async () =>
      (await callMethod('board.getCardSummaries', [cardId])).summaries.get(cardId).waitsFor;
    assert.deepEqual(await getDependencyIds(), []);

    await editCard(fixture.board, cardId, { needs: [dependencyId] }, AUTO_CONFIRM);

    assert.deepEqual(await getDependencyIds(), [dependencyId]);
    assert.deepEqual(await callMethod('board.listDependentIds', [dependencyId]), [cardId]);
  });

  it('reports an unreadable card, and summarizes the others', async () => {
    const [readableId, unreadableId] = writeSyntheticCards(fixture.board, 2);
    fs.rmSync(fixture.getLogPath(unreadableId));
    fs.mkdirSync(fixture.getLogPath(unreadableId));

    const { summaries, readErrors } = await callMethod('board.getCardSummaries', [readableId, unreadableId]);

    assert.deepEqual([...summaries.keys()], [readableId]);
    assert.match(readErrors.join(), /EISDIR/);
  });
});
