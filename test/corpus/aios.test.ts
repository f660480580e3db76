import assert from 'node:assert/strict';
import fs from 'node:fs';
import { parse } from 'yaml';
import { AIOS_WORKFLOWS, createAiosProject } from '../support/aios';
import { spawnInTerminal } from '../support/terminal';

/** Returns the agent of every step in `value`, at any depth, except `system` and `user`. */
function listAgents(value): string[] {
  if (typeof value !== 'object' || value === null) return [];
  const hasAgent = typeof value.agent === 'string' && /^@?(?!system$|user$)[\w-]+$/.test(value.agent);
  return [...(hasAgent ? [value.agent.replace('@', '')] : []), ...Object.values(value).flatMap(listAgents)];
}

/**
 * Runs `batuta run` with `args` in a terminal and enters `answers` in order. Returns the exit code, the ids of the
 * agent stages that ran, and the terminal output.
 */
async function runInTerminal(sandbox, args: string[], ...answers: [RegExp, string][]) {
  const terminal = spawnInTerminal(sandbox, 'run', ...args);
  for (const [promptPattern, answer] of answers) await terminal.answer(promptPattern, answer);
  return { code: await terminal.done, played: sandbox.readMarkerLines().join(' '), screen: terminal.screen() };
}

describe("AIOS's own workflows", () => {
  const sandbox = createAiosProject();
  const files = fs
    .readdirSync(sandbox.root, { recursive: true })
    .map(String)
    .filter((file) => /workflows\/[^/]+\.yaml$/.test(file));

  it('are all here', () => assert.equal(files.length, 17));

  for (const file of files.filter((candidateFile) => !candidateFile.includes('epic-orchestration')))
    it(`${file.split('/').at(-1)} plans each agent's step, and finishes a dry run`, async () => {
      const document = parse(sandbox.read(file));
      const { sequence, phases, steps } = { ...document, ...document.workflow };
      const plannedAgents = (await sandbox.runCliJson('plan', file)).stages.map(({ agent }) => agent);
      for (const agent of listAgents(sequence ?? phases ?? steps)) {
        assert.ok(plannedAgents.includes(agent), `a step of ${agent} is missing`);
        plannedAgents.splice(plannedAgents.indexOf(agent), 1);
      }
      assert.equal((await sandbox.runCliJson('run', file, '--dry-run')).status, 'succeeded');
    });

  it('have one error among them, for the file with no steps', async () => {
    const errors = (await sandbox.runCliJson('lint')).filter(({ severity }) => severity === 'error');
    assert.deepEqual(
      errors.map(({ file, rule }) => [file, rule]),
      [[`${AIOS_WORKFLOWS}/epic-orchestration.yaml`, 'no-stages']],
    );
  });

  it('convert to files with the same plan, in which the advisor finds the forks', async () => {
    const conversionSandbox = createAiosProject();
    const getPlanStructure = ({ stages, edges }) => [
      edges,
      stages.map(({ id, kind, agent, task }) => [id, kind, agent, task]),
    ];
    for (const file of files.filter((candidateFile) => !candidateFile.includes('epic-orchestration'))) {
      assert.equal((await conversionSandbox.runCli('convert', file)).code, 0);
      const [originalPlan, convertedPlan] = await Promise.all(
        [file, file.replace('.yaml', '-batuta.yaml')].map((workflowFile) =>
          conversionSandbox.runCliJson('plan', workflowFile),
        ),
      );
      assert.deepEqual(
        [getPlanStructure(convertedPlan), convertedPlan.code],
        [getPlanStructure(originalPlan), 0],
        file,
      );
    }
    const hints = await conversionSandbox.runCliJson('lint', `${AIOS_WORKFLOWS}/brownfield-discovery-batuta.yaml`);
    assert.deepEqual(
      hints.map(({ message }) => /one, not (\d)/.exec(message)?.[1]),
      ['3', '2'],
    );
  });
});

describe("AIOS's own workflows, with scripted agents", () => {
  const STORY_INPUT_FLAGS = ['--input', 'storyId=7'];

  it('story-development-cycle goes back from a failed validation and a failed review', async () => {
    const sandbox = createAiosProject({ validate: [{ failed: true }], review: [{ failed: true }] });
    const { code, played } = await runInTerminal(sandbox, ['story-development-cycle']);
    assert.deepEqual([code, played], [0, 'create validate create validate implement review implement review']);
  });

  it('qa-loop rejects, fixes and approves', async () => {
    const sandbox = createAiosProject({ review: [{ verdict: 'REJECT' }, { verdict: 'APPROVE' }] });
    const { code, played } = await runInTerminal(sandbox, ['qa-loop', ...STORY_INPUT_FLAGS]);
    assert.deepEqual([code, played], [0, 'review create_fix_request fix_issues review']);
  });

  it('qa-loop escalates at its cap', async () => {
    const sandbox = createAiosProject({ review: Array(9).fill({ verdict: 'REJECT' }) });
    const { code, played } = await runInTerminal(
      sandbox,
      ['qa-loop', ...STORY_INPUT_FLAGS],
      [/Max iterations \(5\)[^]*later/, 'y'],
    );
    assert.deepEqual([code, played], [0, Array(5).fill('review create_fix_request fix_issues').join(' ')]);
  });

  it('spec-pipeline revises a spec, and leaves research out of a simple one', async () => {
    const expectedStagesByComplexity = {
      STANDARD: 'gather assess research spec critique spec critique plan',
      SIMPLE: 'gather assess spec critique spec critique plan',
    };
    for (const [complexity, expectedStages] of Object.entries(expectedStagesByComplexity)) {
      const sandbox = createAiosProject({
        assess: [{ complexity_result: complexity }],
        critique: [{ verdict: 'NEEDS_REVISION' }],
      });
      const { code, played } = await runInTerminal(
        sandbox,
        ['spec-pipeline', ...STORY_INPUT_FLAGS],
        [/pre_flight[^]*later/, 'y'],
      );
      assert.deepEqual([code, played], [0, expectedStages]);
    }
  });

  it('brownfield-discovery asks what only the user knows, and goes to its end', async () => {
    const { code, played } = await runInTerminal(
      createAiosProject(),
      ['brownfield-discovery'],
      [/project has database[^]*later/, 'y'],
      [/qa review approved[^]*later/, 'y'],
      [/Run it again[^]*later/, 'y'],
      [/Run it again[^]*later/, 'n'],
    );
    assert.equal(code, 0);
    assert.match(played, /^system_documentation database_\S+( \S+){7} epic_creation( story_creation-step){2}$/);
  });
});
