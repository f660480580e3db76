import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { stringify } from 'yaml';
import { waitUntil } from './wait-until';

export const REPOSITORY_ROOT = path.resolve(__dirname, '../..');
/** `BATUTA_TEST_CLI` selects another build, such as the release that writes fixtures. */
export const CLI_PATH = process.env.BATUTA_TEST_CLI ?? path.join(REPOSITORY_ROOT, 'dist/cli.js');

const temporaryDirectories: string[] = [];
process.on('exit', () =>
  temporaryDirectories.forEach((directory) => fs.rmSync(directory, { recursive: true, force: true })),
);

/** A user's project in a temporary directory, with its own HOME and an isolated environment. */
export class Sandbox {
  readonly temporaryDirectory = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'batuta-')));
  // A space and an accent, so that every test covers them.
  root = path.join(this.temporaryDirectory, 'my projeção');
  readonly env: Record<string, string> = {
    PATH: process.env.PATH!,
    HOME: path.join(this.temporaryDirectory, 'home'),
    BATUTA_HOME: path.join(this.temporaryDirectory, 'state'),
    // The directory of marker files, through which stages signal to the test. It is outside the project.
    MARKS: path.join(this.temporaryDirectory, 'marks'),
    ...(process.env.NODE_COMPILE_CACHE && { NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE }),
  };

  constructor(files: Record<string, string> = {}) {
    temporaryDirectories.push(this.temporaryDirectory);
    for (const directory of [this.root, this.env.HOME, this.env.MARKS]) fs.mkdirSync(directory);
    this.write(files);
  }

  write(files: Record<string, string | Buffer>) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(this.resolvePath(file)), { recursive: true });
      fs.writeFileSync(this.resolvePath(file), content);
    }
    return this;
  }

  writeWorkflow(stages: unknown[], { id = 'main', ...extraFields }: Record<string, unknown> = {}) {
    const text = stringify({ workflow: { id, ...extraFields, stages } }, { aliasDuplicateObjects: false });
    return this.write({ [`.aios-core/workflows/${id}.yaml`]: text });
  }

  writeConfig(config: object) {
    return this.write({ '.batuta/config.yaml': stringify(config) });
  }

  /**
   * Writes `tasks` (shell scripts by task name), and configures `scripted-agent.mjs` as the runner that executes them.
   */
  writeScriptedAgents(tasks: Record<string, string>, config: object = {}) {
    for (const [name, script] of Object.entries(tasks)) {
      this.write({ [`.aios-core/tasks/${name}.md`]: `# ${name}\n\n\`\`\`sh\n${script}\n\`\`\`\n` });
    }
    const command = [process.execPath, path.join(__dirname, 'scripted-agent.mjs')];
    return this.writeConfig({ runners: { default: { type: 'command', command } }, ...config });
  }

  resolvePath(file: string) {
    return path.resolve(this.root, file);
  }

  read(file: string) {
    return fs.readFileSync(this.resolvePath(file), 'utf8');
  }

  exists(file: string) {
    return fs.existsSync(this.resolvePath(file));
  }

  /** Returns the lines that stages appended to `$MARKS/<name>`. */
  readMarkerLines(name = 'log') {
    const file = path.join(this.env.MARKS, name);
    return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  }

  appendMarker(name: string) {
    fs.appendFileSync(path.join(this.env.MARKS, name), 'set\n');
  }

  /** Waits until the marker file `name` has at least `count` lines, and returns them. */
  waitForMarker(name: string, count = 1) {
    return waitUntil(
      `${count} of the mark "${name}"`,
      () => this.readMarkerLines(name).length >= count && this.readMarkerLines(name),
    );
  }

  runGit(...args: string[]) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
    const options = { cwd: this.root, env: this.env, encoding: 'utf8', stdio: 'pipe' } as const;
    return execFileSync('git', [...identity, ...args], options).trimEnd();
  }

  /** Initializes the git repository if necessary, and commits all files. */
  commit() {
    if (!this.exists('.git')) this.runGit('init', '-b', 'main');
    this.runGit('add', '-A');
    this.runGit('commit', '--allow-empty', '-m', 'Work so far');
    return this;
  }

  /** Spawns the CLI with `args`. `done` resolves to its exit code and output, and `id()` to the run id. */
  start(...args: string[]) {
    const child = spawn(process.execPath, [CLI_PATH, ...args], { cwd: this.root, env: this.env, stdio: 'pipe' });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    const done = new Promise<{ code: number | null } & typeof output>((resolve) =>
      child.on('close', (code) => resolve({ code, ...output })),
    );
    return { child, done, id: () => waitUntil('the run id', () => /^Run (\S+)/m.exec(output.stderr)?.[1]) };
  }

  runCli(...args: string[]) {
    return this.start(...args).done;
  }

  /** Runs the CLI with `args` and `--json`. Returns the parsed output, with non-enumerable `code` and `stderr`. */
  async runCliJson(...args: string[]) {
    const { code, stdout, stderr } = await this.runCli(...args, '--json');
    if (!stdout) throw new Error(`batuta ${args.join(' ')} printed no JSON (exit ${code}):\n${stderr}`);
    const result = JSON.parse(stdout);
    return Object.defineProperties(result, { code: { value: code }, stderr: { value: stderr } });
  }

  /** Returns the workspace directories of every run. */
  listWorkspaces() {
    const gitDirectories = fs.globSync('worktrees/*/*/*/.git', { cwd: this.env.BATUTA_HOME });
    return gitDirectories.map((directory) => path.join(this.env.BATUTA_HOME, path.dirname(directory))).sort();
  }

  /** Returns each distinct content of `file` under the refs of run `id`. */
  listSavedContents(id: string, file: string) {
    const refs = this.runGit('for-each-ref', '--format=%(refname)', `refs/batuta/${id}`).split('\n');
    return [
      ...new Set(
        refs.flatMap((ref) => (this.runGit('ls-tree', ref, '--', file) ? [this.runGit('show', `${ref}:${file}`)] : [])),
      ),
    ].sort();
  }

  findRunDirectory(id: string) {
    return [`.git/batuta/runs/${id}`, `.batuta/runs/${id}`]
      .map((directory) => this.resolvePath(directory))
      .find(fs.existsSync)!;
  }

  readJournal(id: string) {
    const lines = fs.readFileSync(path.join(this.findRunDirectory(id), 'journal.jsonl'), 'utf8').split('\n');
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  }
}

