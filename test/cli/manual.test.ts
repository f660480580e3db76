import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { parseReply } from '../../src/core/agent/reply';
import { readLightningConfig } from '../../src/core/learning/lightning';
import { openProject } from '../../src/system/storage/project';
import { connectMcpClient } from '../support/mcp';
import { REPOSITORY_ROOT, Sandbox } from '../support/sandbox';
import { spawnInTerminal } from '../support/terminal';

const readRepositoryFile = (file: string) => fs.readFileSync(path.join(REPOSITORY_ROOT, file), 'utf8');
// The lint rules' pages are excluded, because a separate test covers them.
const MANUAL_PAGES = [
  'README.md',
  ...fs.readdirSync(path.join(REPOSITORY_ROOT, 'docs')).flatMap((page) => (page.endsWith('.md') ? `docs/${page}` : [])),
];

const AGENT_SCRIPT = `case $BATUTA_STAGE in implement|develop) mkdir -p src/export; echo csv > src/export/csv.js;; esac
exec node "${path.join(REPOSITORY_ROOT, 'test/support/scripted-agent.mjs')}"`;

async function createProject() {
  const sandbox = new Sandbox({ '../agent.sh': AGENT_SCRIPT, 'package.json': '{ "scripts": { "test": "true" } }' });
  await sandbox.runCli('init', '--command', `sh "${sandbox.resolvePath('../agent.sh')}"`);
  return sandbox.commit();
}

/** Runs each of `lines` in a terminal and answers any confirmation prompt with `y`. Returns the combined output. */
async function runCommandLines(sandbox: Sandbox, lines: string[]) {
  let terminalOutput = '';
  for (const line of lines) {
    const expandedLine = line
      .replace('<run>', () => /Run (\d\S+)/.exec(terminalOutput)![1])
      .replace('--token …', () => /--token \S+/.exec(terminalOutput)![0]);
    const [program, ...args] = [...expandedLine.matchAll(/"([^"]*)"|#.*|[^\s"]+(?:"[^"]*")?/g)].flatMap(
      ([word, quoted]) => (word.startsWith('#') ? [] : (quoted ?? word.replaceAll('"', ''))),
    );
    if (program === 'npm' || program.includes('=')) {
      // These commands build, test or benchmark Batuta itself, so only the existence of their npm scripts is checked.
      for (const [, script] of line.matchAll(/npm (?:run )?(start|test|bench)/g))
        assert.ok(JSON.parse(readRepositoryFile('package.json')).scripts[script], line);
      continue;
    }
    assert.equal(program, 'batuta');
    const terminal = spawnInTerminal(sandbox, ...args);
    await terminal.answer(/\[y\/N\]/, 'y').catch(() => undefined);
    assert.equal(await terminal.done, 0, `${line}\n${terminal.screen()}`);
    terminalOutput += terminal.screen();
  }
  return terminalOutput;
}

const CASES = JSON.stringify({
  cases: ['a', 'b', 'c'].map((name) => ({ inputs: { story_file: name }, checks: ['true'] })),
});

/** Creates the card, the workflow and the case files that the commands in `example` require. */
async function setUpPrerequisites(sandbox: Sandbox, example: string) {
  if (/card start/.test(example) && !/card create/.test(example))
    await sandbox.runCli('card', 'create', '--title', 'Export as CSV', '--criteria', 'It opens', '--in-scope', 'src');
  if (/optimize/.test(example)) {
    const forkStage = { type: 'fork', organizer_decision: 'Split it.', tasks: ['build'] };
    sandbox.writeWorkflow([forkStage, { type: 'join' }], { id: 'review', organizer: 'aios-master' });
    for (const target of ['develop-story', 'workflow-orchestration'])
      sandbox.write({ [`.batuta/cases/${target}.yaml`]: CASES });
    sandbox.commit();
  }
}

/** Checks for examples whose first line is a comment with a file path, selected by a pattern on that path. */
const CHECKS_BY_FILE_PATTERN: [RegExp, (sandbox: Sandbox, example: string) => Promise<unknown>][] = [
  [
    /^\.bmad-core/,
    (sandbox) => runCommandLines(sandbox, ['batuta run next-story --dry-run', 'batuta lint --strict .bmad-core']),
  ],
  [
    /^\.agents/,
    async (sandbox) =>
      assert.match(await runCommandLines(sandbox, ['batuta graph explain src/billing/a.js']), /finance/),
  ],
  [
    /cases/,
    async (sandbox) => assert.match(await runCommandLines(sandbox, ['batuta optimize qa-gate --rounds 1']), /before/),
  ],
  [/core-config/, async (sandbox) => assert.equal(readLightningConfig(openProject(sandbox.root)).targets.length, 2)],
  [
    /^\.github/,
    (sandbox, example) =>
      runCommandLines(
        sandbox,
        parse(example).jobs.batuta.steps.flatMap(({ run = '' }) => /^npx --no (.*)/.exec(run)?.[1] ?? []),
      ),
  ],
];

