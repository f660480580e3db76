import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { getPidNamespace } from '../../../src/system/process/identity';
import { withLock } from '../../../src/system/process/lock';
import { Sandbox } from '../../support/sandbox';

describe('withLock', () => {
  const directory = new Sandbox().root;
  const acquireLock = () => withLock(directory, async () => 'acquired', { signal: AbortSignal.timeout(300) });

  it('takes over the claim of a dead process at once', async () => {
    fs.writeFileSync(path.join(directory, `1-a-${process.pid}-00-${getPidNamespace()}`), '');
    assert.equal(await acquireLock(), 'acquired');
  });

  it('honours a claim from another PID namespace until its heartbeat stops', async () => {
    const claimPath = path.join(directory, '1-a-1-00-other');
    fs.writeFileSync(claimPath, '');
    await assert.rejects(acquireLock(), { name: 'AbortError' });
    fs.utimesSync(claimPath, 1, 1);
    assert.equal(await acquireLock(), 'acquired');
  });
});
