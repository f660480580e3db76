import assert from 'node:assert/strict';
import { parser } from '@lezer/markdown';
import { triageRequest } from '../../../src/app/gateway/triage';
import { renderFileMap } from '../../../src/core/gateway/file-map';
import { escapeMarkdownText } from '../../../src/core/gateway/escape-markdown';
import { detectTechStack } from '../../../src/core/gateway/tech-stack';
import { BoardFixture } from '../../support/board';
import { Sandbox } from '../../support/sandbox';
import { createBroadWorkReply, createDirectAnswerReply, createPlannedCard, TWO_CARD_REPLY } from '../../support/triage';

function createTriageFixture(...replies: string[]) {
  const boardFixture = new BoardFixture(
    new Sandbox({ 'src/a.js': '', 'node_modules/x/y.js': '', '.env': 'API_KEY=hunter2hunter2' }),
  );
  const modelRequests: Record<string, string>[] = [];
  const callModel = async (_instructions: string, inputs: Record<string, string>) =>
    replies[modelRequests.push(inputs) - 1];
  return {
    desk: boardFixture,
    asked: modelRequests,
    take: (text = 'Export as CSV') => triageRequest(boardFixture.board, text, callModel),
  };
}

describe('the gateway', () => {
  for (const [changes_files, needs_record, is_broad, level] of [
    [false, false, true, 'L0'],
    [false, true, true, 'L1'],
    [true, true, false, 'L1'],
    [true, false, true, 'L2'],
  ]) {
    it(`derives ${level} from ${[changes_files, needs_record, is_broad]}, whatever level the model claims`, async () => {
      const reply = {
        changes_files,
        needs_record,
        is_broad,
        level: 'L2',
        answer: 'Yes.',
        cards: [createPlannedCard()],
      };
      const { desk: boardFixture, take: submitRequest } = createTriageFixture(
        `\`\`\`json\n${JSON.stringify(reply)}\n\`\`\``,
      );
      assert.equal((await submitRequest()).level, level);
      assert.deepEqual(
        boardFixture.board.store.listCards().map((card) => card.level),
        level === 'L0' ? [] : [level],
      );
    });
  }

  it('leaves dependent cards in To do', async () => {
    const { labels, cards } = await createTriageFixture(TWO_CARD_REPLY).take();
    assert.equal(labels, '[Level: L2 standard development] [Single responsibility: split into 2 cards]');
    assert.deepEqual(
      cards.map(({ status, owner, needs }) => [status, owner, needs]),
      [
        ['todo', 'dev', []],
        ['todo', 'frontend', [cards[0].id]],
      ],
    );
  });

  it("shows the model the project's own files, and no secret", async () => {
    const { asked: modelRequests, take: submitRequest } = createTriageFixture(createDirectAnswerReply('No.'));
    await submitRequest('Is hunter2hunter2 a good key?');
    assert.equal(modelRequests[0].files, 'src/: a.js');
    assert.doesNotMatch(modelRequests[0].request, /hunter2/);
  });

  const createReplyWithSecondCard = (changes: object) =>
    createBroadWorkReply(createPlannedCard(), createPlannedCard(changes));
  for (const [reply, expectedError] of [
    ['Sure!', /not JSON/],
    ['{ "changes_files": true }', /is_broad must be/],
    [createBroadWorkReply(), /has none/],
    [createDirectAnswerReply(' '), /no "answer"/],
    [createReplyWithSecondCard({ hours: 9 }), /exceeds the limit/],
    [createReplyWithSecondCard({ owner: 'wizard' }), /No role/],
    [createReplyWithSecondCard({ scope: [] }), /lacks files in scope/],
    [createReplyWithSecondCard({ scope: ['../other'] }), /relative to the repository root/],
    [createReplyWithSecondCard({ criteria: ['TBD'] }), /ambiguous/],
    [createReplyWithSecondCard({ needs: [2] }), /come before it/],
  ] as const) {
    it(`asks once to repair ${expectedError}, and otherwise creates nothing`, async () => {
      const repairedFixture = createTriageFixture(reply, TWO_CARD_REPLY);
      await repairedFixture.take();
      assert.match(repairedFixture.asked[1].fault, expectedError);
      assert.equal(repairedFixture.desk.board.store.listCardIds().length, 2);
      const failingFixture = createTriageFixture(reply, reply);
      await assert.rejects(failingFixture.take(), expectedError);
      assert.deepEqual([failingFixture.asked.length, failingFixture.desk.board.store.listCardIds()], [2, []]);
    });
  }

  it('goes straight to a card that is named, with no model', async () => {
    const { desk: boardFixture, asked: modelRequests, take: submitRequest } = createTriageFixture();
    const id = await boardFixture.create();
    const { cards, labels } = await submitRequest(`Finish t0001, that is (${id}).`);
    assert.deepEqual([cards.map((card) => card.id), labels], [[id], undefined]);
    await assert.rejects(submitRequest('Finish T0002'), /No card has the id "T0002"/);
    assert.deepEqual([modelRequests, boardFixture.board.store.listCardIds()], [[], [id]]);
  });

  it('fits a large repository in its view, with the files that the request names', () => {
    const paths = Array.from({ length: 5000 }, (_, i) => `packages/p${i % 50}/src/f${i % 700}/file${i}.ts`);
    const fileMap = renderFileMap(paths, 'Mend file4321.ts', 10_000);
    assert.ok(fileMap.length <= 10_000);
    assert.match(fileMap, /packages\/p21\/src\/f121\/file4321\.ts[^]*packages\/p9\/src\/:/);
  });

  it('shows links, images and HTML as text, and keeps code', () => {
    const text = '[a](command:x) ![b](b.png) <img src=c> `d`\n\\[e](f)\n```js\ng\n```\n``[h](i)`\n```\n[j](k)';
    const nodeNames = new Set<string>();
    parser.parse(escapeMarkdownText(text)).iterate({ enter: ({ name }) => void nodeNames.add(name) });
    assert.doesNotMatch([...nodeNames].join(), /Link|Image|HTML|URL/);
    assert.ok(nodeNames.has('InlineCode') && nodeNames.has('FencedCode'));
  });

  it('reads a tech stack from dependencies, not from prose', () => {
    const files = {
      'package.json': '{ "description": "the next express train", "dependencies": { "@angular/core": "1" } }',
      'requirements.txt': 'Django>=5\npytest\n',
    };
    const { languages, backend, frontend, testing } = detectTechStack('.', (path) => files[path]);
    assert.deepEqual(
      [languages, backend, frontend, testing],
      [['JavaScript', 'Python'], ['django'], ['angular'], ['pytest']],
    );
  });
});