/** Returns the status of each stage in `report`, by stage id. */
export function getStageStatuses(report: { stages: { id: string; status: string }[] }) {
  return Object.fromEntries(report.stages.map(({ id, status }) => [id, status]));
}

/** A shell command that appends the stage id to the marker file `log`. */
export const LOG_STAGE_COMMAND = 'echo "$BATUTA_STAGE" >> "$MARKS/log"';

/** Returns a shell command that waits until the marker file has `count` lines. */
export function buildWaitCommand(appendMarker: string, count = 1) {
  return `until [ "$(cat "$MARKS/${appendMarker}" 2>/dev/null | wc -l)" -ge ${count} ]; do sleep 0.02; done`;
}

export function isRunning(pid: number | string) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
      .trim()
      .startsWith('Z');
  } catch {
    return false;
  }
}

const SPAWN_DAEMON_SCRIPT = `console.log(require('child_process').spawn('sleep', ['300'], { detached: true, stdio: 'ignore' }).pid + ''); process.exit()`;

/**
 * A shell command that appends three pids to the marker file `pids`: a detached grandchild's, a child's and its own.
 */
export const SPAWN_PROCESS_TREE_COMMAND = `node -e "${SPAWN_DAEMON_SCRIPT}" >> "$MARKS/pids"; sleep 300 & echo $! >> "$MARKS/pids"; echo $$ >> "$MARKS/pids"`;

/** Returns a shell command that writes `value` as a scripted agent's reply. */
export function buildReplyCommand(value: unknown) {
  return `printf %s '${JSON.stringify(value)}' > "$BATUTA_RESULT"`;
}
