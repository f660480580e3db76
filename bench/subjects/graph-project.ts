import assert from 'node:assert/strict';
import fs from 'node:fs';
import { buildGraph } from '../../src/core/graph/project-resources';
import { getExportPath, EXPORT_FORMATS } from '../../src/core/graph/export';
import type { AgentGraph } from '../../src/core/graph/graph';
import { openProject } from '../../src/system/storage/project';
import { resolveCorpusPath } from '../../test/support/corpus';
import { Sandbox } from '../../test/support/sandbox';
import type { BenchmarkSubject } from '../measure/subject';
import { createRange } from '../measure/stats';
import { formatInteger } from '../report/format';
import { CLI_PATH } from './build';

export const loadGraph = ({ root }: Sandbox): AgentGraph => buildGraph(openProject(root));

/** Copies the corpus's manifests into a sandbox, because the export is written beside its sources. */
export function copyCorpusManifests(): Sandbox {
  if (!process.env.BATUTA_CORPUS) throw new Error('The graph suite needs the corpus. Set BATUTA_CORPUS to its folder.');
  const project = new Sandbox();
  fs.cpSync(resolveCorpusPath('arah'), project.root, { recursive: true });
  return project;
}

function listManifestFiles({ sources: { choreographies, agents, skills, specs, actions } }: AgentGraph): string[] {
  return [...choreographies, ...[...agents, ...skills, ...specs].map(({ file }) => file), ...actions];
}

/**
 * Creates a project with `count` copies of each manifest. Each copy has distinct ids, so the graph grows in proportion.
 */
export function replicateManifests(project: Sandbox, count: number): Sandbox {
  const graph = loadGraph(project);
  const { rules, agents, skills, specs } = graph.sources;
  const ids = new Set([...rules, ...agents, ...skills, ...specs].map(({ name }) => name));
  const copies = createRange(count).flatMap((copy) =>
    listManifestFiles(graph).map((file): [string, string] => [
      file.replace(/(\.(agent|skill|spec))?\.ya?ml$/, `-v${copy}$&`),
      // A word before a colon is a key.
      project.read(file).replace(/[\w-]+(?![\w:-])/g, (word) => (ids.has(word) ? `${word}-v${copy}` : word)),
    ]),
  );
  const replicatedProject = new Sandbox(Object.fromEntries(copies));
  const replicatedGraph = loadGraph(replicatedProject);
  assert.deepEqual(replicatedGraph.sources.readErrors, []);
  for (const kind of ['rule', 'agent', 'skill', 'spec', 'workflow'] as const)
    assert.equal(
      new Set(replicatedGraph.listIds(kind)).size,
      count * new Set(graph.listIds(kind)).size,
      `${kind} nodes`,
    );
  return replicatedProject;
}

/** Returns a subject that exports the graph from scratch. Its output must equal the export computed in this process. */
export function createExportSubject(project: Sandbox): BenchmarkSubject {
  const graph = loadGraph(project);
  assert(graph.edges.length > 0, 'With no edges, a run could not be verified.');
  const expectedFiles = (['json', 'mermaid'] as const).map((format) => ({
    file: getExportPath(graph, format),
    text: EXPORT_FORMATS[format].print(graph),
  }));
  return {
    name: `${formatInteger(listManifestFiles(graph).length)} manifests, ${formatInteger(graph.edges.length)} edges`,
    prepare() {
      for (const { file } of expectedFiles) fs.rmSync(project.resolvePath(file), { force: true });
      return {
        args: [CLI_PATH, 'graph', 'export'],
        cwd: project.root,
        env: project.env,
        verify({ stdout }) {
          assert.equal(stdout, expectedFiles.map(({ file }) => `wrote ${file}\n`).join(''));
          for (const { file, text } of expectedFiles) assert.equal(project.read(file), text);
        },
      };
    },
  };
}

/** Returns `count` distinct paths, each with its rule, by cycling through the rules' wildcard globs. */
export function samplePaths(graph: AgentGraph, count: number): { path: string; rule: string }[] {
  const globs = graph.sources.rules
    .filter(({ when }) => when === null)
    .flatMap(({ name, paths }) => paths.map((glob) => ({ glob: glob.name, rule: name })))
    .filter(({ glob }) => glob.includes('*'));
  return createRange(count).map((i) => {
    const { glob, rule } = globs[i % globs.length]!;
    return { path: glob.replaceAll('**', `area/part${i}`).replaceAll('*', `file${i}`), rule };
  });
}
