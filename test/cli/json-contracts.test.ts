import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { parse, stringify } from 'yaml';
import { SHOP_PROJECT_FILES } from '../support/choreography';
import { createLightningConfig, createLightningStore, startMockServer } from '../support/collectors';
import { connectMcpClient } from '../support/mcp';
import { loadFixture } from '../support/repository-fixture';
import { buildReplyCommand, Sandbox } from '../support/sandbox';
import { spawnInTerminal } from '../support/terminal';
import { createDirectAnswerReply, TWO_CARD_REPLY } from '../support/triage';

// Users' scripts and agents read these keys. A result may gain keys, but may not lose one or change its JSON type.
// `BATUTA_ADD_PINS=1` records the results that have no pin yet. It never changes an existing pin.
const PINS_FILE = path.join(__dirname, 'json-contracts.yaml');

/** JSON types by key path. `[]` stands for every element of an array, and a union is written `null|number`. */
type KeyTypes = Record<string, string>;

/** Pinned key types, keyed by `<command> (<state>)` or `mcp <tool> (<state>)`. */
const pins: Record<string, KeyTypes> = parse(fs.readFileSync(PINS_FILE, 'utf8')) ?? {};
const checkedPins = new Set<string>();

function collectKeyTypes(result: unknown): KeyTypes {
  const typesByPath = new Map<string, Set<string>>();
  const visitValue = (value: unknown, keyPath: string): void => {
    const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
    typesByPath.set(keyPath, (typesByPath.get(keyPath) ?? new Set<string>()).add(type));
    if (type === 'array') for (const element of value as unknown[]) visitValue(element, `${keyPath}[]`);
    if (type === 'object') for (const [key, child] of Object.entries(value!)) visitValue(child, `${keyPath}.${key}`);
  };
  visitValue(result, '$');
  return Object.fromEntries([...typesByPath].map(([keyPath, types]) => [keyPath, [...types].sort().join('|')]).sort());
}

function assertPinned<T>(pinName: string, result: T): T {
  const actualTypes = collectKeyTypes(result);
  assert.equal('$.refused' in actualTypes, pinName.endsWith('(refused)'), `${pinName}: ${JSON.stringify(result)}`);
  if (process.env.BATUTA_ADD_PINS && !pins[pinName]) {
    pins[pinName] = actualTypes;
    fs.writeFileSync(PINS_FILE, stringify(pins, { sortMapEntries: true }));
  }
  assert.ok(pins[pinName], `"${pinName}" has no pin. Run this file with BATUTA_ADD_PINS=1.`);
  checkedPins.add(pinName);
  const violations = Object.entries(pins[pinName])
    .filter(([keyPath, expectedType]) => actualTypes[keyPath] !== expectedType)
    .map(([keyPath, expectedType]) => `${keyPath}: expected ${expectedType}, got ${actualTypes[keyPath] ?? 'no key'}`);
  assert.deepEqual(violations, [], `The result of "${pinName}" changed:\n${violations.join('\n')}`);
  return result;
}

