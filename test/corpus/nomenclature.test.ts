import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { parser } from '@lezer/markdown';
import { listDocuments, getDocumentKind } from '../../src/core/project/documents';
import { checkNomenclature } from '../../src/core/lint/nomenclature';
import { getMarkdownOutline } from '../../src/core/markdown/outline';
import { resolveCorpusPath } from '../support/corpus';
import { createInMemoryProject } from '../support/in-memory';

interface LabelledOccurrence {
  path: string;
  line: number;
  column: number;
  label: string;
  repeated: boolean;
}

function loadCorpus() {
  const names = fs
    .readdirSync(resolveCorpusPath('aios'), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(md|yaml)$/.test(name));
  const project = createInMemoryProject(
    Object.fromEntries(
      names.map((name) => [name.replaceAll(path.sep, '/'), fs.readFileSync(resolveCorpusPath('aios', name), 'utf8')]),
    ),
  );
  const lint = (file: string) => checkNomenclature(project, file, getDocumentKind(project, file)!);
  return { project, lint, files: listDocuments(project) };
}

describe('nomenclature on the AIOS corpus', () => {
  for (const [name, shouldInclude] of [
    ['all rows', () => true],
    ['rows that are not repeated', (row: LabelledOccurrence) => !row.repeated],
  ] as const)
    it(`warns of a bare "workflow" with 95% precision and 90% recall: ${name}`, () => {
      const { project, lint, files } = loadCorpus();
      const warnings = files
        .flatMap(lint)
        .filter(({ rule, severity }) => rule === 'bare-workflow' && severity === 'warning');
      const warnedLocations = new Set(
        warnings
          .map((warning) => project.locateDiagnostic(warning))
          .map(({ file, line, column }) => `${file}:${line}:${column}`),
      );
      const lines = fs.readFileSync(resolveCorpusPath('aios-labels.jsonl'), 'utf8').trim().split('\n');
      const allRows: LabelledOccurrence[] = lines.map((line) => JSON.parse(line));
      const isWarned = ({ path, line, column }: LabelledOccurrence): boolean =>
        warnedLocations.has(`${path}:${line}:${column}`);
      assert.equal(allRows.filter(isWarned).length, warnedLocations.size, 'every warning has a row');

      const rows = allRows.filter((row) => row.label !== 'unclear' && shouldInclude(row));
      const misuses = rows.filter(({ label }) => label === 'misuse');
      const [truePositiveCount, flaggedCount] = [misuses.filter(isWarned).length, rows.filter(isWarned).length];
      const formatRatio = (total: number): string =>
        `${truePositiveCount}/${total} (${((100 * truePositiveCount) / total).toFixed(1)}%)`;
      console.log(
        `      precision ${formatRatio(flaggedCount)}, recall ${formatRatio(misuses.length)}, of ${rows.length} model-labelled rows`,
      );
      assert.ok(truePositiveCount / flaggedCount >= 0.95 && truePositiveCount / misuses.length >= 0.9);
    });

  it('finds little else', () => {
    const { lint, files } = loadCorpus();
    const otherDiagnostics = files.flatMap(lint).filter(({ rule }) => rule !== 'bare-workflow');
    assert.deepEqual(
      otherDiagnostics.map(({ rule, file }) => `${rule} ${path.basename(file)}`),
      ['missing-steps ids-query.md'],
    );
  });

  it('has nothing left to fix after one round of safe fixes', () => {
    const { project, lint, files } = loadCorpus();
    const listSafeEdits = (file: string) => lint(file).flatMap(({ fixes }) => (fixes?.[0].safe ? fixes[0].edits! : []));
    for (const file of files) {
      let text = project.readText(file);
      for (const edit of listSafeEdits(file).sort((a, b) => b.start - a.start))
        text = text.slice(0, edit.start) + edit.text + text.slice(edit.end);
      project.setUnsavedText(file, text);
      assert.deepEqual(listSafeEdits(file), [], file);
    }
  });

  it('skims the same headings as a full parse finds', () => {
    const { project, files } = loadCorpus();
    for (const file of files.filter((name) => name.endsWith('.md'))) {
      const { text, bodyStart, headings } = getMarkdownOutline(project, file);
      const parsedHeadings: string[] = [];
      for (let node = parser.parse(text.slice(bodyStart)).topNode.firstChild; node; node = node.nextSibling)
        if (node.name.startsWith('ATXHeading'))
          parsedHeadings.push(text.slice(bodyStart + node.from, bodyStart + node.to).trim());
      const scannedHeadings = headings.map(({ start, end }) => text.slice(start, end).trim());
      assert.deepEqual(
        scannedHeadings.filter((line) => line.startsWith('#')),
        parsedHeadings,
        file,
      );
    }
  });
});
