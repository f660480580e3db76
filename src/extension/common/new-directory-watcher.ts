import { type FSWatcher, lstatSync, readdirSync, watch } from 'node:fs';
import { join } from 'node:path';
import type * as vscode from 'vscode';
import { toProjectPath } from '../../app/project/open';
import { overlapsSourceDirectory } from '../../core/project/documents';
import type { Project } from '../../core/project/project';
import { getOutputChannel } from './messages';

/**
 * Watches newly created directories. On Linux, VS Code never reports changes in subdirectories that are created
 * together with their parent, as by `mkdir -p`, `batuta init` or a checkout.
 */
export class NewDirectoryWatcher implements vscode.Disposable {
  private readonly watchers = new Map<string, FSWatcher>();

  constructor(private readonly onChange: (path: string, isCreatedOrDeleted: boolean) => void) {}

  /** Updates the watchers for `path`, a file or directory that has just been created or deleted. */
  updateWatchers(project: Project, path: string): void {
    if (process.platform !== 'linux') return;
    for (const [directory, watcher] of this.watchers) {
      if (directory !== path && !directory.startsWith(`${path}/`)) continue;
      watcher.close();
      this.watchers.delete(directory);
    }
    try {
      if (lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) this.watchRecursively(project, path);
    } catch (error) {
      getOutputChannel().warn((error as Error).message);
    }
  }

  dispose(): void {
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private watchRecursively(project: Project, directory: string): void {
    if (!overlapsSourceDirectory(project, toProjectPath(project.root, directory) ?? '')) return;
    const watcher = watch(directory, (event, name) => this.onChange(join(directory, name ?? ''), event === 'rename'));
    watcher.on('error', (error) => getOutputChannel().warn(error.message));
    this.watchers.set(directory, watcher);
    for (const entry of readdirSync(directory, { withFileTypes: true }))
      if (entry.isDirectory()) this.watchRecursively(project, join(directory, entry.name));
  }
}
