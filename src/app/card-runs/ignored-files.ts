import type { ChangedFile } from '../../core/board/event';
import { describeIgnoredFiles } from '../../core/journal/describe';
import { formatTruncatedList } from '../../core/base/truncate';
import type { Board } from '../board/board';
import { getCardRunState, openStoredRun } from '../board/card-run-store';

/** Describes what the agents of any attempt wrote and the card's `changedFiles` lack: ignored files, and saved edits. */
export function describeIgnoredCardFiles(board: Board, id: string, changedFiles: ChangedFile[]): string[] {
  const views = (getCardRunState(board, id)?.runIds ?? []).flatMap((runId) => openStoredRun(board, runId)?.view ?? []);
  const backups = views.flatMap(({ ignoredFiles }) => ignoredFiles);
  const latestDirectories = new Map(backups.flatMap(({ paths, directory }) => paths.map((path) => [path, directory])));
  for (const { path } of changedFiles) latestDirectories.delete(path);
  const lines = [...Map.groupBy(latestDirectories, ([, directory]) => directory)].map(([directory, entries]) =>
    describeIgnoredFiles({ directory, paths: entries.map(([path]) => path) }),
  );
  const locations = views.flatMap(({ backupLocations }) => backupLocations);
  if (locations.length > 0)
    lines.push(
      `Not in the change: edits that were stashed, left on another branch or interrupted. They are in ${formatTruncatedList(locations, 8)}`,
    );
  return lines;
}
