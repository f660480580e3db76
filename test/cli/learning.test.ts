import assert from 'node:assert/strict';
import fs from 'node:fs';
import { stringify } from 'yaml';
import { createLightningConfig } from '../support/collectors';
import { Sandbox } from '../support/sandbox';
import { spawnInTerminal } from '../support/terminal';

describe('learning from past runs', () => {
  it('starts the slow stage first, and tells what a fork would save', async () => {
    const createStage = (id, run) => ({ id, run, inputs: [], outputs: [id] });
    const writeOutputCommand = 'touch "$BATUTA_OUTPUTS/$BATUTA_STAGE"';
    const stages = [createStage('quick', writeOutputCommand), createStage('slow', `sleep 0.3; ${writeOutputCommand}`)];
    const sandbox = new Sandbox().writeWorkflow([{ type: 'fork', parallel_tasks: stages }]);
    const runAndGetFirstStage = async () =>
      sandbox
        .readJournal((await sandbox.runCliJson('run', 'main', '--max-parallel', '1')).id)
        .find(({ attempt }) => attempt).key;
    assert.deepEqual([await runAndGetFirstStage(), await runAndGetFirstStage()], ['quick', 'slow']);
    const [diagnostic] = await sandbox.writeWorkflow(stages).runCliJson('lint');
    assert.match(diagnostic.message, /quick, slow .* save about \d+ms/);
  });

  it('tries each variant, then keeps to the one that works', async () => {
    const sandbox = new Sandbox()
      .writeScriptedAgents({ work: 'test "$BATUTA_MODEL" = good' })
      .writeWorkflow([{ task: 'work', variants: [{ model: 'bad' }, { model: 'good' }] }]);
    const selectedVariants = [];
    for (let runIndex = 0; runIndex < 4; runIndex++)
      selectedVariants.push((await sandbox.runCliJson('run', 'main')).stages[0].decision);
    assert.deepEqual(selectedVariants, ['bad', 'good', 'good', 'good']);
  });

  it("prints an RL target's transitions from every run", async () => {
    const sandbox = new Sandbox()
      .writeScriptedAgents({ develop: 'echo 50 > "$BATUTA_OUTPUTS/test_coverage"' })
      .writeWorkflow([{ task: 'develop', outputs: ['test_coverage'] }]);
    await sandbox.runCliJson('run', 'main');
    const { id } = await sandbox.runCliJson('run', 'main');
    const exportTrace = async (format) => (await sandbox.runCli('trace', id, '--format', format)).stdout;
    assert.deepEqual((await exportTrace('transitions')).match(/"target":"[^"]*/g), [
      '"target":"develop',
      '"target":"workflow-orchestration',
    ]);
    assert.equal(JSON.parse(await exportTrace('otlp')).resourceSpans[0].scopeSpans[0].spans.length, 3);
    const { stdout } = await sandbox.write(createLightningConfig(1)).runCli('optimize', 'develop');
    const lines = stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    assert.deepEqual(
      lines.map(({ reward, metrics }) => [reward, metrics.code_quality_score]),
      [
        [0.5, 'unknown'],
        [0.5, 'unknown'],
      ],
    );
  });
});

// This script also acts as the critic and the rewriter. As the task's agent, it writes an uppercase greeting only if
// its prompt contains "Use capitals.".
const AGENT_SCRIPT = `
import fs from 'node:fs';
const { BATUTA_STAGE: stage, BATUTA_INPUTS: inputs, BATUTA_RESULT, MARKS } = process.env;
const prompt = fs.readFileSync(0, 'utf8');
const input = (name) => fs.readFileSync(inputs + '/' + name, 'utf8');
const told = prompt.includes('Use capitals.');
fs.appendFileSync(MARKS + '/log', stage + '\\n');
const outputs = {
  critiquing: () => ({ critique: /failed|not met/.test(input('accounts')) ? 'Use capitals.' : 'Fine.' }),
  rewriting: () => ({ new_prompt: input('prompt') + '\\n' + input('critique') }),
  split: () => ({ workers: JSON.stringify([{ task: 'greet', instructions: told ? 'Use capitals.' : '' }]) }),
}[stage]?.() ?? { greeting: told ? input('name').toUpperCase() : input('name') };
if ('greeting' in outputs) fs.writeFileSync('greeting.txt', outputs.greeting);
fs.writeFileSync(BATUTA_RESULT, JSON.stringify({ status: 'done', outputs, usage: { inputTokens: 10, costUsd: 0.1 } }));
`;
const TASK_FILE = '.aios-core/tasks/greet.md';
const UPPERCASE_CHECK = '! grep -q "[a-z]" greeting.txt';

