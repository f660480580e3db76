import type { StageAction, AgentAction, StageOutput, WorkDefinition } from '../plan/plan';
import type { ValueMap } from '../plan/value';
import { computeDigest } from '../base/digest';

// Journals store fingerprints, and a resume reruns every stage whose fingerprint differs. The keys in this file, and
// their order, are therefore a stored format. They are quoted to keep them apart from the fields of `Action`.

// prettier-ignore
function toAgentInput({ origin, agent, task, access, persona, instructions, runner, model }: AgentAction): object {
  switch (origin) {
    case 'organizer':
      return { 'kind': 'agent', 'agent': agent, 'persona': persona, 'instructions': instructions, 'access': access };
    case 'requiredReview':
      return { 'kind': 'agent', 'instructions': instructions, 'access': access, 'agent': agent };
    case undefined:
      return {
        'kind': 'agent', 'agent': agent, 'task': task, 'access': access, 'persona': persona,
        'instructions': instructions, 'runner': runner, 'model': model,
      };
  }
}

// prettier-ignore
function toActionInput(action: StageAction): object {
  switch (action.kind) {
    case 'agent':
      return toAgentInput(action);
    case 'command':
      return { 'kind': 'command', 'command': action.command };
    case 'card':
      return { 'kind': 'card', 'step': action.step };
    case 'approval':
      return { 'kind': 'approval', 'message': action.message };
    case 'set':
      return action.values.map(([name, { source }]) => [name, source]);
  }
}

const definitionCache = new WeakMap<WorkDefinition, string>();

/** `upstreamKey` identifies whatever else `work` depends on, such as the commit that it starts from. */
export function computeFingerprint(
  work: WorkDefinition,
  outputs: StageOutput[],
  inputs: ValueMap,
  upstreamKey: string,
): string {
  let definition = definitionCache.get(work);
  if (definition === undefined) {
    definition = JSON.stringify([
      toActionInput(work.action),
      work.checks,
      outputs.map(({ name, type, description }) => [name, type, description]),
    ]);
    definitionCache.set(work, definition);
  }
  const sortedInputs = Object.entries(inputs).sort(([left], [right]) => (left < right ? -1 : 1));
  return computeDigest(definition + JSON.stringify(sortedInputs) + upstreamKey);
}
