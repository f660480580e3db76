import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stringify } from 'yaml';
import { Board } from '../../src/app/board/board';
import { openProject } from '../../src/app/project/open';
import { Sandbox } from '../../test/support/sandbox';
import { createRange } from '../measure/stats';
import { writeSyntheticCards } from '../../test/support/synthetic-board';

/** The size of a typical project, at scale 1. */
const BASE_COUNTS = { tasks: 200, workflows: 50, cards: 2000, runs: 100, manifests: 40 };
const EXECUTED_WORKFLOW_COUNT = 10;
const WORDS =
  'check the report and record each result before you merge a change to its owner with tests for every module'.split(
    ' ',
  );

function generateProse(seed: number, wordCount: number): string {
  return `${createRange(wordCount)
    .map((i) => WORDS[(seed * 7 + i * i + i) % WORDS.length])
    .join(' ')} (${seed}).`;
}

/** Returns the Markdown of task `i`. Every tenth task has a lint finding. */
function generateTask(i: number): string {
  const steps = createRange(8).map(
    (n) => `### Step ${n + 1}: Part ${n}\n\n${generateProse(i + n, 60)}\n\n- ${generateProse(i * n, 12)}\n`,
  );
  return `# Task ${i}\n\n${generateProse(i, 80)}\n\n## ${i % 10 ? 'Task Workflow' : 'Workflow'}\n\n${steps.join('\n')}`;
}

/** The first `EXECUTED_WORKFLOW_COUNT` workflows have command stages. Half of the others use the AIOS dialect. */
function generateWorkflow(i: number, taskCount: number): object {
  const id = `flow-${i}`;
  const createAction = (n: number): object =>
    i < EXECUTED_WORKFLOW_COUNT
      ? { run: `echo ${n} > "$BATUTA_OUTPUTS/v${n}"` }
      : { agent: 'dev', task: `task-${(i * 12 + n) % taskCount}` };
  const steps = createRange(12).map((n) => ({
    id: `s${n}`,
    ...createAction(n),
    inputs: n ? [`v${n - 1}`] : [],
    outputs: [`v${n}`],
  }));
  const sequence = steps.map((step, n) => ({ ...step, notes: generateProse(i + n, 40) }));
  return { workflow: i % 2 && i >= EXECUTED_WORKFLOW_COUNT ? { id, sequence } : { id, stages: steps } };
}

/** Creates a project of `scale` times `BASE_COUNTS`. `run` is the id of a past run, and `cards` is the card count. */
export async function createScaledProject(scale: number): Promise<{ sandbox: Sandbox; run: string; cards: number }> {
  const listIndexes = (kind: keyof typeof BASE_COUNTS): number[] => createRange(BASE_COUNTS[kind] * scale);
  const rules = listIndexes('manifests').map((i) => ({
    id: `rule-${i}`,
    paths: [`src/part${i}/**`],
    agents: [{ id: `agent-${i}` }],
  }));
  const sandbox = new Sandbox({
    ...Object.fromEntries([
      ...listIndexes('tasks').map((i) => [`.aios-core/tasks/task-${i}.md`, generateTask(i)]),
      ...listIndexes('workflows').map((i) => [
        `.aios-core/workflows/flow-${i}.yaml`,
        stringify(generateWorkflow(i, BASE_COUNTS.tasks * scale)),
      ]),
      ...listIndexes('manifests').flatMap((i) => [
        [
          `.agents/agent-${i}.agent.yaml`,
          stringify({ id: `agent-${i}`, description: generateProse(i, 30), scope: { paths: [`src/part${i}/**`] } }),
        ],
        [`src/part${i}/index.js`, `export const part = ${i};\n`],
      ]),
    ]),
    '.aios-core/agents/dev.md': 'You develop.\n',
    '.agents/choreography.yaml': stringify({ rules }),
  })
    .writeScriptedAgents({}, { tests: { all: 'true' } })
    .commit();
  writeSyntheticCards(new Board(openProject(sandbox.root)), BASE_COUNTS.cards * scale);

  const realRunIds: string[] = [];
  for (const i of createRange(EXECUTED_WORKFLOW_COUNT)) {
    const { id, status } = await sandbox.runCliJson('run', `flow-${i}`);
    assert.equal(status, 'succeeded');
    realRunIds.push(id);
  }
  for (const i of listIndexes('runs').slice(EXECUTED_WORKFLOW_COUNT)) {
    const sourceRunId = realRunIds[i % EXECUTED_WORKFLOW_COUNT]!;
    const id = `20200101-${String(i).padStart(6, '0')}-past`;
    const journal = fs.readFileSync(path.join(sandbox.findRunDirectory(sourceRunId), 'journal.jsonl'), 'utf8');
    const backdatedJournal = journal
      .replaceAll(sourceRunId, id)
      .replace(/"at":(\d+)/g, (_, at) => `"at":${at - 1e9 + i * 1e4}`);
    sandbox.write({ [`.git/batuta/runs/${id}/journal.jsonl`]: backdatedJournal });
  }
  return { sandbox, run: realRunIds[0]!, cards: BASE_COUNTS.cards * scale };
}
