import assert from 'node:assert/strict';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { stringify } from 'yaml';
import type { Card } from '../../src/core/board/card';
import { getStatusLabel, CARD_STATUSES } from '../../src/core/project/card-enums';
import { Sandbox } from '../../test/support/sandbox';
import { type ProcessOptions, runProcess } from '../measure/process';
import { createCardContent } from './large-board';
import type { CardCommands } from './card-commands';
import { installPackages } from './install';

const [CONFIG_PATH, TASKS_DIRECTORY] = ['backlog/config.yml', 'backlog/tasks'];

/** Loads `cards` into backlog.md in its fastest configuration: the native binary, with no Node launcher and no git. */
export async function createBacklogCommands(cards: Card[]): Promise<CardCommands> {
  const launcher = path.join(await installPackages('board'), 'backlog.md/cli.js');
  const binary: string = createRequire(launcher)('./resolveBinary.cjs').resolveBinaryPath();
  const project = new Sandbox();
  const env = { ...project.env, DO_NOT_TRACK: '1' };
  const buildProcessOptions = (...args: string[]): ProcessOptions => ({
    native: true,
    args: [binary, ...args],
    cwd: project.root,
    env,
    viaFile: true,
  });

  runProcess(buildProcessOptions('init', 'bench', '--defaults', '--no-git', '--integration-mode', 'none'));
  const config = project
    .read(CONFIG_PATH)
    .replace(/^statuses:.*/m, `statuses: ${JSON.stringify(CARD_STATUSES.map((state) => getStatusLabel(state)))}`)
    .replace(/^default_status:.*/m, `default_status: "${getStatusLabel('todo')}"`);
  const tasks = cards.map((card, i) => [
    `${TASKS_DIRECTORY}/task-${i + 1} - ${card.title.replaceAll(' ', '-')}.md`,
    formatTaskFile(card, i + 1),
  ]);
  project.write({ [CONFIG_PATH]: config, ...Object.fromEntries(tasks) });

  const findTaskFile = (taskNumber: number): string =>
    `${TASKS_DIRECTORY}/${fs.readdirSync(project.resolvePath(TASKS_DIRECTORY)).find((name) => name.startsWith(`task-${taskNumber} `))}`;
  const inProgressNumbers = cards.flatMap(({ status }, i) => (status === 'doing' ? i + 1 : []));
  return {
    create() {
      const { title, owner, description, criteria } = createCardContent(cards.length);
      return {
        ...buildProcessOptions(
          'task',
          'create',
          title,
          '-a',
          `@${owner}`,
          '-d',
          description!,
          ...criteria.flatMap((criterion) => ['--ac', criterion]),
        ),
        verify() {
          const file = findTaskFile(cards.length + 1);
          for (const text of [title, ...criteria]) assert(project.read(file).includes(text), text);
          fs.rmSync(project.resolvePath(file));
        },
      };
    },
    move(to) {
      const taskNumber = inProgressNumbers.pop()!;
      return {
        ...buildProcessOptions('task', 'edit', String(taskNumber), '--status', getStatusLabel(to)),
        verify: () =>
          assert.match(project.read(findTaskFile(taskNumber)), new RegExp(`^status: ${getStatusLabel(to)}$`, 'm')),
      };
    },
    list: (format) => ({
      ...buildProcessOptions('task', 'list', format === 'json' ? '--json' : '--plain'),
      verify: ({ stdout }) => assert.equal(new Set(stdout.match(/\bTASK-\d+/g)).size, cards.length),
    }),
  };
}

/** Formats a card as `backlog task create` does, which is too slow to run per card. The format has no history. */
function formatTaskFile({ title, status, owner, description, criteria, createdAt }: Card, taskNumber: number): string {
  const fields = {
    id: `TASK-${taskNumber}`,
    title,
    status: getStatusLabel(status),
    assignee: [`@${owner}`],
    created_date: new Date(createdAt).toISOString().slice(0, 16).replace('T', ' '),
    labels: [],
    dependencies: [],
    ordinal: taskNumber * 1000,
  };
  return [
    `---\n${stringify(fields)}---\n`,
    `## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n${description}\n<!-- SECTION:DESCRIPTION:END -->\n`,
    '## Acceptance Criteria\n<!-- AC:BEGIN -->',
    ...criteria.map((text, i) => `- [ ] #${i + 1} ${text}`),
    '<!-- AC:END -->\n',
  ].join('\n');
}
