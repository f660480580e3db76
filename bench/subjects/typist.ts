// Types into a file, and lints it after each key as the editor does: typist.js <file> <keystrokes as JSON>.
import { lintFile } from '../../src/core/lint/lint';
import { openProject } from '../../src/system/storage/project';

const [file, keystrokes] = process.argv.slice(2) as [string, string];
const project = openProject(process.cwd());
const lint = (): unknown[] => lintFile(project, file).map((diagnostic) => project.locateDiagnostic(diagnostic));

// The only warm-up is this lint, which the editor also runs when it opens the file.
lint();
let text = project.readText(file);
const results = (JSON.parse(keystrokes) as [number, string][]).map(([offset, key]) => {
  text = text.slice(0, offset) + key + text.slice(offset);
  const start = performance.now();
  project.setUnsavedText(file, text);
  const findings = lint();
  return { ms: performance.now() - start, findings };
});
console.log(JSON.stringify(results));
