import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { CardProject } from '../../support/card-project';
import { GIT_OPERATIONS, runShell } from '../../support/git-operations';
import { readFiles, readUserState, waitForRecovery, withInjectedFault } from '../../support/injected-faults';
import {
  AGENT_CHANGES,
  AGENT_COMMANDS,
  AGENT_DEFECTS,
  AGENT_FINAL_COMMANDS,
  BASE_FILES,
  generateScenario,
  GIT_SETTINGS,
  joinScripts,
  listTokens,
  REPOSITORY_FEATURES,
  type Scenario,
  USER_WORK,
} from '../../support/invariant-scenarios';
import { spawnInTerminal } from '../../support/terminal';

// Each case is determined by its seed. For other cases: BATUTA_TEST_SEED=<first seed> BATUTA_TEST_CASES=<count>
const FIRST_SEED = Number(process.env.BATUTA_TEST_SEED ?? 0);
const CASE_COUNT = Number(process.env.BATUTA_TEST_CASES ?? 13);

const FILE_SIZE_LIMIT_BYTES = 100_000;
// `git clean -x` deletes the directory of the reply, which is in the workspace.
const RUNNER_REPLY = `mkdir -p "$BATUTA_OUTPUTS"; printf '{"status":"done","summary":"Done.","outputs":{}}' > "$BATUTA_RESULT"`;

/** One scenario, from the setup of its repository to the delivery of the agent's change. */
class ScenarioRun {
  readonly project = new CardProject(BASE_FILES, { checks: ['sh check.sh'] });
  readonly violations: string[] = [];
  /** The tokens that must be recoverable, and those that a delivery must write to the user's files. */
  private readonly tokens: string[] = [];
  private deliveredTokens: string[] = [];
  /** The id of the card, or of the run to apply. */
  private id = '';

  constructor(private readonly scenario: Scenario) {}

  async execute(): Promise<void> {
    const { scenario } = this;
    this.setUpRepository();
    await this.runAgent();
    if (scenario.fault === 'two at once') await this.acceptTwoCards();
    else await this.deliverWithFault();
    this.check('1, nothing is lost', () => assert.deepEqual(this.listLostTokens(), []));
  }

  /** Records a violation and continues, so that one case reports each invariant that it violates. */
  private check(invariant: string, assertion: () => void): void {
    try {
      assertion();
    } catch (error) {
      this.violations.push(`Invariant ${invariant}: ${(error as Error).message}`);
    }
  }

  private runAsUser(script: string): void {
    this.tokens.push(...listTokens(script));
    runShell(this.project, script);
  }

  private setUpRepository(): void {
    const { project, scenario } = this;
    const task = { '.aios-core/tasks/work.md': '# Work\n\nChange the files.\n' };
    project.write(task).writeWorkflow([{ id: 'implement', task: 'work' }], { isolation: 'worktree' });
    this.runAsUser(`git add -A; git commit -qm workflow\n${joinScripts(REPOSITORY_FEATURES, scenario.features)}`);
    project.commit();
    if (scenario.operation) runShell(project, GIT_OPERATIONS[scenario.operation].prepare);
    runShell(project, joinScripts(GIT_SETTINGS, scenario.settings));
    this.runAsUser(joinScripts(USER_WORK, scenario.userWork));
  }

  private async runAgent(): Promise<void> {
    const { project, scenario } = this;
    const changes = [
      `echo agent-main >> src/main.txt; echo src/library.txt > src/library.requires`,
      // `zz.txt` sorts last, because the displayed patch is truncated within that file.
      scenario.fault === 'file size limit' ? `yes | head -c ${2 * FILE_SIZE_LIMIT_BYTES} > src/zz.txt` : '',
      joinScripts(AGENT_CHANGES, scenario.changes),
    ].join('\n');
    const script = [
      joinScripts(AGENT_COMMANDS, scenario.commands),
      changes,
      joinScripts(AGENT_DEFECTS, [scenario.defect]),
      joinScripts(AGENT_FINAL_COMMANDS, scenario.finalCommands),
    ].join('\n');
    this.deliveredTokens = listTokens(changes);
    this.tokens.push(...listTokens(script));
    // A later attempt changes nothing.
    project.setAgentScript('implement', `if once; then\n${script}\nfi >&2\n${RUNNER_REPLY}`);
    if (scenario.delivery === 'accept')
      this.id = await project.createCardWithCli('a', '--in-scope', 'docs', '--in-scope', 'module');
    const initialState = readUserState(project);
    if (scenario.delivery === 'accept') {
      const terminal = await project.confirmCardCommand(['start', this.id]);
      const exitCode = await terminal.done;
      if (!scenario.defect) assert.equal(exitCode, 0, terminal.screen());
    } else {
      const run = await project.runCliJson('run', 'main');
      assert.equal(run.status, 'succeeded', run.stderr);
      this.id = run.id;
    }
    this.check('4, a stage affects only its workspace', () => assert.deepEqual(readUserState(project), initialState));
  }

