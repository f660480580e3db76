import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import * as fc from 'fast-check';
import { parse } from 'yaml';
import { generateFiles, REPOSITORY_ROOT } from '../../../scripts/generated';
import { lintFile } from '../../../src/core/lint/lint';
import { DEFAULT_RULE_SEVERITIES } from '../../../src/core/project/lint-rules';
import {
  createForkStage,
  MAIN_WORKFLOW_PATH,
  createInMemoryProject,
  formatWorkflowYaml,
} from '../../support/in-memory';
import { generateRandomStages } from '../../support/random-plan';

const readRepositoryFile = (file: string) => fs.readFileSync(path.join(REPOSITORY_ROOT, file), 'utf8');
const listFiles = (directory: string) =>
  fs
    .readdirSync(path.join(REPOSITORY_ROOT, directory), { recursive: true })
    .map(String)
    .filter((file) => /\.\w+$/.test(file));
const listYamlExamples = (page: string) =>
  [...readRepositoryFile(page).matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, example]) => example);
const isConfig = (example: string) => !/^(workflow|stages):/.test(example);

const TEMPLATE_FILES = Object.fromEntries(
  listFiles('templates').map((file) => [
    file === 'config.yaml' ? '.batuta/config.yaml' : `.aios-core/${file}`,
    readRepositoryFile(`templates/${file}`),
  ]),
);

describe("the rules' pages", () => {
  for (const rule of Object.keys(DEFAULT_RULE_SEVERITIES)) {
    const [invalidExample, validExample] = listYamlExamples(`docs/rules/${rule}.md`);
    if (validExample === undefined) continue;
    it(`${rule} shows an example that it finds, and one that it does not`, () => {
      const file = isConfig(validExample) ? '.batuta/config.yaml' : MAIN_WORKFLOW_PATH;
      const listDiagnostics = (text) =>
        lintFile(createInMemoryProject({ ...TEMPLATE_FILES, [file]: text }), file).map((diagnostic) => [
          diagnostic.rule,
          diagnostic.severity,
        ]);
      assert.deepEqual(
        [listDiagnostics(invalidExample), listDiagnostics(validExample)],
        [[[rule, DEFAULT_RULE_SEVERITIES[rule]]], []],
      );
    });
  }

  const createTaskText = (stepCount: number) => `# Do\n\n## Steps\n\n${'1. One\n'.repeat(stepCount)}`;
  const createReleaseFiles = (stages) => ({
    '.aios-core/workflows/release.yaml': formatWorkflowYaml(stages),
    ...Object.fromEntries(
      ['pack-app', 'sign-app', 'write-notes'].map((name) => [`.aios-core/tasks/${name}.md`, createTaskText(3)]),
    ),
  });
  const PAGES: Record<string, [file: string, beside?: object]> = {
    'bare-workflow': ['.aios-core/tasks/prune-logs.md'],
    'missing-steps': ['.aios-core/tasks/prune-logs.md'],
    'step-numbering': ['.aios-core/tasks/prune-logs.md'],
    'story-workflow': ['docs/stories/1.md', createReleaseFiles([{ task: 'pack-app' }, { task: 'sign-app' }])],
    'workflow-doc': [
      'docs/workflows/release.md',
      createReleaseFiles([createForkStage({ task: 'pack-app' }, { task: 'write-notes' })]),
    ],
  };
  for (const rule of Object.keys(DEFAULT_RULE_SEVERITIES)) {
    const examples = [
      ...readRepositoryFile(`docs/rules/${rule}.md`).matchAll(/^(`{3,})(markdown|text)\n([^]*?)^\1$/gm),
    ];
    if (examples.length === 0) continue;
    it(`${rule} shows files that it finds, and ones that it does not`, () => {
      const [invalidResults, validResults] = examples.map(([, , language, example]) => {
        const [file, extraFiles] = PAGES[rule] ?? ['', createReleaseFiles([{ task: 'sign-app' }])];
        const files =
          language === 'text'
            ? example
                .trim()
                .split('\n')
                .map((name) => [name, createTaskText(2)])
            : [[file, example]];
        const project = createInMemoryProject({ ...extraFiles, ...Object.fromEntries(files) });
        return files.map(([name]) => lintFile(project, name).some((diagnostic) => diagnostic.rule === rule));
      });
      assert.deepEqual([invalidResults.every(Boolean), validResults.some(Boolean)], [true, false]);
    });
  }

  it('cover every rule that the source reports', () => {
    const source = listFiles('src/core')
      .map((file) => readRepositoryFile(`src/core/${file}`))
      .join('\n');
    const reportedRules = [
      ...source.matchAll(/\b(?:report|unknown|error|warning|hint)\(\s*[^'`;]*?,\s*'([a-z-]+)',/g),
    ].map(([, rule]) => rule);
    assert.ok(reportedRules.length > 40);
    assert.deepEqual(
      reportedRules.filter((rule) => !(rule in DEFAULT_RULE_SEVERITIES)),
      [],
    );
  });

  it('find nothing in the starter files', () => {
    const project = createInMemoryProject(TEMPLATE_FILES);
    assert.deepEqual(
      Object.keys(TEMPLATE_FILES).flatMap((file) => lintFile(project, file)),
      [],
    );
  });
});

describe('the generated files', () => {
  it('are up to date with `npm run generate`', () => {
    for (const [file, text] of Object.entries(generateFiles())) assert.equal(readRepositoryFile(file), text, file);
  });

  it("have schemas that accept the manual's examples and random plans, and refuse wrong shapes", () => {
    const [validateWorkflow, validateConfig] = ['workflow', 'config'].map((name) =>
      new Ajv({ strict: false }).compile(JSON.parse(readRepositoryFile(`schemas/${name}.schema.json`))),
    );
    const matchesSchema = (text: string) =>
      (isConfig(text.replace(/^(#.*\n)+/, '')) ? validateConfig : validateWorkflow)(parse(text));
    const pages = listFiles('docs')
      .filter((page) => !page.startsWith('rules'))
      .map((page) => `docs/${page}`);
    const templateTexts = Object.entries(TEMPLATE_FILES).flatMap(([file, text]) =>
      file.endsWith('.yaml') ? text : [],
    );
    for (const text of [...pages.flatMap(listYamlExamples), ...templateTexts]) assert.ok(matchesSchema(text), text);
    fc.assert(
      fc.property(generateRandomStages(), (stages) => matchesSchema(formatWorkflowYaml(stages))),
      { seed: 9, numRuns: 50 },
    );
    for (const rule of ['unknown-key', 'missing-key', 'bad-value'])
      assert.ok(!matchesSchema(listYamlExamples(`docs/rules/${rule}.md`)[0]), rule);
    assert.ok(!matchesSchema('limits: { parallel: 0 }'));
  });
});
