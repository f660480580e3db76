import { isUtf8 } from 'node:buffer';
import { existsSync, mkdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { hasErrorCode, OperationError } from '../../core/base/errors/operation-error';
import { withLock } from '../process/lock';
import { startWatchdog } from '../process/watchdog';
import { getStats } from '../fs/text';
import { getCurrentBranch, listCheckouts, resolveBranchHead } from './branches';
import {
  type BranchUpdate,
  CheckoutTransaction,
  type FileSwap,
  getSignature,
  updateBranchRef,
} from './checkout-transaction';
import { Git, toNulTerminatedList } from './git';
import { copyPermissions, hasOldFile, listModifiedFiles, listObstructedPaths } from './local-changes';
import { assertBranchIdle, assertCheckoutIdle } from './operations';
import { getRepository, type Repository } from './repository';
import { copyIndex, GITLINK_MODE, listModeChanges, type ModeChange, withTemporaryIndex } from './trees';

// Every write to the user's files, index or branch goes through this module.

/** Runs `action` while no other Batuta process updates a checkout or a target branch of the repository. */
function withCheckoutLock<T>({ commonDir }: Repository, action: () => Promise<T>): Promise<T> {
  return withLock(join(commonDir, 'batuta', 'locks', 'checkout'), action);
}

/** Finishes or undoes an update of the checkout in `directory` that a crash interrupted, if there is one. */
export async function recoverCheckout(directory: string): Promise<void> {
  const repository = getRepository(directory);
  const transaction = new CheckoutTransaction(repository);
  if (existsSync(transaction.directory)) await withCheckoutLock(repository, () => transaction.recover());
}

async function runTransaction<T>(
  repository: Repository,
  action: (transaction: CheckoutTransaction) => Promise<T>,
): Promise<T> {
  const transaction = new CheckoutTransaction(repository);
  await transaction.recover();
  const watchdog = startWatchdog('watchdog-checkout.js', [repository.top], process.env);
  try {
    transaction.begin();
    return await action(transaction);
  } finally {
    await transaction.recover().finally(() => watchdog.kill());
  }
}

/** Writes the difference between the trees `from` and `to` into the checkout's files, or throws and changes none. */
export type FileWriter = (from: string, to: string) => Promise<void>;

/** Gives `action` the exclusive right to write uncommitted edits into the checkout of `git`. */
export function withFileWriter<T>(git: Git, action: (writeFiles: FileWriter) => Promise<T>): Promise<T> {
  const repository = getRepository(git.directory);
  return withCheckoutLock(repository, () =>
    runTransaction(repository, async (transaction) => {
      await assertCheckoutIdle(git, repository);
      return action(async (from, to) => {
        const swaps = await stageFiles(git, transaction, from, to, await listWritableChanges(git, from, to));
        await transaction.commit({ swaps });
      });
    }),
  );
}

/** Throws if `branch` cannot be moved now. Returns the checkout that has it, if any. */
export async function assertBranchMovable(git: Git, branch: string): Promise<Repository | undefined> {
  assertBranchIdle(getRepository(git.directory), branch);
  const [directory, ...otherDirectories] = await listCheckouts(git, branch);
  if (directory === undefined) return undefined;
  if (otherDirectories.length > 0)
    throw new OperationError('branch-in-several-checkouts', { branch, directory, paths: otherDirectories });
  await recoverCheckout(directory);
  const checkout = getRepository(directory);
  await assertCheckoutIdle(git.withDirectory(directory), checkout);
  return checkout;
}

/**
 * Fast-forwards a branch from exactly `from`, with the files and index of its checkout, or throws and changes nothing.
 * It does not call `git merge`, which settings can redirect and which leaves a partial result when a write fails.
 */
export async function advanceBranch(git: Git, update: BranchUpdate): Promise<void> {
  const { branch, from, to } = update;
  const checkout = await assertBranchMovable(git, branch);
  const checkoutGit = checkout ? git.withDirectory(checkout.top) : git;
  const assertUnmoved = async (): Promise<void> => {
    assertBranchIdle(getRepository(git.directory), branch);
    if ((await resolveBranchHead(git, branch)) !== from) throw new OperationError('branch-moved', { branch });
    if (checkout ? (await getCurrentBranch(checkoutGit)) !== branch : (await listCheckouts(git, branch)).length > 0)
      throw new OperationError('checkout-switched', { branch });
  };
  await withCheckoutLock(getRepository(git.directory), async () => {
    if (!checkout) return assertUnmoved().then(() => updateBranchRef(git, update));
    await runTransaction(checkout, async (transaction) => {
      transaction.lockIndex();
      await assertUnmoved();
      await assertCheckoutIdle(checkoutGit, checkout);
      // A file that the user deleted, or that a sparse checkout omits, stays absent.
      const changes = (await listWritableChanges(git, from, to)).filter(
        (change) => !hasOldFile(change) || getStats(join(checkout.top, change.path)),
      );
      const swaps = await stageFiles(checkoutGit, transaction, from, to, changes);
      await stageIndex(checkoutGit, checkout, transaction, update);
      await transaction.commit({ swaps, branchUpdate: update });
      for (const { path } of changes.filter(({ newMode }) => newMode === GITLINK_MODE))
        mkdirSync(join(checkout.top, path), { recursive: true });
    });
  });
  if (checkout) await runPostMergeSteps(checkoutGit, from);
}

/** Throws if a changed path is not UTF-8: Node would look for the file under another name, and leave it outdated. */
async function listWritableChanges(git: Git, from: string, to: string): Promise<ModeChange[]> {
  const changes = await listModeChanges(git, from, to);
  const suspectPaths = changes.map(({ path }) => path).filter((path) => path.includes('\uFFFD'));
  if (suspectPaths.length > 0 && !isUtf8(await git.run(['diff-tree', '-r', '-z', '--name-only', from, to])))
    throw new OperationError('path-not-utf8', { paths: suspectPaths, from, to });
  return changes;
}

/** Writes the index that the checkout has after the update. The user's other staged changes stay in it. */
async function stageIndex(
  git: Git,
  { gitDir }: Repository,
  { stagedIndex }: CheckoutTransaction,
  { from, to }: BranchUpdate,
): Promise<void> {
  if (existsSync(join(gitDir, 'index'))) await copyIndex(join(gitDir, 'index'), stagedIndex);
  await git.withDirectory(git.directory, { GIT_INDEX_FILE: stagedIndex }).run(['read-tree', '-m', '-i', from, to]);
}

/** Throws if `changes` would overwrite the user's content. Otherwise writes the new files to the staging directory. */
async function stageFiles(
  checkout: Git,
  { stagingDirectory }: CheckoutTransaction,
  from: string,
  to: string,
  changes: ModeChange[],
): Promise<FileSwap[]> {
  const hasNewFile = ({ status, newMode }: ModeChange): boolean => status !== 'deleted' && newMode !== GITLINK_MODE;
  // Read before the content is checked, so that a later save changes the signature.
  const oldSignatures = new Map(
    changes.filter(hasOldFile).map(({ path }) => [path, getSignature(join(checkout.directory, path))]),
  );
  const endangeredPaths = [
    ...(await listModifiedFiles(checkout, from, changes)),
    ...(await listObstructedPaths(checkout, from, changes)),
  ];
  if (endangeredPaths.length > 0) throw new OperationError('local-changes', { paths: endangeredPaths });

  const writtenChanges = changes.filter(hasNewFile);
  await withTemporaryIndex(checkout, false, async (git) => {
    await git.run(['read-tree', to]);
    const input = toNulTerminatedList(writtenChanges.map(({ path }) => path));
    // Git prefers the working tree's attributes to the index's, so new ones apply only in an empty working tree. Otherwise
    // it runs in the checkout, where a filter with a relative command can be found.
    await (changes.some(({ path }) => posix.basename(path) === '.gitattributes')
      ? git.run([`--work-tree=${stagingDirectory}`, 'checkout-index', '-z', '--stdin'], { input })
      : git.run(['checkout-index', `--prefix=${stagingDirectory}/`, '-z', '--stdin'], { input }));
  });
  const deletions = changes
    .filter((change) => !hasNewFile(change) && oldSignatures.get(change.path))
    .map(({ path }) => ({ path, oldSignature: oldSignatures.get(path) }));
  const replacements = writtenChanges.map((change) => {
    const { path } = change;
    const [oldStats, stagedPath] = [getStats(join(checkout.directory, path)), join(stagingDirectory, path)];
    if (oldStats) copyPermissions(oldStats, stagedPath, change);
    return { path, oldSignature: oldSignatures.get(path), newSignature: getSignature(stagedPath) };
  });
  return [...deletions, ...replacements];
}

/** Performs the steps that follow a fast-forward in `git merge`. As in git, a failed step does not undo the merge. */
async function runPostMergeSteps(git: Git, previousHead: string): Promise<void> {
  for (const args of [
    ['update-ref', '--no-deref', 'ORIG_HEAD', previousHead],
    ['update-index', '-q', '--refresh'],
    ['hook', 'run', '--ignore-missing', 'post-merge', '--', '0'],
  ]) {
    await git.run(args, { asUser: true }).catch((error: unknown) => {
      if (!hasErrorCode(error, 'git-command-failed')) throw error;
    });
  }
}