  private async deliverWithFault(): Promise<void> {
    const { project, scenario } = this;
    const { fault, step } = scenario;
    switch (fault) {
      case 'none':
        return this.deliver('delivered');
      case 'defect':
        return this.deliver('refused');
      case 'target moved':
        this.runAsUser(
          `(echo user-committed; cat src/main.txt) > new; mv new src/main.txt; git commit -qm moved src/main.txt`,
        );
        this.deliveredTokens.push('user-committed');
        return this.deliver('delivered');
      case 'target moved and incompatible':
        runShell(project, 'rm src/library.txt; git commit -qm moved src/library.txt');
        return this.deliver('refused');
      case 'local edit':
        this.runAsUser('echo user-conflicting >> src/main.txt');
        return this.deliver('refused');
      case 'save': {
        const command = 'echo user-saved >> src/main.txt';
        const stepPattern = step.occurrence ? '^renameSync \\S.*/src/main.txt ' : '^spawn git .*checkout-index';
        const initialState = readUserState(project);
        initialState.files['src/main.txt'] += 'user-saved\n';
        this.tokens.push('user-saved');
        const { isInjected } = await withInjectedFault(project, { stepPattern, action: 'run-command', command }, () =>
          this.deliver('refused', { expectedState: initialState }),
        );
        return assert.ok(isInjected, 'The save was not injected.');
      }
      case 'git operation': {
        const { start, abort } = GIT_OPERATIONS[scenario.operation!];
        // Under these settings, the user's own merge would not stop at its conflict.
        runShell(project, start.replace('git merge', 'git -c branch.main.mergeOptions= -c pull.twohead=ort merge'));
        await this.deliver('refused');
        runShell(project, abort);
        break;
      }
      case 'target moved after the diff':
        await this.deliver('refused', {
          onPrompt: () => runShell(project, 'git commit -q --allow-empty --only -m moved'),
        });
        break;
      case 'file size limit': {
        const { PATH } = project.env;
        // The limit applies to git, which writes the files. `ulimit -f` counts blocks of 512 bytes.
        const gitPath = runShell(project, 'command -v git').trim();
        project.write({
          '../bin/git': `#!/bin/sh\nulimit -f ${Math.floor(FILE_SIZE_LIMIT_BYTES / 512)}; exec '${gitPath}' "$@"`,
        });
        fs.chmodSync(project.resolvePath('../bin/git'), 0o755);
        project.env.PATH = `${project.resolvePath('../bin')}:${PATH}`;
        await this.deliver('refused').finally(() => (project.env.PATH = PATH));
        break;
      }
      default: {
        const { isInjected } = await withInjectedFault(project, { ...step, action: fault as 'kill' }, () =>
          this.deliver(fault === 'fail-write' ? 'refused' : 'either'),
        );
        assert.ok(isInjected, 'The fault was not injected.');
      }
    }
    // The fault is no longer injected, so a retry must succeed.
    if (!this.isDelivered()) await this.deliver('delivered');
  }

  private isDelivered(): boolean {
    return this.project.exists('src/main.txt') && this.project.read('src/main.txt').includes('agent-main');
  }

  /** Runs `card accept` and confirms it if it asks. Returns what the terminal showed. */
  private async accept(id: string, onPrompt?: () => unknown): Promise<string> {
    const terminal = spawnInTerminal(this.project, 'card', 'accept', id);
    const isPrompted = await terminal.waitForOutput(/\[y\/N\]/).then(
      () => true,
      () => false,
    );
    if (isPrompted) {
      await onPrompt?.();
      terminal.type('y\r');
    }
    await terminal.done;
    return terminal.screen();
  }

