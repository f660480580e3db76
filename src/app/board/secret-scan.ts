import { OperationError } from '../../core/base/errors/operation-error';
import { MAX_CREDENTIAL_LENGTH, type SecretMatch } from '../../core/base/credential-formats';
import { createGlobMatcher } from '../../core/base/globs';
import type { SecretMasker } from '../../core/base/secrets';
import type { Git } from '../../system/git/git';
import { loadProjectAtCommit } from '../../system/git/project-at-commit';
import { createExhaustiveMasker } from '../project/secrets';

const MAX_BATCH_BYTES = 32 * 2 ** 20;
const WINDOW_BYTES = 16 * 2 ** 20;
const MAX_MESSAGE_COUNT = 50;
/** Git's file mode for a submodule. */
const GITLINK_MODE = '160000';

interface ChangedBlob {
  path: string;
  /** Undefined for an added file. */
  oldId?: string;
  /** Undefined for a submodule. */
  newId?: string;
}

interface SecretFinding extends Pick<SecretMatch, 'description' | 'source'> {
  path: string;
  /** Undefined for a secret in the file's name. */
  line?: number;
  value: string;
}

async function listChangedBlobs(git: Git, from: string, to: string): Promise<ChangedBlob[]> {
  const fields = await git.readFields(['diff-tree', '-r', '-z', '--no-renames', '--raw', '--diff-filter=d', from, to]);
  // Each file has two fields: ":<old mode> <new mode> <old id> <new id> <status>", then its path.
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [oldMode, newMode, oldId, newId, status] = (fields[2 * index] ?? '').slice(1).split(' ');
    return {
      path: fields[2 * index + 1] ?? '',
      oldId: status === 'A' || oldMode === GITLINK_MODE ? undefined : oldId,
      newId: newMode === GITLINK_MODE ? undefined : newId,
    };
  });
}

/** Yields each blob's id and content, reading at most `MAX_BATCH_BYTES` or one blob at a time. */
async function* readBlobs(git: Git, blobIds: string[]): AsyncGenerator<[string, Buffer]> {
  const ids = [...new Set(blobIds)];
  if (ids.length === 0) return;
  const sizeLines = await git.readText(['cat-file', '--batch-check=%(objectsize)'], { input: `${ids.join('\n')}\n` });
  const sizes = sizeLines.split('\n').map(Number);
  for (let start = 0, end = 0; start < ids.length; start = end) {
    for (let byteCount = 0; end < ids.length && byteCount < MAX_BATCH_BYTES; end++) byteCount += sizes[end] ?? 0;
    const output = await git.run(['cat-file', '--batch'], { input: `${ids.slice(start, end).join('\n')}\n` });
    for (let index = start, offset = 0; index < end; index++) {
      const contentStart = output.indexOf('\n', offset) + 1;
      offset = contentStart + (sizes[index] ?? 0) + 1;
      yield [ids[index] ?? '', output.subarray(contentStart, offset - 1)];
    }
  }
}

function countNewlines(text: string, start: number, end: number): number {
  let count = 0;
  for (let offset = start; offset < end; offset++) if (text.charCodeAt(offset) === 0x0a) count++;
  return count;
}

/** Decodes `content` in overlapping windows, since a blob can exceed the maximum length of a string. */
function* decodeWindows(content: Buffer): Generator<{ text: string; firstLine: number }> {
  const byteOrderMark = content.toString('hex', 0, 2);
  const isUtf16 = byteOrderMark === 'fffe' || byteOrderMark === 'feff';
  // From its second byte, big-endian ASCII text reads as little-endian.
  const bytes = byteOrderMark === 'feff' ? Buffer.concat([content.subarray(1), Buffer.alloc(1)]) : content;
  const decode = (start: number, length: number): string =>
    bytes.toString(isUtf16 ? 'utf16le' : 'utf8', start, start + length);
  for (let start = 0, firstLine = 1; start < bytes.length; start += WINDOW_BYTES) {
    yield { text: decode(start, WINDOW_BYTES + 4 * MAX_CREDENTIAL_LENGTH), firstLine };
    if (start + WINDOW_BYTES >= bytes.length) return;
    const consumedText = decode(start, WINDOW_BYTES);
    firstLine += countNewlines(consumedText, 0, consumedText.length);
  }
}

function scanText(masker: SecretMasker, path: string, text: string, firstLine?: number): SecretFinding[] {
  let [line, offset] = [firstLine, 0];
  return masker.findSecrets(text).map(({ start, end, description, source }) => {
    if (line !== undefined) line += countNewlines(text, offset, start);
    offset = start;
    return { path, line, value: text.slice(start, end).replaceAll('\r\n', '\n'), description, source };
  });
}

