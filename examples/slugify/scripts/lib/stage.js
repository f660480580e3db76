// Batuta passes values as files: a stage reads $BATUTA_INPUTS/<name> and writes $BATUTA_OUTPUTS/<name>.
// Neither variable is set under `npm run`, where the checks work too.
import fs from 'node:fs';
import path from 'node:path';

export const inWorkflow = Boolean(process.env.BATUTA_STAGE);

export function readInput(name) {
  if (!inWorkflow) throw new Error(`The input "${name}" exists only in a workflow. Try: batuta run validate`);
  return fs.readFileSync(path.join(process.env.BATUTA_INPUTS, name), 'utf8').trimEnd();
}

export function writeOutput(name, value) {
  if (!inWorkflow) return;
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  fs.writeFileSync(path.join(process.env.BATUTA_OUTPUTS, name), `${text}\n`);
}

/** Ends the script if there are problems. An exit code other than 0 is what fails a stage. */
export function reportProblems(problems) {
  if (problems.length === 0) return;
  console.error(problems.join('\n'));
  process.exit(1);
}
