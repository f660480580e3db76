import fs from 'node:fs';
import * as library from '../src/index.js';
import { reportProblems, writeOutput } from './lib/stage.js';

// An entry is a heading such as "### `createSlug(text)`" with some text under it.
const ENTRY = /^### `(\w+).*`\s+^[^#\s]/gm;

const exported = Object.keys(library);
const documented = [...fs.readFileSync('README.md', 'utf8').matchAll(ENTRY)].map(([, name]) => name);
const undocumented = exported.filter((name) => !documented.includes(name));
const obsolete = documented.filter((name) => !exported.includes(name));

reportProblems([
  ...undocumented.map((name) => `README.md does not document the export ${name}.`),
  ...obsolete.map((name) => `README.md documents ${name}, which is not exported.`),
]);
console.log(`All ${exported.length} exports are documented.`);
writeOutput('exports_documented', exported.length);
