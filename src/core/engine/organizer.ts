import * as z from 'zod/mini';
import { toNameKey } from '../base/name-key';
import { formatSuggestion } from '../base/suggest';
import type { AgentAction, CatalogEntry, WorkerCatalog, ForkStage, StageOutput } from '../plan/plan';
import type { Result, Value } from '../plan/value';

const WORKERS_FORMAT = 'a list of { "task": name, "agent": name, "instructions": text }';

const workersSchema = z.array(
  z.object({ task: z.string(), agent: z.nullish(z.string()), instructions: z.nullish(z.string()) }),
);

/**
 * One parallel job that a fork's organizer selected. The organizer is an agent that decides the fork's branches at run
 * time.
 */
export interface SelectedWorker {
  task: string;
  agent?: string;
  instructions: string;
}

/** Returns the declaration of the `workers` output that a fork's organizer must produce. */
export function createWorkersOutput({ range }: ForkStage): StageOutput {
  return { name: 'workers', range, type: 'json', description: `It is ${WORKERS_FORMAT}.` };
}

export function describeWorkerCatalog({ maxWorkerCount, tasks, agents }: WorkerCatalog): string {
  const formatEntries = (entries: CatalogEntry[]): string =>
    entries.map(({ name, summary }) => `- ${name}${summary && `: ${summary}`}`).join('\n');
  const agentsSection =
    agents.length > 0 ? `## Agents\n\n${formatEntries(agents)}` : 'There are no agents to name: leave "agent" out.';
  return `# Workers to choose from\n\nUse at most ${maxWorkerCount}. A task may be given to several.\n\n## Tasks\n\n${formatEntries(tasks)}\n\n${agentsSection}`;
}

/** Validates an organizer's `reply`, which is untrusted model output: every task and agent must be in `catalog`. */
export function parseWorkers(catalog: WorkerCatalog, reply: Value | undefined): Result<SelectedWorker[]> {
  const { data } = workersSchema.safeParse(reply);
  if (!data) return { error: `"workers" must be ${WORKERS_FORMAT}.` };
  if (data.length < 1 || data.length > catalog.maxWorkerCount)
    return {
      error: `The organizer chose ${data.length} workers, and must choose from 1 to ${catalog.maxWorkerCount}.`,
    };
  const errorMessages: string[] = [];
  const resolveName = (kind: string, rawName: string, entries: CatalogEntry[]): string => {
    const names = entries.map(({ name }) => name);
    const name = names.find((candidate) => toNameKey(candidate) === toNameKey(rawName));
    if (name === undefined) errorMessages.push(`No ${kind} is named "${rawName}".${formatSuggestion(rawName, names)}`);
    return name ?? rawName;
  };
  const selectedWorkers = data.map(({ task, agent, instructions }) => ({
    task: resolveName('task', task, catalog.tasks),
    agent: agent ? resolveName('agent', agent, catalog.agents) : undefined,
    instructions: instructions ?? '',
  }));
  return errorMessages.length > 0 ? { error: errorMessages.join(' ') } : { value: selectedWorkers };
}

/** Returns the action of a worker that `parseWorkers` has validated against `catalog`. */
export function createWorkerAction(catalog: WorkerCatalog, { task, agent }: SelectedWorker): AgentAction {
  const persona = catalog.agents.find(({ name }) => name === agent)?.text;
  const instructions = catalog.tasks.find(({ name }) => name === task)?.text ?? '';
  return { kind: 'agent', agent, task, access: catalog.access, persona, instructions };
}
