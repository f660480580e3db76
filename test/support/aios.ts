import fs from 'node:fs';
import path from 'node:path';
import { resolveCorpusPath } from './corpus';
import { Sandbox } from './sandbox';

export const AIOS_WORKFLOWS = '.aiox-core/development/workflows';

/** Creates a sandbox with a copy of the AIOS corpus. `turns` maps a stage id to each turn's outputs, or `failed`. */
export function createAiosProject(turns: Record<string, object[]> = {}) {
  const sandbox = new Sandbox({ '../marks/turns.json': JSON.stringify(turns) });
  fs.cpSync(resolveCorpusPath('aios'), sandbox.root, { recursive: true });
  const command = [
    process.execPath,
    path.join(__dirname, 'scripted-agent.mjs'),
    sandbox.resolvePath('../marks/turns.json'),
  ];
  return sandbox.writeConfig({ runners: { default: { type: 'command', command } } }).commit();
}