  private async deliver(
    expectedOutcome: 'delivered' | 'refused' | 'either',
    { onPrompt, expectedState }: { onPrompt?: () => unknown; expectedState?: UserState } = {},
  ): Promise<void> {
    const { project, scenario, id } = this;
    let initialState = expectedState ?? readUserState(project);
    const [initialTip, initialStatus] = [project.runGit('rev-parse', 'main'), this.readGitStatus()];
    const output =
      scenario.delivery === 'apply'
        ? (await project.runCli('apply', id)).stderr
        : await this.accept(id, onPrompt && (() => (onPrompt(), (initialState = readUserState(project)))));
    const isKilled = expectedOutcome === 'either';
    if (isKilled && scenario.fault === 'kill') await waitForRecovery(project);
    // This is also the command that recovers, if the watchdog was killed.
    const isAccepted = scenario.delivery === 'accept' && (await project.showCard(id)).status === 'accepted';
    if (isKilled && scenario.delivery === 'apply' && scenario.fault !== 'kill')
      await project.setAgentScript('implement', RUNNER_REPLY).runCli('run', 'main');

    const isDelivered = isAccepted || this.isDelivered();
    const state = readUserState(project);
    this.check('1, an update is complete or absent', () => {
      if (!isDelivered) return assert.deepEqual(state, initialState);
      const content = Object.values(state.files).join('\n');
      assert.deepEqual(
        this.deliveredTokens.filter((token) => !content.includes(token)),
        [],
      );
      const isAgentPath = (path: string): boolean => /^(src|docs)\//.test(path);
      const listOtherFiles = ({ files }: UserState) => Object.entries(files).filter(([path]) => !isAgentPath(path));
      assert.deepEqual(listOtherFiles(state), listOtherFiles(initialState));
      assert.equal(project.exists('src/obsolete.txt'), !scenario.changes.includes('deletion'));
      const updatedFields = scenario.delivery === 'accept' ? { index: state.index, refs: state.refs } : {};
      assert.deepEqual(state, { ...initialState, files: state.files, ...updatedFields });
      if (scenario.delivery === 'accept')
        assert.deepEqual({ isAccepted, status: this.readGitStatus() }, { isAccepted: true, status: initialStatus });
    });
    if (isAccepted) this.checkAcceptedTarget(initialTip, output);
    if (!isKilled)
      this.check('of the scenario', () => assert.equal(isDelivered ? 'delivered' : 'refused', expectedOutcome, output));
  }

  private async acceptTwoCards(): Promise<void> {
    const { project } = this;
    const ids = [this.id, await project.setAgentScript('b.implement', 'write').createCardWithCli('b')];
    assert.equal(await project.runConfirmedCardCommand('start', ids[1]), 0);
    const [initialTip, initialStatus] = [project.runGit('rev-parse', 'main'), this.readGitStatus()];
    const { promise: bothPrompted, resolve } = Promise.withResolvers<void>();
    let promptCount = 0;
    const waitForBoth = () => (++promptCount === 2 && resolve(), bothPrompted);
    const outputs = await Promise.all(ids.map((id) => this.accept(id, waitForBoth).finally(resolve)));
    const statuses: string[] = (await project.runCliJson('card', 'list')).map(({ status }) => status);
    assert.deepEqual(statuses.toSorted(), ['accepted', 'done'], outputs.join('\n'));
    this.check('1, an update is complete or absent', () => assert.equal(this.readGitStatus(), initialStatus));
    this.checkAcceptedTarget(initialTip, outputs[statuses.indexOf('accepted')]);
  }

  private checkAcceptedTarget(initialTip: string, output: string): void {
    const { project } = this;
    // A patch's headers have the paths, the modes and the blob ids.
    const listHeaders = (patch: string): string[] =>
      stripVTControlCharacters(patch)
        .split(/\r*\n/)
        .filter((line) => /^(diff --git|index|(old|new|new file|deleted file) mode) /.test(line));
    this.check('2, accepted means merged', () => {
      const patch = project.runGit(
        '-c',
        'core.quotePath=false',
        'diff-tree',
        '-r',
        '-p',
        '--find-renames',
        initialTip,
        'main',
      );
      assert.notEqual(patch, '');
      assert.deepEqual(listHeaders(patch), listHeaders(output));
    });
    this.check('3, the checks pass on a fresh clone', () =>
      runShell(project, 'git clone -qb main . ../fresh; cd ../fresh; sh check.sh'),
    );
  }

  private readGitStatus(): string {
    return this.project.runGit('--no-optional-locks', 'status', '--porcelain', '--untracked-files=all');
  }

  /** Searches the user's files and index, the history of every ref, and Batuta's backups. Logs do not count. */
  private listLostTokens(): string[] {
    const { project } = this;
    const directories = ['.', '../linked', '.git/batuta/backups'].filter((directory) => project.exists(directory));
    const options = { cwd: project.root, env: project.env, encoding: 'utf8', maxBuffer: Infinity } as const;
    const content = [
      ...directories.flatMap((directory) => Object.values(readFiles(project.resolvePath(directory)))),
      spawnSync('git', ['grep', '--no-color', '--cached', '-e', 'user-'], options).stdout,
      spawnSync('git', ['log', '--all', '-m', '--patch', '--no-ext-diff'], options).stdout,
    ].join('\n');
    return this.tokens.filter((token) => !content.includes(token));
  }
}

type UserState = ReturnType<typeof readUserState>;

describe('invariants 1 to 4', () => {
  for (let seed = FIRST_SEED; seed < FIRST_SEED + CASE_COUNT; seed++) {
    const scenario = generateScenario(seed);
    it(`hold for seed ${seed}: ${scenario.delivery}, ${scenario.fault}`, async () => {
      const run = new ScenarioRun(scenario);
      await run.execute().catch((error: Error) => run.violations.push(error.stack ?? error.message));
      const replayHint = `To replay: BATUTA_TEST_SEED=${seed} BATUTA_TEST_CASES=1`;
      assert.ok(run.violations.length === 0, [JSON.stringify(scenario), replayHint, ...run.violations].join('\n\n'));
    });
  }
});
