// The baseline in plain git: creates a worktree and a commit for each branch concurrently, then merges and removes them.
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';

const [worktreeRoot, editCommand, ...branches] = process.argv.slice(2);
const run = promisify(execFile);
const runGit = (cwd, ...args) =>
  run('git', ['-c', 'user.name=Git', '-c', 'user.email=git@example.invalid', ...args], { cwd });

// Two `worktree add` at once can fail on each other's half-written entry. So those are serialized, and the slow
// parts, the checkout and the deletion, run in parallel.
let worktreeQueue = Promise.resolve();
const enqueueWorktreeCommand = (...args) =>
  (worktreeQueue = worktreeQueue.then(() => runGit('.', 'worktree', ...args)));

await Promise.all(
  branches.map(async (branch) => {
    const cwd = path.join(worktreeRoot, branch);
    await enqueueWorktreeCommand('add', '--no-checkout', '-b', branch, cwd);
    await runGit(cwd, 'reset', '--quiet', '--hard');
    await run(editCommand, { cwd, shell: true, env: { ...process.env, BATUTA_STAGE: branch } });
    await runGit(cwd, 'add', '--all');
    await runGit(cwd, 'commit', '--quiet', '--message', branch);
  }),
);
for (const branch of branches) await runGit('.', 'merge', '--quiet', '--no-edit', branch);
const mergedAt = Date.now();

await Promise.all(branches.map((branch) => run('rm', ['-rf', path.join(worktreeRoot, branch)])));
await runGit('.', 'worktree', 'prune');
console.log(JSON.stringify({ mergedAt }));