/** Returns the `findings` whose value is in none of the blobs. */
async function omitValuesInBlobs(git: Git, findings: SecretFinding[], blobIds: string[]): Promise<SecretFinding[]> {
  const newValues = new Set(findings.map(({ value }) => value));
  for await (const [, content] of readBlobs(git, blobIds)) {
    for (const { text } of decodeWindows(content)) {
      const normalizedText = text.replaceAll('\r\n', '\n');
      for (const value of newValues) if (normalizedText.includes(value)) newValues.delete(value);
    }
  }
  return findings.filter(({ value }) => newValues.has(value));
}

/** Returns the `findings` whose value is in no file and no path of `tree`. */
async function omitValuesInTree(git: Git, findings: SecretFinding[], tree: string): Promise<SecretFinding[]> {
  if (findings.length === 0) return [];
  const getLongestLine = (value: string): string => value.split('\n').reduce((a, b) => (b.length > a.length ? b : a));
  // The values are passed on stdin, because other users can read a process's arguments.
  const input = `${[...new Set(findings.map(({ value }) => getLongestLine(value)))].join('\n')}\n`;
  const grepOptions = ['--no-color', '--full-name', '--text', '-l', '-z', '-F', '-f', '-'];
  const [matchingNames, entries] = await Promise.all([
    git.readFields(['grep', ...grepOptions, tree, '--', ':/'], { input, allowsExitCodeOne: true }),
    git.readFields(['ls-tree', '-r', '-z', '--full-tree', '--format=%(objectname) %(path)', tree]),
  ]);
  const matchingPaths = new Set(matchingNames.map((name) => name.slice(tree.length + 1)));
  const blobIds = entries.flatMap((entry) => {
    const separator = entry.indexOf(' ');
    return matchingPaths.has(entry.slice(separator + 1)) ? entry.slice(0, separator) : [];
  });
  const listing = entries.join('\0');
  const remainingFindings = findings.filter(({ value }) => !listing.includes(value));
  return omitValuesInBlobs(git, remainingFindings, blobIds);
}

/**
 * Returns one message for each secret that the tree `to` has and the tree `from` does not. No message contains a value.
 * Credential formats are allowed in the `board.secret_fixtures` of the config in `from`, and in `fixtureGlobs`.
 */
export async function findAddedSecrets(
  root: string,
  git: Git,
  from: string,
  to: string,
  fixtureGlobs: string[] = [],
): Promise<string[]> {
  const changes = await listChangedBlobs(git, from, to);
  if (changes.length === 0) return [];
  const masker = createExhaustiveMasker(root, { includeTemplateValues: true });
  let findings = changes.flatMap(({ path }) => scanText(masker, path, path));
  const changesByBlob = Map.groupBy(changes, ({ newId }) => newId);
  const newIds = changes.flatMap(({ newId }) => newId ?? []);
  for await (const [id, content] of readBlobs(git, newIds))
    for (const { text, firstLine } of decodeWindows(content))
      for (const { path } of changesByBlob.get(id) ?? [])
        for (const finding of scanText(masker, path, text, firstLine)) findings.push(finding);
  if (findings.length === 0) return [];

  const isFixture = createGlobMatcher([
    ...fixtureGlobs,
    ...(await loadProjectAtCommit(root, from)).config.board.secretFixtures,
  ]);
  findings = findings.filter(({ path, source }) => source === 'variable' || !isFixture(path));
  const paths = new Set(findings.map(({ path }) => path));
  const oldIds = changes.flatMap(({ path, oldId }) => (paths.has(path) && oldId) || []);
  findings = await omitValuesInTree(git, await omitValuesInBlobs(git, findings, oldIds), from);
  return formatFindings(masker, findings);
}

function formatFindings(masker: SecretMasker, findings: SecretFinding[]): string[] {
  const variableValues = new Set(findings.flatMap(({ source, value }) => (source === 'variable' ? value : [])));
  const messages = findings
    .filter(({ source, value }) => source === 'variable' || !variableValues.has(value))
    .map(({ path, line, description, source }) => {
      const location =
        line === undefined ? `The file name ${masker.maskText(path)}` : `${masker.maskText(path)}:${line}`;
      const remedy =
        source === 'variable'
          ? 'Remove it, and read it from the environment.'
          : 'Remove it. If it is a test fixture, the user can list the path under "board.secret_fixtures" in the config.';
      return `${location} contains a secret: ${description}. ${remedy}`;
    });
  const uniqueMessages = [...new Set(messages)];
  const omittedCount = uniqueMessages.length - MAX_MESSAGE_COUNT;
  return omittedCount > 0
    ? [...uniqueMessages.slice(0, MAX_MESSAGE_COUNT), `The diff contains ${omittedCount} more secrets.`]
    : uniqueMessages;
}

/** Throws the error `code` for the card `cardId` if the secret scan produced any `messages`. */
export function assertNoSecrets(
  code: 'submission-contains-secret' | 'merge-contains-secret',
  cardId: string,
  messages: string[],
): void {
  if (messages.length > 0) throw new OperationError(code, { cardId, secretLines: messages });
}
