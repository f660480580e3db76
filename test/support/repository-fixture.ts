import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { parse, stringify } from 'yaml';
import { REPOSITORY_ROOT, Sandbox } from './sandbox';
import { waitUntil } from './wait-until';

// A repository fixture is a whole sandbox: the user's checkout with its `.git`, and the state directory.
// `files.yaml` maps each path, relative to the sandbox, to its content. `objects.pack` has every git object.

interface FixtureManifest {
  /** Run ids, card ids and tokens, by the name that tests use for them. */
  identifiers: Record<string, string>;
  emptyDirectories: string[];
  files: Record<string, string | Uint8Array>;
}

/** The machine-specific strings of `sandbox`, by placeholder. Each precedes those that are substrings of it. */
function getPlaceholders(sandbox: Sandbox): [placeholder: string, value: string][] {
  return [
    ['{{CHECKOUT}}', sandbox.root],
    ['{{SANDBOX}}', sandbox.temporaryDirectory],
    // Release 887718a names a repository's directory in the state directory by this hash.
    ['{{GIT_DIRECTORY_HASH}}', hash('sha256', sandbox.resolvePath('.git')).slice(0, 8)],
  ];
}

function runGit(sandbox: Sandbox, cwd: string, args: string[], input?: Buffer): Buffer {
  return execFileSync('git', args, { cwd, env: sandbox.env, input, stdio: 'pipe' });
}

/** Writes the current state of `sandbox` to `outputDirectory`, which must not exist. */
export async function saveFixture(
  sandbox: Sandbox,
  outputDirectory: string,
  identifiers: Record<string, string>,
): Promise<void> {
  const processListPattern = 'batuta/runs/*/processes-*.jsonl';
  await waitUntil(
    'the watchdogs to exit',
    () => fs.globSync(processListPattern, { cwd: sandbox.resolvePath('.git') }).length === 0,
  );
  const insertPlaceholders = (text: string): string =>
    getPlaceholders(sandbox).reduce((result, [placeholder, value]) => result.replaceAll(value, placeholder), text);
  const manifest: FixtureManifest = { identifiers, emptyDirectories: [], files: {} };
  for (const entry of fs.readdirSync(sandbox.temporaryDirectory, { recursive: true, encoding: 'utf8' }).sort()) {
    if (/^marks(\/|$)|\/\.git\/(objects\/|hooks\/.*\.sample$)/.test(entry)) continue;
    const absolutePath = path.join(sandbox.temporaryDirectory, entry);
    if (fs.statSync(absolutePath).isFile()) {
      const content = fs.readFileSync(absolutePath);
      const isText = isUtf8(content) && !content.includes(0);
      manifest.files[insertPlaceholders(entry)] = isText ? insertPlaceholders(content.toString()) : content;
    } else if (fs.readdirSync(absolutePath).length === 0) manifest.emptyDirectories.push(insertPlaceholders(entry));
  }
  const objectIds = runGit(sandbox, sandbox.root, ['cat-file', '--batch-all-objects', '--batch-check=%(objectname)']);
  const pack = runGit(sandbox, sandbox.root, ['pack-objects', '--stdout'], objectIds);
  fs.mkdirSync(path.dirname(outputDirectory), { recursive: true });
  fs.mkdirSync(outputDirectory);
  fs.writeFileSync(path.join(outputDirectory, 'objects.pack'), pack);
  fs.writeFileSync(
    path.join(outputDirectory, 'files.yaml'),
    stringify(manifest, { customTags: ['binary'], lineWidth: 0, blockQuote: 'literal' }),
  );
}

/** Restores the fixture at `fixturePath`, relative to `test/fixtures`, into a new sandbox. */
export function loadFixture(fixturePath: string): { sandbox: Sandbox; identifiers: Record<string, string> } {
  const sandbox = new Sandbox();
  const fixtureDirectory = path.join(REPOSITORY_ROOT, 'test/fixtures', fixturePath);
  const expandPlaceholders = (text: string): string =>
    getPlaceholders(sandbox).reduce((result, [placeholder, value]) => result.replaceAll(placeholder, value), text);
  const resolvePath = (entry: string): string => path.join(sandbox.temporaryDirectory, expandPlaceholders(entry));
  const manifestText = fs.readFileSync(path.join(fixtureDirectory, 'files.yaml'), 'utf8');
  const { identifiers, emptyDirectories, files }: FixtureManifest = parse(manifestText, { customTags: ['binary'] });
  for (const directory of emptyDirectories) fs.mkdirSync(resolvePath(directory), { recursive: true });
  for (const [file, content] of Object.entries(files))
    sandbox.write({
      [resolvePath(file)]: typeof content === 'string' ? expandPlaceholders(content) : Buffer.from(content),
    });
  fs.mkdirSync(sandbox.resolvePath('.git/objects/info'), { recursive: true });
  runGit(
    sandbox,
    sandbox.root,
    ['index-pack', '--stdin'],
    fs.readFileSync(path.join(fixtureDirectory, 'objects.pack')),
  );
  // Each index has the inode numbers and timestamps of the original files.
  const linkedWorktrees = Object.keys(files).flatMap((file) =>
    file.endsWith('/.git') ? path.dirname(resolvePath(file)) : [],
  );
  for (const checkout of [sandbox.root, ...linkedWorktrees])
    runGit(sandbox, checkout, ['update-index', '-q', '--unmerged', '--refresh']);
  return { sandbox, identifiers };
}
