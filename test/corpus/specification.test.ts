import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { resolveCorpusPath } from '../support/corpus';
import { REPOSITORY_ROOT, Sandbox, getStageStatuses } from '../support/sandbox';

/** Returns, verbatim, the YAML examples in the nomenclature specification whose top-level key is `key`. */
function extractExamples(key: string) {
  const text = fs.readFileSync(resolveCorpusPath('../spec/nomenclature.pt.txt'), 'utf8');
  return [...text.matchAll(new RegExp(`^${key}:\\n(?:[ \\t].*\\n)+`, 'gm'))].map(([example]) => example);
}

async function runExample(workflow: string, ...inputs: string[]) {
  const sandbox = new Sandbox({ 'example.yaml': workflow });
  await sandbox.runCli('init', '--command', `node "${path.join(REPOSITORY_ROOT, 'test/support/scripted-agent.mjs')}"`);
  const report = await sandbox
    .commit()
    .runCliJson('run', 'example.yaml', ...inputs.flatMap((input) => ['--input', input]));
  assert.equal(report.status, 'succeeded', report.stderr);
  assert.doesNotMatch(report.stderr, /warning/);
  return report;
}

describe("the specification's examples, with the tasks that init ships", () => {
  const workflows = extractExamples('workflow').filter((example) => example.includes('stages:'));
  const findExamplesById = (id: string) => workflows.filter((example) => example.includes(`id: ${id}\n`));

  it('are all covered here', () => assert.equal(workflows.length, 6));

  it('run in sequence', async () => {
    const [firstExample, secondExample] = findExamplesById('story-development-workflow');
    for (const example of [firstExample, secondExample])
      assert.ok((await runExample(example, 'requirements_doc=x')).outputs.qa_report);
    assert.ok((await runExample(findExamplesById('sequential-story-development')[0])).outputs.qa_report);
  });

  it('fork and join, with an organizer and without', async () => {
    const [exampleWithOrganizer, exampleWithoutOrganizer] = findExamplesById('parallel-validation-workflow');
    assert.equal(
      (await runExample(exampleWithOrganizer)).outputs.validation_complete,
      'validation_complete from join-validation',
    );
    const report = await runExample(exampleWithoutOrganizer);
    assert.deepEqual(
      [report.outputs.validation_complete.branches.length, getStageStatuses(report).deploy],
      [3, 'succeeded'],
    );
  });

  it('branch on a condition', async () => {
    for (const environment of ['production', 'staging']) {
      const deployedStages = (
        await runExample(findExamplesById('conditional-deployment')[0], `environment=${environment}`)
      ).stages.filter(({ id, status }) => id.endsWith('-deploy') && status === 'succeeded');
      assert.deepEqual(
        deployedStages.map(({ id }) => id),
        [`${environment}-deploy`],
      );
    }
  });

  it('take the fork and join fragments as stages', async () => {
    const stageFragments = [...extractExamples('fork'), ...extractExamples('join')].map(
      (fragment) => `  - ${fragment.replaceAll('\n', '\n    ').trimEnd()}\n`,
    );
    for (const [isValidationNeeded, expectedStatus] of [
      [true, 'succeeded'],
      [false, 'skipped'],
    ]) {
      const report = await runExample(
        `workflow:\n  stages:\n${stageFragments.join('')}`,
        `validation_needed=${isValidationNeeded}`,
      );
      assert.deepEqual(
        report.stages.map((stage) => stage.status),
        Array(5).fill(expectedStatus),
      );
    }
  });
});
