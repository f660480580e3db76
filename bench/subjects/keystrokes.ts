import assert from 'node:assert/strict';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { lintFile } from '../../src/core/lint/lint';
import { openProject } from '../../src/system/storage/project';
import { REPOSITORY_ROOT, type Sandbox } from '../../test/support/sandbox';
import { runProcess } from '../measure/process';
import { createTempDirectory } from '../measure/temp-directory';
import { createUniformSampler } from '../../test/support/random';
import { createRange } from '../measure/stats';

const [ROUND_COUNT, KEYSTROKE_COUNT] = [5, 200];
/** Mostly letters, with some keys that change the structure of Markdown. */
const KEYS = 'etaoinshrdlu   \n\n#`-*1.';

/** Returns the duration in ms of the lint after each simulated keystroke in `file`, over `ROUND_COUNT` processes. */
export function timeKeystrokes({ root, env }: Sandbox, file: string): number[] {
  const simulatorPath = bundleKeystrokeSimulator();
  const originalText = openProject(root).readText(file);
  return createRange(ROUND_COUNT).flatMap((round) => {
    const random = createUniformSampler(round);
    const sampleIndex = (limit: number): number => Math.floor(random() * limit);
    const keystrokes = createRange(KEYSTROKE_COUNT).map(
      (i) => [sampleIndex(originalText.length + i), KEYS[sampleIndex(KEYS.length)]!] as const,
    );
    const processResult = runProcess({
      args: [simulatorPath, file, JSON.stringify(keystrokes)],
      cwd: root,
      env,
    });
    assert(processResult, 'The typist was cut off.');
    const results: { ms: number; findings: unknown }[] = JSON.parse(processResult.stdout);

    let text = originalText;
    return keystrokes.map(([offset, key], i) => {
      text = text.slice(0, offset) + key + text.slice(offset);
      // A new project has no cache, so its diagnostics are the reference.
      const uncachedProject = openProject(root).forkWithText(file, text);
      assert.deepEqual(
        results[i]!.findings,
        lintFile(uncachedProject, file).map((diagnostic) => uncachedProject.locateDiagnostic(diagnostic)),
      );
      return results[i]!.ms;
    });
  });
}

/** Bundles the simulator with the production build options, and returns the bundle's path. */
function bundleKeystrokeSimulator(): string {
  const outfile = path.join(createTempDirectory(), 'typist.js');
  buildSync({
    entryPoints: [path.join(__dirname, 'typist.ts')],
    outfile,
    absWorkingDir: REPOSITORY_ROOT,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node26',
    alias: { yaml: './node_modules/yaml/browser/index.js' },
  });
  return outfile;
}
