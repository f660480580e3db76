// Writes the repository fixtures of a release:
//   BATUTA_TEST_CLI=<release>/dist/cli.js npx tsx scripts/write-fixtures.ts test/fixtures/<new directory>
import assert from 'node:assert/strict';
import path from 'node:path';
import { CardProject } from '../test/support/card-project';
import { saveFixture } from '../test/support/repository-fixture';
import { LOG_STAGE_COMMAND, Sandbox } from '../test/support/sandbox';

// The config is committed, so its runner's command must have no absolute path.
const RUNNERS = { default: { type: 'command', command: ['sh', '-c', '. "$MARKS/../agent.sh"'] } };
// Reflogs would otherwise record this machine's user and host names.
const GIT_CONFIG = { '../home/.gitconfig': '[user]\n\tname = Test\n\temail = test@example.invalid\n' };

const RUN_AGENT = `cat > /dev/null
${LOG_STAGE_COMMAND}
case $BATUTA_STAGE in
  write) echo written > feature.txt;;
  left|right) echo $BATUTA_STAGE > shared.txt; touch $BATUTA_STAGE.txt;;
  polish) test -e "$MARKS/ready" || { echo partial > draft.txt; exit 1; }; echo polished >> feature.txt;;
esac
printf %s '{"status":"done","summary":"Done.","outputs":{"note":"From the agent."},"usage":{"inputTokens":10,"costUsd":0.01}}' > "$BATUTA_RESULT"
`;

function createRunProject(tasks: string[], stages: object[]): Sandbox {
  const sandbox = new Sandbox({ ...GIT_CONFIG, '../agent.sh': RUN_AGENT, 'shared.txt': 'base\n' });
  for (const task of tasks) sandbox.write({ [`.aios-core/tasks/${task}.md`]: `# ${task}\n\nEdit the files.\n` });
  return sandbox.writeConfig({ runners: RUNNERS, isolation: 'worktree' }).writeWorkflow(stages).commit();
}

async function writeFailedRun(outputDirectory: string): Promise<void> {
  const sandbox = createRunProject(
    ['write', 'polish'],
    [
      { task: 'write', outputs: ['note'], checks: ['test -f feature.txt'] },
      { task: 'polish', inputs: ['note'] },
    ],
  );
  const report = await sandbox.write({ 'notes.txt': 'Uncommitted.\n' }).runCliJson('run', 'main');
  assert.equal(report.status, 'failed');
  await saveFixture(sandbox, outputDirectory, { run: report.id });
}

async function writeConflictedRun(outputDirectory: string): Promise<void> {
  const sandbox = createRunProject(
    ['left', 'right'],
    [
      { type: 'fork', parallel_tasks: [{ task: 'left' }, { task: 'right' }] },
      { id: 'after', run: 'cp shared.txt "$MARKS/merged"' },
    ],
  );
  const report = await sandbox.runCliJson('run', 'main');
  assert.equal(report.needs[0].kind, 'conflict');
  await saveFixture(sandbox, outputDirectory, { run: report.id });
}

async function writeCards(outputDirectory: string): Promise<void> {
  const sandbox = new CardProject(GIT_CONFIG);
  const board = { checks: ['test ! -e broken'], roles: { dev: { wip: 20 }, frontend: { wip: 1 } } };
  sandbox.writeConfig({ runners: RUNNERS, board }).runGit('commit', '--all', '--amend', '--no-edit');
  // The first commit's config has this sandbox's path.
  sandbox.runGit('reflog', 'expire', '--expire=all', '--all');
  sandbox.runGit('prune');
  const identifiers: Record<string, string> = {};
  const createCard = async (title: string, ...flags: string[]): Promise<string> =>
    (identifiers[title] = await sandbox.createCardWithCli(title, '--sprint', 'S1', '--hours', '2', ...flags));
  const startEngineCard = async (title: string, ...flags: string[]): Promise<string> => {
    const id = await createCard(title, ...flags);
    await sandbox.runConfirmedCardCommand('start', id);
    return id;
  };
  const startManualCard = async (title: string, ...statuses: string[]): Promise<string> => {
    const id = await createCard(title);
    await sandbox.runConfirmedCardCommand('start', id, '--manual');
    for (const status of statuses) {
      const { token } = await sandbox.runCliJson('card', 'dispatch', id, '--format', 'json');
      if (status === 'review') sandbox.write({ [`src/${title}.js`]: `${title}\n` }).commit();
      const move = await sandbox.runCli('card', 'move', id, '--to', status, '--token', token, '--summary', 'Moved.');
      assert.equal(move.code, 0, move.stderr);
    }
    return id;
  };

  await createCard('todo', '--contract', 'Keep the API.', '--out-of-scope', 'docs', '--question', 'Which format?');
  await sandbox.runConfirmedCardCommand('accept', await startEngineCard('engine-accepted'));
  await sandbox.runConfirmedCardCommand('accept', await startManualCard('manual-accepted', 'review', 'test', 'done'));
  await sandbox.runConfirmedCardCommand(
    'move',
    await startManualCard('manual-cancelled'),
    '--to',
    'cancelled',
    '--reason',
    'Obsolete.',
  );
  await startManualCard('manual-blocked', 'blocked');
  await startManualCard('manual-returned', 'review', 'returned');
  await startManualCard('manual-review', 'review');
  await startManualCard('manual-test', 'review', 'test');
  await startManualCard('manual-done', 'review', 'test', 'done');
  identifiers.token = (await sandbox.runCliJson('card', 'dispatch', await startManualCard('manual-doing'))).token;

  await startEngineCard('engine-done');
  sandbox.setAgentScript('engine-blocked.qa', 'exit 1').setAgentScript('engine-cancelled.review', 'exit 1');
  await startEngineCard('engine-blocked');
  await sandbox.runConfirmedCardCommand(
    'move',
    await startEngineCard('engine-cancelled'),
    '--to',
    'cancelled',
    '--reason',
    'Obsolete.',
  );
  // An engine card stays in doing, review or test without a process only while its run waits for an answer.
  const askQuestion = `printf %s '{"status":"question","summary":"Which encoding?"}' > "$BATUTA_RESULT"`;
  for (const stage of ['engine-doing.implement', 'engine-review.review', 'engine-test.qa'])
    sandbox.setAgentScript(stage, askQuestion);
  const returnedId = await startEngineCard('engine-returned', '--assignee', 'frontend');
  const doingId = await startEngineCard('engine-doing', '--assignee', 'frontend');
  await startEngineCard('engine-review');
  await startEngineCard('engine-test');
  // These two cards are queued: one waits for the WIP limit of `frontend`, and one for its dependency.
  await sandbox.runConfirmedCardCommand('move', returnedId, '--to', 'returned', '--reason', 'Count from zero.');
  await startEngineCard('engine-todo', '--needs', doingId);

  for (const { title, status } of await sandbox.runCliJson('card', 'list'))
    assert.equal(status, title.split('-').at(-1));
  await saveFixture(sandbox, outputDirectory, identifiers);
}

const [outputDirectory] = process.argv.slice(2);
assert.ok(outputDirectory && process.env.BATUTA_TEST_CLI, 'Set BATUTA_TEST_CLI, and pass the output directory.');
void Promise.all([
  writeFailedRun(path.join(outputDirectory, 'failed-run')),
  writeConflictedRun(path.join(outputDirectory, 'conflicted-run')),
  writeCards(path.join(outputDirectory, 'cards')),
]);
