// npm run bench [-- <suite>...]. A suite is a file in suites/ that exports `runBenchmarks(): Promise<SuiteResult>`.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { describeEnvironment, formatLoadAverage } from './report/machine';
import type { SuiteResult } from './report/rows';
import { formatSubjectsTable, formatTargetsTable } from './report/tables';
import { copyBuild } from './subjects/build';

const SUITES_DIRECTORY = path.join(__dirname, 'suites');

async function runSuite(name: string): Promise<SuiteResult> {
  try {
    const { runBenchmarks } = await import(pathToFileURL(path.join(SUITES_DIRECTORY, `${name}.ts`)).href);
    return await runBenchmarks();
  } catch (error) {
    // Report the failure as a row, so that the remaining suites still run.
    console.error(`The suite "${name}" failed:`, error);
    return { rows: [{ label: name, ours: 'failed: see stderr', target: { text: 'runs to its end', met: false } }] };
  }
}

async function main(requestedSuites: string[]): Promise<number> {
  const availableSuites = fs
    .readdirSync(SUITES_DIRECTORY)
    .flatMap((file) => (file.endsWith('.ts') ? path.basename(file, '.ts') : []));
  const unknownSuite = requestedSuites.find((name) => !availableSuites.includes(name));
  if (unknownSuite !== undefined) {
    console.error(`No suite is named "${unknownSuite}". Choose from: ${availableSuites.join(', ')}.`);
    return 2;
  }

  // A sandbox would pass the compile cache to Batuta but not to every peer, which would bias the comparison.
  delete process.env.NODE_COMPILE_CACHE;
  copyBuild();
  const loadBefore = formatLoadAverage();
  const suiteResults: SuiteResult[] = [];
  for (const name of requestedSuites.length > 0 ? requestedSuites : availableSuites)
    suiteResults.push(await runSuite(name));

  const rows = suiteResults.flatMap((suiteResult) => suiteResult.rows);
  const comparisons = suiteResults.flatMap((suiteResult) => suiteResult.comparisons ?? []);
  console.log(`${formatTargetsTable(rows)}\n`);
  if (comparisons.length > 0)
    console.log(`Every side, as median (least-most) of fresh processes:\n\n${formatSubjectsTable(comparisons)}\n`);
  console.log(describeEnvironment(loadBefore));
  return rows.some(({ target }) => target?.met === false) ? 1 : 0;
}

// Call `exit`, so that the exit handlers delete the temporary directories.
process.on('SIGINT', () => process.exit(130));
void main(process.argv.slice(2)).then((code) => (process.exitCode = code));
