// Runs the tests of the real agent CLIs and diagram parsers. Arguments go to mocha: npm run test:agents -- --grep codex
// It needs `npm run build`. With --install-only, it installs the CLIs and parsers and runs no test.
import { spawnSync } from 'node:child_process';
import { REPOSITORY_ROOT } from '../support/sandbox';
import { installAgents } from './support/install';
import { wrapInNetworkNamespace } from './support/offline';
import { installParsers } from './support/parsers';

async function main(): Promise<number> {
  // The tests themselves have no network.
  await Promise.all([installAgents(), installParsers()]);
  if (process.argv.includes('--install-only')) return 0;
  const mocha = [
    require.resolve('mocha/bin/mocha.js'),
    '--parallel',
    '--jobs=3',
    'test/agents/*.test.ts',
    ...process.argv.slice(2),
  ];
  const [program, ...args] = wrapInNetworkNamespace([process.execPath, ...mocha]);
  const { status, error } = spawnSync(program, args, { cwd: REPOSITORY_ROOT, stdio: 'inherit' });
  if (error) throw error;
  return status ?? 1;
}

main().then(process.exit, (error: Error) => {
  console.error(error.message);
  process.exit(1);
});
