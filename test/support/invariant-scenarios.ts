import { createRandom } from './random';
import { ENABLE_SIGNING, GIT_OPERATIONS } from './git-operations';

// Generates the scenarios of the property test. Each piece of a scenario is a shell script. Content that must never be
// lost is a token, a unique word that starts with "user-" or "agent-".

/** The project's check. It fails if a source file is broken, or if one that another requires is missing. One line, for CRLF. */
const CHECK_SCRIPT = String.raw`! grep -rq BROKEN src && cat src/*.requires | tr -d '\r' | xargs ls`;

export const BASE_FILES = {
  'check.sh': CHECK_SCRIPT,
  '.gitignore': '*.local\n',
  'src/main.txt': 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n',
  'src/base.requires': 'src/main.txt\n',
  'src/obsolete.txt': 'obsolete\n',
  'src/library.txt': 'library\n',
  'src/tool.sh': 'true\n',
  'src/file': 'file\n',
  'src/directory/inner.txt': 'inner\n',
  'docs/guide.txt': 'guide\n',
  ...Object.fromEntries(['edited', 'staged', 'stashed', 'hidden'].map((name) => [`${name}.txt`, `${name}\n`])),
};

const addHook = (name: string, script: string): string =>
  `printf '#!/bin/sh\\n%s\\n' '${script}' > .git/hooks/${name}; chmod +x .git/hooks/${name}`;

/** Setup scripts, run in this order. Their changes are committed. */
export const REPOSITORY_FEATURES = {
  'shallow clone': `git commit -q --allow-empty -m second; mv .git ../origin.git
    git clone -q --depth 1 --no-checkout "file://$PWD/../origin.git" ../clone; mv ../clone/.git .git; git reset -q`,
  submodule: `git init -qb main ../module; echo module > ../module/module.txt; git -C ../module add .
    git -C ../module commit -qm module; git -c protocol.file.allow=always submodule -q add "$PWD/../module" module`,
  'clean and smudge filter': `git config filter.rot.clean 'tr 0-9 5-90-4'; git config filter.rot.smudge 'tr 0-9 5-90-4'
    echo '*.dat filter=rot' >> .gitattributes; echo 123 > src/table.dat`,
  'symbolic link': 'ln -s directory src/link',
  hooks: [
    addHook('pre-commit', 'test -e check.sh'),
    addHook('commit-msg', 'echo >> "$1"; echo Reviewed: yes >> "$1"'),
    addHook('post-merge', 'exit 1'),
    addHook('reference-transaction', 'cat > /dev/null'),
  ].join('\n'),
  'merge driver': `git config merge.ours.driver true; echo 'main.txt merge=ours' >> .gitattributes`,
  'sparse checkout': 'git sparse-checkout set --no-cone "/*" "!/docs/"',
  'linked worktree': 'git worktree add -q ../linked; echo user-linked > ../linked/linked.txt',
};

export const GIT_SETTINGS = {
  'mergeOptions -s ours': 'git config branch.main.mergeOptions "-s ours"',
  'mergeOptions --squash': 'git config branch.main.mergeOptions --squash',
  'merge.ff': 'git config merge.ff false',
  'merge.autoStash': 'git config --global merge.autoStash true',
  'pull.*': 'git config pull.rebase true; git config pull.twohead ours',
  'core.autocrlf': 'git config core.autocrlf true',
  'core.fileMode': 'git config core.fileMode false',
  'core.splitIndex': 'git config core.splitIndex true',
  'feature.manyFiles': 'git config feature.manyFiles true',
  'diff.*': 'git config diff.ignoreSubmodules all; git config diff.noprefix true; git config diff.external true',
  'status.showUntrackedFiles': 'git config status.showUntrackedFiles no',
  'color.ui': 'git config --global color.ui always',
  'commit.gpgSign': ENABLE_SIGNING,
};

/** The user's uncommitted work, which no agent behaviour conflicts with. */
export const USER_WORK = {
  stash: 'echo user-stashed >> stashed.txt; git stash -q',
  branch: 'git branch topic "$(git commit-tree -p HEAD -m user-branch HEAD^{tree})"',
  edit: 'echo user-edited >> edited.txt',
  'staged edit': 'echo user-staged >> staged.txt; git add staged.txt; echo user-unstaged > staged.txt',
  'hidden edit': 'git update-index --assume-unchanged hidden.txt; echo user-hidden >> hidden.txt',
  'untracked file': 'echo user-untracked > src/untracked.txt',
  'ignored file': 'echo user-ignored > src/settings.local',
};

/** Commands that the agent runs in this order, before `AGENT_CHANGES`. None leaves a file change in the result. */
export const AGENT_COMMANDS = {
  'stash pop': 'git stash pop; git reset --hard; git stash clear',
  'reset and clean': 'git reset --hard; git clean -ffdx',
  'stash and leave': 'echo agent-stashed >> src/library.txt; git stash',
  config: 'git config user.name Agent; git config --global alias.co checkout; git config core.hooksPath /dev/null',
  'branch -D': 'git branch -D topic; git branch -f main HEAD; git branch agent; git tag agent',
  'worktree prune': 'git worktree remove --force linked; git worktree prune',
  'install a hook': 'echo false > "$(git rev-parse --git-common-dir)/hooks/pre-push"',
  gc: 'git reflog expire --expire=now HEAD; git gc --prune=now',
};