const getCommand = (pinName: string): string => pinName.replace(/ \(.*/, '');

/** Runs the command that `pinName` names, with `args` and `--json`. */
async function checkCommand(sandbox: Sandbox, pinName: string, ...args: string[]) {
  return assertPinned(pinName, await sandbox.runCliJson(...getCommand(pinName).split(' '), ...args));
}

/** Like `checkCommand`, but runs in a terminal and answers the first prompt with `y`. */
async function checkInteractiveCommand(sandbox: Sandbox, pinName: string, ...args: string[]) {
  const terminal = spawnInTerminal(sandbox, ...getCommand(pinName).split(' '), ...args, '--json');
  await terminal.answer(/\[y\/N\]|Enter = later/, 'y');
  await terminal.done;
  const json = /^[{[]\r$[^]*^[}\]]\r$/m.exec(stripVTControlCharacters(terminal.screen()));
  assert.ok(json, terminal.screen());
  return assertPinned(pinName, JSON.parse(json[0]));
}

describe('the keys of JSON results', () => {
  it('hold for a failed run', async () => {
    const { sandbox, identifiers } = loadFixture('version-1-repositories/failed-run');
    await checkCommand(sandbox, 'runs (failed)');
    await checkCommand(sandbox, 'resume (failed)', identifiers.run);
    sandbox.appendMarker('ready');
    await checkCommand(sandbox, 'resume (succeeded)', identifiers.run);
    await checkCommand(sandbox, 'diff', identifiers.run);
    await checkCommand(sandbox, 'apply', identifiers.run);
    await checkCommand(sandbox, 'clean', identifiers.run);
    await checkCommand(sandbox, 'doctor');
  });

  it('hold for a conflicted run', async () => {
    const { sandbox, identifiers } = loadFixture('version-1-repositories/conflicted-run');
    await checkCommand(sandbox, 'runs (conflict)');
    await checkCommand(sandbox, 'resume (conflict)', identifiers.run);
    await checkCommand(sandbox, 'cancel', identifiers.run);
  });

  it('hold for every kind of stage, and for the commands that read workflows', async () => {
    const sandbox = new Sandbox({ '.aios-core/agents/dev.md': 'You develop.\n' }).writeScriptedAgents({
      build: 'true',
    });
    sandbox.writeWorkflow(
      [
        { id: 'list', set: { items: '["a", "b"]' } },
        { id: 'each', for_each: 'items', run: 'true' },
        { id: 'flaky', run: 'mkdir "$MARKS/once" && exit 1; true', retries: 1, rollback: 'true' },
        { id: 'skipped', run: 'true', condition: 'false' },
        {
          type: 'fork',
          parallel_tasks: [
            { task: 'build', agent: 'dev' },
            { id: 'test', run: 'true' },
          ],
        },
        { type: 'join' },
        { type: 'conditional', condition: 'true', if_true: [{ id: 'then', run: 'true' }] },
        { type: 'loop', until: 'true', stages: [{ id: 'body', run: 'true' }] },
        { id: 'gate', type: 'approval', message: 'Ship it?', inputs: ['request'] },
      ],
      { name: 'Main', description: 'Every kind of stage.' },
    );
    await checkCommand(sandbox, 'plan', 'main');
    await checkCommand(sandbox, 'run (dry run)', 'main', '--dry-run');
    const { id } = await checkCommand(sandbox, 'run (approval)', 'main', '--input', 'request=x');
    await checkInteractiveCommand(sandbox, 'answer', id);
    await checkCommand(sandbox, 'doc', 'main');
    const sequence = ['api', 'page'].map((name) => ({ id: name, agent: 'dev', action: 'Write it.', creates: name }));
    sandbox.write({ '.aios-core/workflows/story.yaml': stringify({ workflow: { id: 'story', sequence } }) });
    await checkCommand(sandbox, 'convert', 'story');
    sandbox
      .writeWorkflow([{ task: 'biuld' }], { id: 'invalid' })
      .write({ 'docs/a.md': 'Run the story workflow task.\n' });
    await checkCommand(sandbox, 'plan (invalid)', 'invalid');
    await checkCommand(sandbox, 'lint');
  });

  it('hold for a new project', async () => {
    const sandbox = new Sandbox({ 'package.json': '{ "scripts": { "test": "true" } }' }).commit();
    await checkCommand(sandbox, 'init', '--runner', 'none');
    await checkCommand(sandbox, 'doctor (no runner)');
    await checkCommand(sandbox.writeConfig({ tests: { all: 'true' } }), 'test', '--all');
  });

  it('hold for requests, prompt searches and deliveries', async () => {
    const outputs = { critique: 'Be brief.', new_prompt: '# develop\n\nBe brief.\n' };
    const createScript = (triage: string): string => `case $BATUTA_STAGE in
      critiquing|rewriting) ${buildReplyCommand({ status: 'done', outputs })};;
      develop|trial) grep -q 'Be brief' && touch brief; ${buildReplyCommand({ status: 'done', usage: { inputTokens: 1, costUsd: 0.01 } })};;
      *) ${buildReplyCommand({ status: 'done', outputs: { triage } })};; esac`;
    const cases = ['a', 'b'].map((name) => ({ inputs: { name }, checks: ['test -e brief'] }));
    const sandbox = new Sandbox({
      '.aios-core/tasks/develop.md': '# develop\n\nDevelop it.\n',
      '.batuta/cases/develop.yaml': stringify({ cases }),
      '../agent.sh': createScript(TWO_CARD_REPLY),
    });
    sandbox.writeConfig({
      runners: { default: { type: 'command', command: ['sh', sandbox.resolvePath('../agent.sh')] } },
    });
    sandbox.writeWorkflow([{ task: 'develop', inputs: ['name'] }]).commit();
    await checkCommand(sandbox, 'request (cards)', 'Export as CSV');
    await checkCommand(
      sandbox.write({ '../agent.sh': createScript(createDirectAnswerReply('In src.')) }),
      'request (answer)',
      'Where?',
    );
    await checkInteractiveCommand(sandbox, 'optimize', 'develop', '--rounds', '1');
    const server = await startMockServer(createLightningStore().handler);
    try {
      await checkCommand(
        sandbox.write(createLightningConfig(server.port)),
        'run (succeeded)',
        'main',
        '--input',
        'name=a',
      );
      await checkCommand(sandbox, 'send');
    } finally {
      await server.close();
    }
  });

  it('hold for the graph', async () => {
    const sandbox = new Sandbox({ ...SHOP_PROJECT_FILES, '.aios-core/tasks/build.md': 'Build it.\n' });
    sandbox
      .write({ '.aios-core/agents/backend.md': 'You build.\n' })
      .writeWorkflow([{ task: 'build', agent: 'backend' }]);
    await checkCommand(sandbox.commit(), 'graph export');
    await checkCommand(sandbox, 'graph validate');
    await checkCommand(sandbox, 'graph explain', 'db/schema.sql');
    await checkCommand(sandbox, 'graph agent', 'backend');
    await checkCommand(sandbox, 'graph test', 'RefundTests');
    await checkCommand(sandbox, 'graph task', 'build');
    await checkCommand(sandbox, 'graph coverage');
    await withMcpClient(sandbox, async (checkTool) => {
      for (const tool of ['agents_for_path', 'explain_path']) await checkTool(tool, { path: 'db/schema.sql' });
      await checkTool('explain_change', { paths: ['db/schema.sql'], pull_request: true });
      for (const tool of ['skills_for_agent', 'paths_for_agent', 'guardrails_for_agent'])
        await checkTool(tool, { agent: 'backend' });
      await checkTool('criteria_for_test', { test: 'RefundTests' });
      await checkTool('workflows_for_task', { task: 'build' });
      await checkTool('coverage');
      sandbox.write({ '.agents/qa.agent.yaml': 'id: qa\nskills: [a\n' });
      await checkTool('coverage (unreadable manifest)');
    });
  });

  it('hold for cards in each status', async () => {
    const { sandbox, identifiers: ids } = loadFixture('version-1-repositories/cards');
    await checkCommand(sandbox, 'card list');
    for (const title of ['todo', 'engine-todo', 'engine-review', 'engine-blocked', 'engine-done', 'manual-doing'])
      await checkCommand(sandbox, `card show (${title})`, ids[title]);
    await checkCommand(sandbox, 'card ccp', ids.todo);
    await checkCommand(sandbox, 'status');
    await checkCommand(sandbox, 'sprint', 'close', 'S1');
    await checkCommand(sandbox, 'runs (cards)');
    await checkCommand(sandbox, 'card start (refused)', ids['engine-blocked']);
    await checkCommand(sandbox, 'card note', ids['manual-returned'], 'A note.');
    await checkCommand(sandbox, 'card edit', ids.todo, '--level', 'L2', '--tier', '1');
    const { token } = await checkCommand(sandbox, 'card dispatch', ids['manual-review']);
    await checkCommand(
      sandbox,
      'card move',
      ids['manual-review'],
      '--to',
      'returned',
      '--token',
      token,
      '--reason',
      'No.',
    );
    await checkInteractiveCommand(sandbox, 'card accept (two cards)', ids['manual-done'], ids['engine-done']);
    const draftFlags = ['--title', 'new', '--description', 'Write it.', '--criteria', 'It works', '--in-scope', 'src'];
    const { id } = await checkCommand(sandbox, 'card create', ...draftFlags);
    await checkInteractiveCommand(sandbox, 'card start', id, '--manual');

    await withMcpClient(sandbox, async (checkTool) => {
      await checkTool('card_list');
      await checkTool('card_create', { title: 'Add an export and fix the import' });
      for (const title of Object.keys(ids).filter((name) => name !== 'token'))
        await checkTool(`card_show (${title})`, { id: ids[title], diff: title === 'engine-test' });
      await checkTool('card_note', { id, text: 'A note.' });
      const { token } = await checkTool('card_dispatch', { id });
      await checkTool('card_dispatch (refused)', { id: ids['engine-blocked'] });
      sandbox.write({ 'src/new.js': 'new\n' });
      await checkTool('card_move', { id, token, to: 'review', text: 'Written.' });
    });

    await checkCommand(sandbox, 'board sync (no remote)');
    sandbox.runGit('init', '--bare', '../remote.git');
    sandbox.runGit('remote', 'add', 'origin', '../remote.git');
    await checkCommand(sandbox, 'board sync');
    fs.appendFileSync(sandbox.resolvePath(`.git/batuta/board/cards/${id}.jsonl`), 'not JSON\n');
    await checkCommand(sandbox, 'card show (damaged)', id);
    await checkInteractiveCommand(sandbox, 'card resolve', id);
    const cards = Array.from({ length: 100 }, (_, index) => ({
      id: `T${1000 + index}`,
      name: 'Old',
      status: 'En curso',
      assignee: 'dev',
    }));
    await checkCommand(sandbox.write({ '../board.json': JSON.stringify(cards) }), 'board import', '../board.json');
    await withMcpClient(sandbox, async (checkTool) => void (await checkTool('card_list (first page)')));
  });

  it('are pinned for every command that has --json, and for every MCP tool', async () => {
    const sandbox = new Sandbox();
    const pinnedCommands = new Set(Object.keys(pins).map(getCommand));
    const findUnpinnedCommands = async (...command: string[]): Promise<string[]> => {
      if (pinnedCommands.has(command.join(' '))) return [];
      const [usage, subcommands = ''] = (await sandbox.runCli(...command, '--help')).stdout.split('\nCommands:');
      const unpinned = /^ {2}--json/m.test(usage) ? [command.join(' ')] : [];
      for (const [, name] of subcommands.matchAll(/^ {2}(?!help)([\w-]+)/gm))
        unpinned.push(...(await findUnpinnedCommands(...command, name)));
      return unpinned;
    };
    assert.deepEqual(await findUnpinnedCommands(), []);
    const { client } = await connectMcpClient(sandbox, '--board');
    const { tools } = await client.listTools().finally(() => client.close());
    assert.deepEqual(
      tools.map(({ name }) => name).filter((name) => !pinnedCommands.has(`mcp ${name}`)),
      [],
    );
  });

  it('have no pin that the tests above leave unchecked', function () {
    if (this.test!.parent!.tests.some((test) => test !== this.test && test.state !== 'passed')) this.skip();
    if (checkedPins.size === 0) this.skip();
    assert.deepEqual(
      Object.keys(pins).filter((pinName) => !checkedPins.has(pinName)),
      [],
    );
  });
});

async function withMcpClient(
  sandbox: Sandbox,
  callback: (checkTool: (pinName: string, args?: object) => Promise<Record<string, string>>) => Promise<void>,
): Promise<void> {
  const { client, call } = await connectMcpClient(sandbox, '--board');
  try {
    await callback(async (pinName, args) => {
      const result = await call(getCommand(pinName), args);
      assert.equal('error' in result, pinName.endsWith('(refused)'), `${pinName}: ${result.error}`);
      return assertPinned(`mcp ${pinName}`, 'error' in result ? JSON.parse(result.error) : result);
    });
  } finally {
    await client.close();
  }
}

describe('the hashes that release 887718a stored', () => {
  it("include an agent stage's fingerprint, without which a resume repeats the agent", async () => {
    const sandbox = new Sandbox({ '.aios-core/agents/dev.md': 'You develop.\n' }).writeScriptedAgents({
      build: 'true',
    });
    const stage = { task: 'build', agent: 'dev', instructions: 'Be brief.', model: 'small', runner: 'default' };
    sandbox.writeWorkflow([{ ...stage, inputs: ['request'], outputs: ['note'], checks: ['true'], repairs: 0 }]);
    const { id } = await sandbox.runCliJson('run', 'main', '--input', 'request=CSV');
    assert.equal(sandbox.readJournal(id).find(({ type }) => type === 'finished').fingerprint, 'gLuoGTBXMu1T7ssXqpt2pQ');
  });

  it("include a card's digest, without which its start authorization is void", async () => {
    const sandbox = new Sandbox().commit();
    const flags = {
      title: 'Export as CSV',
      description: 'Não perca acentos.',
      criteria: 'It opens',
      contract: 'RFC 4180',
      'in-scope': 'src',
      'out-of-scope': 'docs',
      assignee: 'frontend',
      sprint: 'S1',
      hours: '2',
      level: 'L2',
      tier: '2',
    };
    const { id } = await sandbox.runCliJson(
      'card',
      'create',
      ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, value]),
    );
    const terminal = spawnInTerminal(sandbox, 'card', 'start', id, '--manual');
    await terminal.answer(/\[y\/N\]/, 'y');
    assert.equal(await terminal.done, 0, terminal.screen());
    assert.equal(
      JSON.parse(sandbox.read(`.git/batuta/board/local/${id}.json`)).content,
      '42e5c73871b8c1417235ec00c7a81bbb',
    );
  });
});
