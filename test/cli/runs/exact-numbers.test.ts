import assert from 'node:assert/strict';
import { Sandbox } from '../../support/sandbox';

const WORKFLOW = `
workflow:
  id: main
  inputs:
    given: number
    defaults: { default: { id: 9007199254740995 } }
  stages:
    - id: produce
      run: echo produce >> "$MARKS/log"; echo '[9007199254740993]' > "$BATUTA_OUTPUTS/ids"
      outputs: { ids: json }
    - id: gate
      run: test -e "$MARKS/open"
    - id: compute
      set: { literal: 9007199254740999, next: 'ids[0] + 8' }
    - id: each
      for_each: ids
      inputs: [given, defaults, literal, next]
      run: cd "$BATUTA_INPUTS"; for name in item given defaults literal next; do echo "$(cat $name)"; done >> "$MARKS/log"
`;

describe('a 64-bit integer', () => {
  it('is unchanged in inputs, defaults, set, for_each and --json, after a resume', async () => {
    const sandbox = new Sandbox({ '.aios-core/workflows/main.yaml': WORKFLOW });
    const run = await sandbox.runCliJson('run', 'main', '--input', 'given=9007199254740997');
    assert.match(run.error, /^gate/);
    sandbox.appendMarker('open');
    const { stdout, stderr } = await sandbox.runCli('resume', run.id, '--json');
    assert.deepEqual(
      sandbox.readMarkerLines(),
      [
        'produce',
        '9007199254740993',
        '9007199254740997',
        '{"id":9007199254740995}',
        '9007199254740999',
        '9007199254741001',
      ],
      stderr,
    );
    assert.match(stdout, /"next": 9007199254741001/);
  });

  it("is unchanged in an AIOS workflow's config", async () => {
    const sandbox = new Sandbox({
      '.aios-core/workflows/main.yaml':
        'workflow:\n  config: { account: 9007199254740993 }\n  steps:\n    - { id: audit, agent: dev, action: "Audit ${config.account}" }\n',
    });
    await sandbox.runCli('convert', 'main');
    assert.match(sandbox.read('.aios-core/workflows/main-batuta.yaml'), /Audit 9007199254740993/);
  });
});