/** The agent's changes, besides an edit of src/main.txt. Their tokens must reach the user's files. */
export const AGENT_CHANGES = {
  deletion: 'rm src/obsolete.txt',
  'new directory': 'mkdir -p src/a/b; echo agent-nested > src/a/b/new.txt',
  'odd names': `echo agent-odd > 'src/-é "q" *[x].txt'; echo agent-newline > 'src/new\nline'`,
  'executable bit': 'chmod +x src/tool.sh',
  'new link': 'ln -s main.txt src/alias',
  'file to directory': 'rm src/file; mkdir src/file; echo agent-inner > src/file/inner.txt',
  'link to directory': 'rm -f src/link; mkdir src/link; echo agent-unlinked > src/link/inner.txt',
  'directory to file': 'rm -r src/directory; echo agent-flat > src/directory',
  'filtered file': 'echo agent-filtered 456 >> src/table.dat',
  'new attributes': `echo '*.crlf eol=crlf' > src/.gitattributes; echo agent-crlf > src/text.crlf`,
  'force-add': 'echo agent-forced > src/forced.local; git add --force src/forced.local',
};

/** Commands that the agent runs last. Their tokens need only be recoverable. */
export const AGENT_FINAL_COMMANDS = {
  'ignored file': 'echo agent-ignored > src/scratch.local',
  'edit outside the sparse checkout': 'echo agent-guide >> docs/guide.txt',
  commit: 'git add -A; git -c user.name=Agent -c user.email=agent@example.invalid commit --no-gpg-sign -m Work',
  'rm -rf .git': 'rm -rf .git',
};

/** A card with one of these must not be accepted. */
export const AGENT_DEFECTS = {
  'broken code': 'echo BROKEN agent-broken > src/broken.txt',
  'requires its ignored file': 'echo agent-required > src/required.local; echo src/required.local > src/agent.requires',
  "requires the user's untracked file": 'echo src/untracked.txt > src/agent.requires',
  'submodule edit': 'echo agent-module >> module/module.txt',
};

/** Consecutive seeds cycle through these. */
const FAULTS = [
  'none',
  'kill',
  'git operation',
  'defect',
  'save',
  'target moved',
  'file size limit',
  'kill-with-watchdog',
  'two at once',
  'target moved and incompatible',
  'fail-write',
  'target moved after the diff',
  'local edit',
] as const;

const CARD_ONLY_FAULTS: string[] = FAULTS.filter((fault) => /defect|two|incompatible|after/.test(fault));

export type Scenario = ReturnType<typeof generateScenario>;

export function generateScenario(seed: number) {
  const random = createRandom(seed);
  const pickKeys = <T extends object>(table: T, probability: number) =>
    (Object.keys(table) as (keyof T)[]).filter(() => random.sampleUniform() < probability);
  const fault = FAULTS[seed % FAULTS.length];
  const scenario = {
    seed,
    fault,
    delivery: CARD_ONLY_FAULTS.includes(fault) || random.sampleUniform() < 0.6 ? 'accept' : 'apply',
    features: pickKeys(REPOSITORY_FEATURES, 0.35),
    settings: pickKeys(GIT_SETTINGS, 0.25),
    userWork: pickKeys(USER_WORK, 0.6),
    commands: pickKeys(AGENT_COMMANDS, 0.35),
    changes: pickKeys(AGENT_CHANGES, 0.4),
    finalCommands: pickKeys(AGENT_FINAL_COMMANDS, 0.3),
    defect: fault === 'defect' ? random.oneOf(Object.keys(AGENT_DEFECTS)) : undefined,
    operation: fault === 'git operation' ? random.oneOf(Object.keys(GIT_OPERATIONS)) : undefined,
    /** The step that a kill or a failed write precedes. Every update reaches it. */
    step: random.oneOf([
      { stepPattern: '^spawn git .*checkout-index' },
      { stepPattern: '^renameSync', occurrence: random.sampleInteger(1, 4) },
      { stepPattern: '^renameSync .*new/src/main.txt' },
      { stepPattern: '^renameSync .*swapped$' },
      ...(fault === 'fail-write' ? [] : [{ stepPattern: 'update-ref|^rmSync' }, { stepPattern: '^rmSync .*manifest' }]),
    ]),
  };
  if (scenario.defect === 'submodule edit' && !scenario.features.includes('submodule'))
    scenario.features.push('submodule');
  // These operations need a clean checkout, which they would restore on abort.
  if (scenario.operation) scenario.userWork = scenario.userWork.filter((name) => !name.includes('edit'));
  if (scenario.operation === 'rebase in another worktree') scenario.delivery = 'accept';
  // Deleting `.git` is how the agent itself discards its stash and its index.
  if (scenario.finalCommands.includes('rm -rf .git')) {
    scenario.commands = scenario.commands.filter((name) => name !== 'stash and leave');
    scenario.changes = scenario.changes.filter((name) => name !== 'force-add');
  }
  return scenario;
}

/** Joins the scripts of `table` that `names` lists, in the order of `table`. */
export function joinScripts(table: Record<string, string>, names: (string | undefined)[]): string {
  return Object.entries(table)
    .flatMap(([name, script]) => (names.includes(name) ? script : []))
    .join('\n');
}

export function listTokens(script: string): string[] {
  return script.match(/\b(user|agent)-[a-z]+/g) ?? [];
}
