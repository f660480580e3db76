import assert from 'node:assert/strict';
import { connectMcpClient } from '../../support/mcp';
import { loadFixture } from '../../support/repository-fixture';

describe('a card whose run has died', () => {
  it('is blocked before an MCP tool reads it', async () => {
    const { sandbox, identifiers } = loadFixture('version-1-repositories/cards');
    const id = identifiers['manual-doing'];
    const authorizationFile = `.git/batuta/board/local/${id}.json`;
    const { content, config } = JSON.parse(sandbox.read(authorizationFile));
    const engine = { target: 'main', due: false, run: 'dead-run', runs: ['dead-run'] };
    sandbox.write({
      [authorizationFile]: JSON.stringify({ content, config, engine }),
      [`.git/batuta/board/local/engine/${id}`]: '',
    });
    const { client, call } = await connectMcpClient(sandbox, '--board');
    const card = await call('card_show', { id }).finally(() => client.close());
    assert.equal(card.status, 'blocked');
    assert.equal(card.block.reason, 'The run was interrupted.');
  });
});
