// Runs the example's workflow, then shows it in VS Code. Expects `npm run package` to have run.
import { spawnSync } from 'cross-spawn';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import which from 'which';

const EDITORS = ['code', 'code-insiders', 'codium'];

const root = fileURLToPath(new URL('..', import.meta.url));
const example = path.join(root, 'examples', 'slugify');
const workflow = path.join(example, '.aios-core', 'workflows', 'validate.yaml');

function run(program, args) {
  const { status, error } = spawnSync(program, args, { cwd: example, stdio: 'inherit' });
  if (error) console.error(error.message);
  return status ?? 1;
}

function openExample(editor) {
  console.log(`\nOpening the example with ${editor}. Trust the folder, then pick "Batuta: Run Workflow".`);
  // A development path loads the extension into this one window, and installs nothing in the user's profile.
  const status = run(editor, [`--extensionDevelopmentPath=${path.resolve(root)}`, example, workflow]);
  if (status !== 0) console.error(`${editor} could not open the example (exit code ${status}).`);
}

function quotePath(file) {
  return /^[\w./:-]+$/.test(file) ? file : `"${file}"`;
}

const status = run(process.execPath, [path.join(root, 'dist', 'cli.js'), 'run', 'validate']);
if (status !== 0) process.exit(status);

const editor = EDITORS.find((name) => which.sync(name, { nothrow: true }));
if (editor) openExample(editor);
else console.log('\nVS Code is not on PATH, so the example was not opened.');

console.log(
  `To install Batuta:\n\n  ${editor ?? 'code'} --install-extension ${quotePath(path.join(root, 'batuta.vsix'))}\n`,
);