function createOptimizableProject(
  stage: object = { task: 'greet', inputs: ['name'], outputs: ['greeting'] },
  workflowFields = {},
) {
  const sandbox = new Sandbox({ [TASK_FILE]: '# greet\r\n\r\nGreet them.\r\n', '../agent.mjs': AGENT_SCRIPT });
  return sandbox
    .writeConfig({ runners: { default: { type: 'command', command: ['node', sandbox.resolvePath('../agent.mjs')] } } })
    .writeWorkflow([stage], workflowFields);
}
const createCaseFiles = (target, hasExpectation = true) => ({
  [`.batuta/cases/${target}.yaml`]: stringify({
    cases: ['ana', 'bia', 'caio'].map((name) => ({
      inputs: { name },
      checks: [UPPERCASE_CHECK],
      expect: hasExpectation ? `greeting == '${name.toUpperCase()}'` : undefined,
    })),
  }),
});

describe('batuta optimize', () => {
  it('proposes a diff with its scores, leaves nothing behind, and edits only when told to', async () => {
    const sandbox = createOptimizableProject().write(createCaseFiles('greet')).commit();
    for (const answer of ['n', 'y']) {
      const terminal = spawnInTerminal(sandbox, 'optimize', 'greet');
      await terminal.answer(/stops at 28 runs[^]*Search for a better/, 'y');
      await terminal.answer(
        /Critiquing[^]*\+Use capitals[^]*holdout set: 0.00 before, 1.00 after[^]*Write this/,
        answer,
      );
      assert.equal(await terminal.done, 0);
      assert.equal(sandbox.runGit('status', '--porcelain'), answer === 'y' ? ` M ${TASK_FILE}` : '');
    }
    assert.equal(sandbox.read(TASK_FILE), '# greet\r\n\r\nGreet them.\r\nUse capitals.\r\n');
    assert.deepEqual(
      [sandbox.listWorkspaces(), sandbox.runGit('for-each-ref', 'refs/batuta'), await sandbox.runCliJson('runs')],
      [[], '', []],
    );
    assert.deepEqual(fs.readdirSync(sandbox.resolvePath('.git/batuta/trials')), []);
  });

  it('takes its cases from past runs', async () => {
    const sandbox = createOptimizableProject({
      task: 'greet',
      inputs: ['name'],
      outputs: ['greeting'],
      checks: [UPPERCASE_CHECK],
      repairs: 0,
    }).commit();
    assert.match((await sandbox.runCli('optimize', 'greet')).stderr, /past runs give 0/);
    for (const name of ['ana', 'bia', 'bia']) await sandbox.runCliJson('run', 'main', '--input', `name=${name}`);
    const terminal = spawnInTerminal(sandbox, 'optimize', 'greet', '--rounds', '1');
    await terminal.answer(/2 cases from past runs[^]*\[y/, 'y');
    await terminal.answer(/0.00 before, 1.00 after[^]*Write this/, 'n');
    await terminal.done;
  });

  it("improves the organizer's persona, running only its fork", async () => {
    const forkStage = {
      id: 'split',
      type: 'fork',
      organizer_decision: 'Split it.',
      inputs: ['name'],
      outputs: ['greeting'],
    };
    const sandbox = createOptimizableProject().writeWorkflow(
      [forkStage, { id: 'deploy', run: 'echo deploy >> "$MARKS/log"' }],
      {
        organizer: 'boss',
      },
    );
    sandbox
      .write({ '.aios-core/agents/boss.md': 'You organize.', ...createCaseFiles('workflow-orchestration', false) })
      .commit();
    const terminal = spawnInTerminal(sandbox, 'optimize', 'workflow-orchestration', '--rounds', '1');
    await terminal.answer(/better .aios-core\/agents\/boss.md/, 'y');
    await terminal.answer(/\+Use capitals[^]*Write this/, 'n');
    await terminal.done;
    assert.ok(!sandbox.readMarkerLines().includes('deploy'));
  });

  it('starts nothing without the user, and stops at its cost budget', async () => {
    const sandbox = createOptimizableProject().write(createCaseFiles('greet')).commit();
    assert.deepEqual([(await sandbox.runCli('optimize', 'greet')).code, sandbox.readMarkerLines()], [1, []]);
    const terminal = spawnInTerminal(sandbox, 'optimize', 'greet', '--budget', '0.5');
    await terminal.answer(/\$0.5 [^]*\[y/, 'y');
    await terminal.waitForOutput(/budget is exhausted[^]*No rewrite was tried/);
    assert.equal(await terminal.done, 1);
    assert.ok(sandbox.readMarkerLines().length <= 5);
  });

  it('says so when its runner is broken', async () => {
    const sandbox = createOptimizableProject()
      .write({ ...createCaseFiles('greet'), '../agent.mjs': 'console.log("Not logged in"); process.exit(1)' })
      .commit();
    const terminal = spawnInTerminal(sandbox, 'optimize', 'greet', '--rounds', '1');
    await terminal.answer(/\[y/, 'y');
    await terminal.waitForOutput(/An agent failed.*Not logged in/);
    assert.equal(await terminal.done, 1);
  });

  it('names the place of a bad case', async () => {
    const sandbox = createOptimizableProject()
      .write({ '.batuta/cases/greet.yaml': 'cases:\n  - { input: { name: a } }\n' })
      .commit();
    const { code, stderr } = await sandbox.runCli('optimize', 'greet');
    assert.deepEqual([code, /greet.yaml:2:7.*"inputs"/.test(stderr)], [2, true]);
  });
});
