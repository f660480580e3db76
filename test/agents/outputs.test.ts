import assert from 'node:assert/strict';
import { defineAgentTest } from './support/agent-sandbox';
import { CLIS } from './support/clis';
import { findStrictSchemaErrors } from './support/strict-schema';

for (const cli of CLIS) {
  describe(`${cli.type}: outputs`, () => {
    defineAgentTest(cli, 'come back typed in the reply, and reach the next stages', async (sandbox) => {
      const outputs = { title: 'text', score: 'number', risky: 'boolean', files: 'json' };
      const values = { title: 'Revisão "final"', score: 0, risky: false, files: [{ path: 'a.js' }] };
      const measure = sandbox.defineTask(
        'measure',
        sandbox.createDoneResponse({ ...values, files: JSON.stringify(values.files) }),
      );
      const report = sandbox.defineTask('report', sandbox.createDoneResponse());
      const run = await sandbox.run([
        { agent: 'dev', task: 'measure', outputs },
        { agent: 'dev', task: 'report', inputs: ['title', 'files'], condition: 'score == 0 && !risky' },
        { id: 'keep', run: 'cp "$BATUTA_INPUTS/files" "$BATUTA_OUTPUTS/copy"', inputs: ['files'], outputs: ['copy'] },
      ]);
      assert.equal(run.status, 'succeeded', run.stderr);
      assert.deepEqual(run.outputs, { ...values, copy: '[{"path":"a.js"}]' });
      assert.match(report.requests[0].prompt, /Revisão "final"[^]*\[\{"path":"a\.js"\}\]/);
      assert.deepEqual(findStrictSchemaErrors(measure.requests[0].schema!), []);
    });

    defineAgentTest(cli, 'keep a 64-bit integer, as a number and inside JSON', async (sandbox) => {
      sandbox.defineTask('measure', sandbox.createDoneResponse({ id: '9007199254740993', ids: '[9007199254740995]' }));
      sandbox.writeWorkflow([{ agent: 'dev', task: 'measure', outputs: { id: 'number', ids: 'json' } }]);
      const { stdout } = await sandbox.runCli('run', 'main', '--json');
      assert.match(stdout, /"id": 9007199254740993,\s+"ids": \[\s+9007199254740995\s/);
    });

    defineAgentTest(
      cli,
      'can be long: written to the outputs folder, and read from the inputs folder',
      async (sandbox) => {
        const essay = Array.from({ length: 5000 }, (_, i) => `Line ${i} of the essay`).join('\n');
        // The scripted model takes the paths from the prompt, as a real model must.
        sandbox.defineTask(
          'draft',
          ({ prompt }) => cli.write(`${/write it to (.+)<name>/.exec(prompt)![1]}essay`, `${essay}\n`),
          sandbox.createDoneResponse({ essay: null }),
        );
        const proofread = sandbox.defineTask(
          'proofread',
          ({ prompt }) => cli.shell(`tail -n 1 "${/Too long to show here: read (.+)\./.exec(prompt)![1]}"`),
          sandbox.createDoneResponse(),
        );
        const run = await sandbox.run([
          { agent: 'dev', task: 'draft', outputs: ['essay'] },
          { agent: 'dev', task: 'proofread', access: 'read', inputs: ['essay'] },
        ]);
        assert.equal(run.status, 'succeeded', run.stderr);
        assert.equal(run.outputs.essay, essay);
        assert.match(proofread.results[0], /Line 4999 of the essay/);
      },
    );

    defineAgentTest(cli, 'are not needed: a stage without any still has a valid schema', async (sandbox) => {
      const script = sandbox.defineTask('tidy', sandbox.createDoneResponse());
      const run = await sandbox.run([{ agent: 'dev', task: 'tidy' }]);
      assert.equal(run.status, 'succeeded', run.stderr);
      assert.equal(sandbox.listEntries(run, 'finished')[0].summary, 'All done.');
      assert.deepEqual(findStrictSchemaErrors(script.requests[0].schema!), []);
    });
  });
}

describe("the check for OpenAI's strict rules", () => {
  it('finds an open object, an optional property and a value of any type', () => {
    const outputs = { type: 'object', properties: { plan: {} }, required: [] };
    const schema = { type: 'object', properties: { outputs }, required: ['outputs'], additionalProperties: false };
    assert.deepEqual(findStrictSchemaErrors(schema), [
      'schema.outputs must forbid additional properties',
      'schema.outputs must require exactly its properties',
      'schema.outputs.plan cannot have no type',
    ]);
  });
});
