import { Project } from '../../core/project/project';
import { Git } from './git';

/** Returns the project at `root` with its files read from `commit` instead of the working tree. */
export async function loadProjectAtCommit(root: string, commit: string): Promise<Project> {
  const git = new Git(root);
  const entries = (await git.readFields(['ls-tree', '-r', '-z', commit])).map((entry) =>
    /^100\d+ blob (\w+)\t(.*)/s.exec(entry),
  );
  const blobIdsByPath = new Map(
    entries.flatMap((match) => (match?.[1] && match[2] ? [[match[2], match[1]] as const] : [])),
  );
  const textsByPath = new Map<string, string>();

  const loadFiles = (files: string[]): void => {
    const uncachedFiles = files.filter((file) => blobIdsByPath.has(file) && !textsByPath.has(file));
    if (uncachedFiles.length === 0) return;
    const batch = git.runSync(
      ['cat-file', '--batch=%(objectsize)'],
      uncachedFiles.map((file) => `${blobIdsByPath.get(file) ?? ''}\n`).join(''),
    );
    let offset = 0;
    for (const file of uncachedFiles) {
      const start = batch.indexOf('\n', offset) + 1;
      const end = start + Number(batch.toString('latin1', offset, start));
      textsByPath.set(file, new TextDecoder().decode(batch.subarray(start, end)));
      offset = end + 1;
    }
  };

  return new Project(root, {
    read(file) {
      loadFiles([file]);
      const value = textsByPath.get(file);
      return value === undefined ? undefined : { value };
    },
    list(directory, isRecursive) {
      const prefix = directory === '.' ? '' : `${directory}/`;
      const matchingFiles = [...blobIdsByPath.keys()].filter((file) => file.startsWith(prefix));
      // A caller that lists manifests or workflows then reads all of them, so they are loaded in one batch.
      if (isRecursive) loadFiles(matchingFiles.filter((file) => /\.ya?ml$/i.test(file)));
      const paths = matchingFiles.map((file) => file.slice(prefix.length));
      return isRecursive ? paths : [...new Set(paths.map((path) => path.replace(/\/.*/s, '')))];
    },
  });
}
