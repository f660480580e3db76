import { join } from 'node:path';
import * as vscode from 'vscode';
import { type RunChanges, readFileAtRevision } from '../../app/runs/changes';
import { computeDigest } from '../../core/base/digest';

const SCHEME = 'batuta-git';

interface FileRevision {
  directory: string;
  revision: string;
  path: string;
}

function toRevisionUri(revision: FileRevision): vscode.Uri {
  return vscode.Uri.file(join(revision.directory, revision.path)).with({
    scheme: SCHEME,
    query: JSON.stringify(revision),
  });
}

/** Registers the content provider that serves files from a run's commits to the diff editor. */
export function registerRevisionProvider(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent({ query }) {
      if (!vscode.workspace.isTrusted) return undefined;
      const { directory, revision, path } = JSON.parse(query) as FileRevision;
      const bytes = await readFileAtRevision(directory, revision, path);
      return bytes.includes(0)
        ? vscode.l10n.t('Binary file of {0} bytes, digest {1}', bytes.length, computeDigest(bytes.toString('latin1')))
        : new TextDecoder().decode(bytes);
    },
  });
}

export async function openChanges(
  title: string,
  { repositoryRoot: directory, from, to, files }: RunChanges,
): Promise<void> {
  const resources = files.map(({ path, status }) => [
    vscode.Uri.file(join(directory, path)),
    status === 'added' ? undefined : toRevisionUri({ directory, path, revision: from }),
    status === 'deleted' ? undefined : toRevisionUri({ directory, path, revision: to }),
  ]);
  await vscode.commands.executeCommand('vscode.changes', title, resources);
}
