import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Sandbox } from '../../test/support/sandbox';

export const OUTPUT_MB = 100;
export const RUNNER_TYPES = ['command', 'claude'] as const;
const ROUND_COUNTS = { quiet: 0, noisy: OUTPUT_MB * 100 };
const SECRET = 'tok-0123456789abcdef';

export type RunnerType = (typeof RUNNER_TYPES)[number];
export type OutputVolume = keyof typeof ROUND_COUNTS;

/** A project with the workflows `quiet` and `noisy`, each with one agent that runs on a runner of `type`. */
export class OutputVolumeProject extends Sandbox {
  constructor(private readonly type: RunnerType) {
    super({ '.aios-core/tasks/talk.md': 'Talk.' });
    this.env.DEPLOY_TOKEN = SECRET;
    const runners: Record<string, object> = {};
    const agents: Record<string, object> = {};
    for (const [volume, roundCount] of Object.entries(ROUND_COUNTS)) {
      const command = [process.execPath, path.join(__dirname, 'noisy-agent.mjs'), type, String(roundCount)];
      runners[volume] = { type, command };
      agents[volume] = { runner: volume };
      this.write({ [`.aios-core/agents/${volume}.md`]: `You are ${volume}.` });
      this.writeWorkflow([{ agent: volume, task: 'talk' }], { id: volume });
    }
    this.writeConfig({ runners, agents }).commit();
  }

  /**
   * Asserts that run `id` printed all its output and logged every round with the secret masked. Returns its duration in
   * ms.
   */
  verify(id: string, volume: OutputVolume): number {
    const [journal, roundCount] = [this.readJournal(id), ROUND_COUNTS[volume]];
    assert.equal(journal.at(-1).status, 'succeeded');
    if (volume === 'noisy') {
      assert(Number(this.readMarkerLines('bytes').at(-1)) >= OUTPUT_MB * 1e6, 'The agent printed too little.');
      const file = path.join(this.findRunDirectory(id), 'logs/talk.log');
      const log = fs.readFileSync(file, 'latin1');
      fs.rmSync(file);
      assert.equal(log.match(/^round \d+ used \*\*\*$/gm)?.length, roundCount);
      if (this.type === 'claude') assert.equal(journal.filter(({ type }) => type === 'toolEnded').length, roundCount);
    }
    return journal.at(-1).at - journal[0].at;
  }
}