const CHECKS_BY_LANGUAGE: Record<string, (sandbox: Sandbox, example: string) => Promise<unknown>> = {
  async yaml(sandbox, example) {
    const isWorkflow = example.startsWith('workflow:');
    sandbox.write({ [isWorkflow ? 'example.yaml' : '.batuta/config.yaml']: example });
    const run = await sandbox.runCliJson('run', isWorkflow ? 'example.yaml' : 'review', '--dry-run');
    assert.equal(run.status, 'succeeded');
    assert.doesNotMatch(run.stderr, /warning/);
  },
  yml(sandbox, example) {
    const file = /^# (\S+)/.exec(example)![1];
    return CHECKS_BY_FILE_PATTERN.find(([filePattern]) => filePattern.test(file))![1](
      sandbox.write({ [file]: example }).commit(),
      example,
    );
  },
  async json(sandbox, example) {
    const { mcpServers } = JSON.parse(example);
    if (!mcpServers) return assert.ok('value' in parseReply(example));
    const [command, ...flags] = mcpServers.batuta.args;
    const { client, call } = await connectMcpClient(sandbox, ...flags);
    const { workflows } = await call('workflows_for_task', { task: 'qa-gate' }).finally(() => client.close());
    assert.deepEqual([command, workflows], ['mcp', ['story']]);
  },
  async sh(sandbox, example) {
    await setUpPrerequisites(sandbox, example);
    await runCommandLines(sandbox, example.trim().split('\n'));
  },
};

describe("the manual's examples", () => {
  for (const page of MANUAL_PAGES)
    for (const [index, [, language, example]] of [
      ...readRepositoryFile(page).matchAll(/^```(\w+)\n([^]*?)^```/gm),
    ].entries())
      it(`${page}, example ${index + 1}, works as it is written`, async () => {
        await CHECKS_BY_LANGUAGE[language](await createProject(), example);
      });
});

describe('the commands that messages and pages name', () => {
  const sourceText = ['src', 'webview', 'docs', 'templates']
    .flatMap((directory) =>
      fs.readdirSync(path.join(REPOSITORY_ROOT, directory), { recursive: true }).map((file) => `${directory}/${file}`),
    )
    .flatMap((file) => (/\.(tsx?|md|yaml)$/.test(file) ? readRepositoryFile(file) : []))
    .concat(readRepositoryFile('README.md'), readRepositoryFile('package.nls.json'))
    .join('\n');

  it('are all in the CLI, with the options that are named', async () => {
    const sandbox = new Sandbox();
    const helpTextCache = new Map<string, string>();
    const getHelpText = async (...commandPath: string[]) =>
      helpTextCache.get(commandPath.join()) ??
      helpTextCache
        .set(commandPath.join(), (await sandbox.runCli(...commandPath, '--help')).stdout)
        .get(commandPath.join())!;
    const commandMentions = [...sourceText.matchAll(/(?<=["'`]|: |^)batuta ([a-z]+)(?: ([a-z]+))?([^"'`\n#]*)/gm)];
    assert.ok(commandMentions.length > 80);
    for (const [mention, command, subcommand, argumentText] of commandMentions) {
      assert.match(await getHelpText(), new RegExp(`^  ${command}\\b`, 'm'), mention);
      const isGroup = subcommand !== undefined && (await getHelpText(command)).includes('Commands:');
      if (isGroup) assert.match(await getHelpText(command), new RegExp(`^  ${subcommand}\\b`, 'm'), mention);
      for (const [option] of argumentText.matchAll(/--[a-z-]+/g))
        assert.ok((await getHelpText(command, ...(isGroup ? [subcommand] : []))).includes(option), mention);
    }
  });

  it('are all in the editor', () => {
    const { contributes } = JSON.parse(readRepositoryFile('package.json'));
    const ids = contributes.commands.map(({ command }) => command);
    const titles = Object.values<string>(JSON.parse(readRepositoryFile('package.nls.json')));
    for (const [, id] of sourceText.matchAll(/(?:executeCommand\('|command: ?'?)(batuta\.\w+)(?![\w.])/g))
      assert.ok(ids.includes(id), id);
    for (const [, title] of sourceText.replaceAll('\n', ' ').matchAll(/\*\*Batuta: ([^*]+)\*\*/g))
      assert.ok(titles.includes(title), title);
  });
});
