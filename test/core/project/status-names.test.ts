import assert from 'node:assert/strict';
import { parseCardStatus } from '../../../src/core/project/card-enums';

describe('a status name', () => {
  it('is accepted as its stored value, its former label or its current label', () => {
    for (const name of ['returned', 'Returned', 'Devuelto', 'Changes Requested', 'Cambios solicitados'])
      assert.equal(parseCardStatus(name), 'returned', name);
  });
});
