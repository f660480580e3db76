// A `command` runner for tests. It runs the shell script in its prompt's task, with the prompt in $PROMPT.
// A task with no script gets a placeholder value for each requested output.
// Given a JSON file of each stage's turns, it runs no script, logs its stage to $MARKS/log, and replies from that file.
import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';

const prompt = await text(process.stdin);
const script = /^```sh\n([^]*?)\n```/m.exec(prompt)?.[1];
const [turnsFile] = process.argv.slice(2);
if (script !== undefined && !turnsFile) {
  const env = { ...process.env, PROMPT: prompt.slice(0, 100_000) };
  process.exit(spawnSync('sh', ['-ec', script], { stdio: ['ignore', 'inherit', 'inherit'], env }).status ?? 1);
}
const requestedOutputs = [...(prompt.split('Give each of these')[1] ?? '').matchAll(/^- (\S+): (.*)/gm)];
const createPlaceholderValue = (name, description) => {
  if (description.includes('path of a file')) return '.';
  return /"(\w+)"/.exec(description)?.[1] ?? `${name} from ${process.env.BATUTA_STAGE}`;
};
const outputs = Object.fromEntries(
  requestedOutputs.map(([, name, description]) => [name, createPlaceholderValue(name, description)]),
);
const { failed, ...scriptedOutputs } = turnsFile
  ? takeNextTurn(process.env.BATUTA_STAGE, `${process.env.MARKS}/log`)
  : {};
const reply = { status: failed ? 'failed' : 'done', summary: 'Scripted.', outputs: { ...outputs, ...scriptedOutputs } };
writeFileSync(process.env.BATUTA_RESULT, JSON.stringify(reply));

function takeNextTurn(stage, log) {
  appendFileSync(log, `${stage}\n`);
  const stageLogLines = readFileSync(log, 'utf8')
    .split('\n')
    .filter((line) => line === stage);
  return JSON.parse(readFileSync(turnsFile, 'utf8'))[stage]?.[stageLogLines.length - 1] ?? {};
}
