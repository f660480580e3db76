import { formatTruncatedList } from '../base/truncate';

const MAX_LISTED_FILE_COUNT = 20;

/**
 * - `markers`: the file has conflict markers.
 * - `base`: a conflict hunk has the merge base's text, so both sides' edits of it are dropped.
 * - `deleted`: the file is missing, and neither side deleted it.
 * - `unchanged`: git could not write markers, as for a binary file, and the file is as git left it.
 */
type UnresolvedReason = 'markers' | 'base' | 'deleted' | 'unchanged';

export interface UnresolvedFile {
  path: string;
  reason: UnresolvedReason;
  /** For `base`, the line number of the first dropped hunk of a text file, from 1. */
  line?: number;
  /** The digest of the content that was inspected. */
  contentDigest: string;
  /** True if the content differs from what `git merge` wrote. */
  isEdited: boolean;
  /** The sides whose commit has a file at `path`. */
  presentSides: ('ours' | 'theirs')[];
}

const DESCRIPTIONS: Record<UnresolvedReason, (paths: string) => string> = {
  markers: (paths) => `Conflict markers remain in ${paths}.`,
  base: (paths) => `A conflict is left at the base text in ${paths}, which drops both sides' edits.`,
  deleted: (paths) => `Neither side deleted ${paths}, so the deletion drops both sides' edits.`,
  unchanged: (paths) => `No version has been chosen for ${paths}, where git cannot write conflict markers.`,
};

/** Returns one sentence for each reason among `files`, which names the files that it applies to. */
export function describeUnresolvedFiles(files: UnresolvedFile[]): string {
  return [...Map.groupBy(files, ({ reason }) => reason)]
    .map(([reason, group]) => {
      const paths = group.map(({ path, line }) => (line === undefined ? path : `${path}:${line}`));
      return DESCRIPTIONS[reason](formatTruncatedList(paths, MAX_LISTED_FILE_COUNT));
    })
    .join(' ');
}
