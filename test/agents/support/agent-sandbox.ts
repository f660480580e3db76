import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Sandbox } from '../../support/sandbox';
import type { AgentCli } from './clis';
import { AGENT_BIN_DIRECTORIES } from './install';
import { type ModelScript, ScriptedModel, type ModelTurn } from './model';
import type { ModelResponse } from './wire';

/** A repository whose agents run on a real CLI that is connected to a scripted model. */
export class AgentSandbox extends Sandbox {
  readonly model = new ScriptedModel();
  private readonly cliProcesses: ReturnType<Sandbox['start']>[] = [];

  constructor(private readonly cli: AgentCli) {
    super({ '.aios-core/agents/dev.md': 'You are a careful developer.' });
  }

  async open(): Promise<void> {
    const { cli, env } = this;
    env.PATH = [...AGENT_BIN_DIRECTORIES, env.PATH].join(path.delimiter);
    // Claude keeps a socket there, and Codex will not make its helpers in a HOME that is inside it.
    env.TMPDIR = path.join(this.temporaryDirectory, 'tmp');
    fs.mkdirSync(env.TMPDIR);
    cli.connect(this, await this.model.start());
    this.writeConfig({}).commit();
  }

  /** Terminates the CLI processes, which a failed test can leave running, and stops the model. */
  async close(): Promise<void> {
    for (const { child } of this.cliProcesses) child.kill();
    await Promise.all(this.cliProcesses.map(({ done }) => done));
    this.model.stop();
  }

  override start(...args: string[]) {
    const started = super.start(...args);
    this.cliProcesses.push(started);
    return started;
  }

  override writeConfig(config: object) {
    return super.writeConfig({ runners: { default: { type: this.cli.type, preset: this.cli.preset } }, ...config });
  }

  /** Writes the task file `name`, and scripts the model's `turns` for that task. */
  defineTask(name: string, ...turns: ModelTurn[]): ModelScript {
    const text = `Carry out the "${name}" task.`;
    this.write({ [`.aios-core/tasks/${name}.md`]: text });
    return this.model.addScript(text, ...turns);
  }

  /** Returns the model's final reply for a successful task with `outputs`. */
  createDoneResponse(outputs: object = {}): ModelResponse {
    return this.cli.reply({ status: 'done', summary: 'All done.', outputs });
  }

  /** Resolves `file` in the run's only workspace, which exists from the first model request. */
  resolveWorkspacePath(file: string): string {
    const [worktree, ...otherWorkspaces] = this.listWorkspaces();
    assert.deepEqual(otherWorkspaces, []);
    return path.join(worktree, file);
  }

  async apply(run: { id: string; status: string; stderr: string }): Promise<void> {
    assert.equal(run.status, 'succeeded', run.stderr);
    const { code, stderr } = await this.runCli('apply', run.id);
    assert.equal(code, 0, stderr);
  }

  run(stages: object[]) {
    return this.writeWorkflow(stages).runCliJson('run', 'main');
  }

  launch(stages: object[]) {
    return this.writeWorkflow(stages).start('run', 'main');
  }

  listDenials(run: { id: string }): string[] {
    return this.listEntries(run, 'denied').map(({ name, detail }) => `${name} ${detail}`);
  }

  /** Returns the journal entries of `run` that have `type`. */
  listEntries(run: { id: string }, type: string) {
    return this.readJournal(run.id).filter((entry) => entry.type === type);
  }
}

/** Declares a test that runs in a new sandbox for `cli`. */
export function defineAgentTest(cli: AgentCli, title: string, test: (sandbox: AgentSandbox) => Promise<void>): void {
  it(title, async () => {
    const sandbox = new AgentSandbox(cli);
    try {
      await sandbox.open();
      await test(sandbox);
    } finally {
      await sandbox.close();
    }
  });
}
