import { type ProjectConfig, DEFAULT_RUNNER } from '../project/config';
import { toNameKey } from '../base/name-key';
import { type Plan, walkWorkDefinitions } from '../plan/plan';

/** Returns what a run of `plan` may execute, write and copy, in the form of the journal's `PermissionSet`. */
export function computePermissions(config: ProjectConfig, plan: Plan): Record<string, string[]> {
  const permissions: Record<string, string[]> = {};
  const addValues = (setting: string, values: unknown[]): void => {
    for (const value of values) if (value !== undefined) (permissions[setting] ??= []).push(JSON.stringify(value));
  };
  addValues('allow', config.allow);
  addValues('setup', config.setup);
  addValues('carry', config.carry);
  for (const [name, { type, preset, command }] of config.runners)
    addValues(`runners.${name}`, [{ type, preset, command }]);
  // An organizer chooses its workers' agents at run time, so no stage names their runners.
  for (const [agent, runner] of config.agentRunners) addValues(`agents.${agent}.runner`, [runner]);
  for (const { id, work } of walkWorkDefinitions(plan)) {
    const { action, checks, rollback } = work;
    addValues(`stages.${id}.checks`, checks);
    addValues(`stages.${id}.rollback`, [rollback]);
    if (action.kind === 'command') addValues(`stages.${id}.run`, [action.command]);
    if (action.kind !== 'agent') continue;
    const runner = action.runner ?? config.agentRunners.get(toNameKey(action.agent ?? '')) ?? DEFAULT_RUNNER;
    addValues(`stages.${id}.runner`, [runner]);
    addValues(`stages.${id}.access`, action.access === 'write' ? ['read', 'write'] : ['read']);
  }
  return permissions;
}
