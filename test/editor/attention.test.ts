import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { waitForNodeStates, useEditor } from '../support/editor-suite';
import { LOG_STAGE_COMMAND, buildReplyCommand, Sandbox, buildWaitCommand } from '../support/sandbox';
import { waitUntil } from '../support/wait-until';

describe('answering and applying in the editor', () => {
  const approvalStage = { id: 'sign-off', type: 'approval', message: 'Keep these fixes?' };
  const sandbox = new Sandbox({ 'a.txt': 'base\n', 'b.txt': 'base\n', 'c.txt': 'base\n' })
    .writeScriptedAgents({
      fix: `${LOG_STAGE_COMMAND}; echo fixed > fix.txt`,
      slow: `${buildWaitCommand('go')}; echo docs > docs.txt`,
      curious: `echo "$PROMPT" | grep -qx teal || ${buildReplyCommand({ status: 'question', summary: 'Which colour?' })}`,
      peek: 'touch sneaked',
      widen: 'echo "allow: [curl]" >> .batuta/config.yaml',
      left: 'echo left | tee a.txt > b.txt; rm c.txt',
      right: 'echo right | tee a.txt b.txt > c.txt',
    })
    .writeWorkflow(
      [
        { type: 'fork', workers: [{ id: 'mend', stages: [{ task: 'fix' }, approvalStage] }, { task: 'slow' }] },
        { run: 'true' },
      ],
      {
        id: 'gated',
      },
    )
    .writeWorkflow([{ task: 'peek', access: 'read' }, { task: 'curious' }], { id: 'asking' })
    .writeWorkflow([{ type: 'fork', workers: [{ task: 'left' }, { task: 'right' }] }], { id: 'clashing' })
    .writeWorkflow(
      [{ task: 'widen' }, { run: `test -e "$MARKS/resumed" || exit 1; echo set >> "$MARKS/started"; sleep 300` }],
      { id: 'widening', isolation: 'none' },
    )
    .commit();
  // These settings restore VS Code's git defaults, which the test profile overrides.
  const ui = useEditor(sandbox, { settings: { 'git.enabled': true, 'git.openRepositoryInParentFolders': 'prompt' } });
  const clickDialogButton = (dialogText: string, name: string) =>
    ui.findDialog(dialogText).getByRole('button', { name }).click();
  before(() => ui.editor.page.locator('.activitybar a[aria-label^="Batuta"]').click());
  beforeEach(() => ui.reset());

  it('approves after a reload, then shows the changes and applies them', async () => {
    const { editor } = ui;
    await ui.run('gated');
    await waitForNodeStates(await editor.waitForWebview('.banner.warning'), { 'sign-off': 'waiting', slow: 'running' });
    await ui.findSidebarRow('approval, sign-off').waitFor();
    await ui.screenshot('approval');
    sandbox.appendMarker('go');
    await ui.findSidebarRow('gated, waiting').waitFor();
    await editor.reload();

    await editor.runPaletteCommand('Batuta: Answer…');
    await clickDialogButton('Keep these fixes?', 'Show Changes');
    await editor.page.locator('.multiDiffEditor .view-line', { hasText: 'fixed' }).waitFor();
    assert.equal((await sandbox.runCliJson('runs'))[0].status, 'waiting');
    await ui.findSidebarRow('approval, sign-off').click();
    await clickDialogButton('Keep these fixes?', 'Approve');

    await ui.findToast('not in your files yet').getByRole('button', { name: 'Review Changes' }).click();
    await editor.page.locator('.multiDiffEditor .view-line', { hasText: 'docs' }).waitFor();
    await ui.screenshot('changes');
    assert.deepEqual([sandbox.exists('fix.txt'), sandbox.readMarkerLines()], [false, ['fix']]);
    await editor.runPaletteCommand('Batuta: Apply Run Changes');
    await editor.selectQuickPickItem('gated');
    await ui.findToast('Applied as uncommitted edits').getByRole('button', { name: 'Remove Workspaces' }).click();
    await ui.findToast('Workspaces removed').waitFor();
    assert.deepEqual([sandbox.runGit('status', '--short'), sandbox.listWorkspaces()], ['?? docs.txt\n?? fix.txt', []]);
  });

  it("lists a denied permission and a question from a terminal's run, and takes the answer", async () => {
    assert.equal((await sandbox.runCli('run', 'asking')).code, 3);
    await ui.findSidebarRow('permission denied, peek').waitFor();
    await ui.findSidebarRow('question, curious').click();
    await clickDialogButton('Which colour?', 'Answer…');
    await ui.editor.page.locator('.quick-input-box input').fill('teal');
    await ui.editor.page.keyboard.press('Enter');
    await ui.findSidebarRow('asking, succeeded').waitFor();
    await ui.findSidebarRow('permission denied, peek').hover();
    await ui.findSidebarRow('permission denied, peek').getByRole('button', { name: 'Dismiss' }).click();
    await ui.editor.page.getByText('No run needs attention.').waitFor();
  });

  describe('a conflict', () => {
    const acceptSide = (side: string) =>
      ui.editor.page
        .locator('.merge-editor a', { hasText: new RegExp(`^Accept.${side}$`) })
        .first()
        .click();
    const waitForMergeEditor = async (file: string) => {
      await ui.editor.page.locator('.tab.active', { hasText: file }).waitFor();
      await ui.editor.page
        .locator('.merge-editor a', { hasText: /^Accept.left$/ })
        .first()
        .waitFor();
    };
    const clickTitleAction = () =>
      ui.editor.page.locator('.editor-actions').getByRole('button', { name: 'Complete Merge' }).click();
    const clickRowAction = async () => {
      await ui.findSidebarRow('conflict, join-1').hover();
      await ui.findSidebarRow('conflict, join-1').getByRole('button', { name: 'Complete Merge' }).click();
    };
    const getLatestRun = async () => (await sandbox.runCliJson('runs'))[0];
    const readResultFiles = async () => {
      await waitUntil('the run to succeed', async () => (await getLatestRun()).status === 'succeeded');
      const ref = `refs/batuta/${(await getLatestRun()).id}/result`;
      const files = sandbox.runGit('ls-tree', '--name-only', ref, 'a.txt', 'b.txt', 'c.txt').split('\n');
      return Object.fromEntries(files.map((file) => [file, sandbox.runGit('show', `${ref}:${file}`)]));
    };
    /** Source Control has one commit message box for each repository that it lists. */
    const assertOnlyUserRepository = async () => {
      const { page } = ui.editor;
      await page.locator('.activitybar a[aria-label^="Source Control"]').click({ force: true });
      await page.locator('.scm-view .scm-input').first().waitFor();
      await ui.screenshot('source control');
      const commitBoxCount = await page.locator('.scm-view .scm-input').count();
      const repositoryRows = await page.locator('.sidebar .scm-provider').allInnerTexts();
      await page.locator('.activitybar a[aria-label^="Batuta"]').click({ force: true });
      await ui.editor.runPaletteCommand('Notifications: Show Notifications');
      await page.locator('.notifications-center.visible').waitFor();
      const promptCount = await page
        .locator('.notifications-center')
        .getByText(/in the parent folders/)
        .count();
      await ui.editor.runPaletteCommand('Notifications: Clear All Notifications');
      assert.deepEqual(
        { commitBoxCount, repositoryRows, promptCount },
        { commitBoxCount: 1, repositoryRows: [], promptCount: 0 },
      );
    };
    const openFirstConflict = async () => {
      await ui.run('clashing');
      await ui.findSidebarRow('conflict, join-1').click();
      await clickDialogButton('left and right both changed a.txt', 'Open Merge Editor');
      await ui.editor.selectQuickPickItem('a.txt');
      await waitForMergeEditor('a.txt');
    };

    it('is completed file by file from the merge editor, across a reload', async () => {
      await openFirstConflict();
      await ui.screenshot('conflict');
      await acceptSide('right');
      await clickTitleAction();
      await waitForMergeEditor('b.txt');
      await assertOnlyUserRepository();
      // The git extension looks for worktrees when it starts.
      await ui.editor.reload();
      await waitForMergeEditor('b.txt');
      await acceptSide('left');
      await clickTitleAction();
      await ui.findDialog('Which version of c.txt').waitFor();
      await ui.screenshot('conflict without markers');
      await clickDialogButton('Which version of c.txt', 'Delete as in left');

      // The "Complete Merge" command never resumes the run without a confirmation.
      await clickDialogButton('Every conflict is resolved', 'Cancel');
      assert.equal((await getLatestRun()).status, 'waiting');
      await assertOnlyUserRepository();
      await ui.editor.runPaletteCommand('Batuta: Complete Merge');
      await clickDialogButton('Every conflict is resolved', 'Continue');
      assert.deepEqual(await readResultFiles(), { 'a.txt': 'right', 'b.txt': 'left' });
      await assertOnlyUserRepository();
    });

    it('that Auto Save reset to the base needs a confirmation to drop both edits', async () => {
      await ui.editor.runPaletteCommand('File: Toggle Auto Save');
      await openFirstConflict();
      const { id, needs } = await getLatestRun();
      const file = path.join(needs[0].conflict.folder, 'a.txt');
      await waitUntil('Auto Save to write the base text', () => fs.readFileSync(file, 'utf8') === 'base\n');
      assert.match((await sandbox.runCliJson('resume', id)).needs[0].message, /left at the base text in a\.txt:1/);

      const question = 'Drop the conflicting edits of both left and right in a.txt?';
      await clickRowAction();
      await ui.findDialog(question).waitFor();
      await ui.screenshot('conflict at the base');
      await clickDialogButton(question, 'Open Merge Editor');
      await waitForMergeEditor('a.txt');
      await clickTitleAction();
      // The merge editor would reset this partial resolution, so it must open as text.
      const partialFile = path.join(path.dirname(file), 'b.txt');
      fs.appendFileSync(partialFile, 'by-hand\n');
      await clickDialogButton(question, 'Drop Both Edits');
      await clickDialogButton('unhandled conflicts', 'Close with Conflicts');

      await ui.editor.page.locator('.view-line', { hasText: 'by-hand' }).waitFor();
      await clickTitleAction();
      await ui.findToast('b.txt still has conflict markers').waitFor();
      fs.writeFileSync(partialFile, 'resolved-by-hand\n');
      await ui.editor.page.locator('.view-line', { hasText: 'resolved-by-hand' }).waitFor();
      await ui.findSidebarRow('conflict, join-1').click();
      await clickDialogButton('both changed', 'Continue');
      await clickDialogButton('Which version of c.txt', 'Use right');
      assert.deepEqual(await readResultFiles(), { 'a.txt': 'base', 'b.txt': 'resolved-by-hand', 'c.txt': 'right' });
      await ui.editor.runPaletteCommand('File: Toggle Auto Save');
    });
  });

  it("confirms an agent's edit of the allow-list, then reports that the run's directory was deleted", async () => {
    await ui.run('widening');
    const resumeButton = ui.findToast('widening failed').getByRole('button', { name: 'Resume' });
    await resumeButton.waitFor();
    sandbox.appendMarker('resumed');
    await resumeButton.click();
    await ui.findDialog('+ allow: "curl"').waitFor();
    await ui.screenshot('permissions');
    assert.deepEqual(sandbox.readMarkerLines('started'), []);
    await clickDialogButton('Resume with these permissions?', 'Allow and Resume');
    await sandbox.waitForMarker('started');
    fs.rmSync(sandbox.findRunDirectory((await sandbox.runCliJson('runs'))[0].id), { recursive: true });
    await ui.findToast('was deleted while it ran').waitFor();
  });
});
