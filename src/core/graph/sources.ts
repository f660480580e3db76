import { CONFIG_FILE } from '../project/config';
import { deduplicateStrings } from '../base/lists';
import type { Project } from '../project/project';
import { type Diagnostic, createError } from '../base/diagnostic';
import { getBaseName } from '../base/paths';
import type { YamlPath } from '../base/yaml';
import { checkAgentManifest } from './agent-manifest-checks';
import { Manifest, type ManifestName, getFileStartRange } from './manifest';
import { DEFAULT_GRAPH_DIRECTORIES } from '../project/graph-settings';

/** Determined by the manifest's subdirectory: `domain/`, `specialists/`, or any other for `operational`. */
type AgentKind = 'operational' | 'domain' | 'specialist';
type Scalar = string | number | boolean;

/** The declaration in a manifest file. `name` is its `id`, or else `stem`. */
interface Declaration extends ManifestName {
  file: string;
  /** The file name without its extensions. */
  stem: string;
}

interface AgentDeclaration extends Declaration {
  title?: string;
  kind: AgentKind;
  skills: ManifestName[];
  /** The ids of the domain agents that this agent consults. */
  domains: ManifestName[];
  /** The ids of the specialists that this agent consults. */
  specialists: ManifestName[];
  /** Globs of the files that the agent is responsible for. They do not trigger it. */
  scope: ManifestName[];
  /** Named restrictions and limits. Only one whose value is `true` blocks the agent. */
  guardrails: (ManifestName & { value: Scalar | string[] | null })[];
}

interface SkillDeclaration extends Declaration {
  description?: string;
  /** True if something other than an agent triggers the skill. */
  hasActivation: boolean;
}

/** An entry in a rule's `agents` list. */
export interface RuleEntry extends ManifestName {
  /** An `AgentKind`, if valid. A `domain` agent is consulted, and any other is activated. */
  type: string;
  /** What the rule lets the agent do: `activate`, `consult_post` or `invoke_skill`. */
  autonomy: ManifestName[];
  skills: ManifestName[];
}

/** Triggers the agents in `entries` when a changed file matches one of the globs in `paths`. */
export interface RoutingRule extends ManifestName {
  /** The triggering events. Only `pull_request` has an effect: it limits the rule to pull requests. */
  when: string | string[] | null;
  paths: ManifestName[];
  entries: RuleEntry[];
}

/** An acceptance criterion of a spec. */
interface Criterion extends ManifestName {
  status?: string;
  /** The `covered_by` value as written, for the export. `tests` has the same names with their locations. */
  coveredBy: string | string[] | null;
  evidence: string | string[] | null;
  tests: ManifestName[];
}

interface SpecDeclaration extends Declaration {
  status?: string;
  /** The ids of the agents that validate the spec. */
  harness: ManifestName[];
  guardrails: ManifestName[];
  criteria: Criterion[];
}

export interface GraphSources {
  /** The paths of the choreography files, which hold the routing rules. */
  choreographies: string[];
  rules: RoutingRule[];
  agents: AgentDeclaration[];
  skills: SkillDeclaration[];
  specs: SpecDeclaration[];
  /** The paths of the GitHub Actions workflow files. */
  actions: string[];
  /** Errors from reading the sources. If there are any, the graph is incomplete. */
  readErrors: Diagnostic[];
}

/**
 * For each kind of source, its key in the configured directories, and a pattern for paths relative to that directory.
 */
const SOURCE_PATTERNS = {
  choreography: ['agents', /^choreography[^/]*\.ya?ml$/i],
  agent: ['agents', /\.agent\.ya?ml$/i],
  skill: ['skills', /^[^/]+\.skill\.ya?ml$/i],
  spec: ['specs', /(?<!(^|\/)_template)\.spec\.ya?ml$/i],
  action: ['actions', /^[^/]+\.ya?ml$/i],
} as const;
type SourceKind = keyof typeof SOURCE_PATTERNS;

function isSourceOfKind(project: Project, file: string, kind: SourceKind): boolean {
  const [key, pattern] = SOURCE_PATTERNS[kind];
  const directory = project.config.graph.directories[key];
  return file.startsWith(directory) && file[directory.length] === '/' && pattern.test(file.slice(directory.length + 1));
}

export function isGraphSource(project: Project, file: string): boolean {
  return (Object.keys(SOURCE_PATTERNS) as SourceKind[]).some((kind) => isSourceOfKind(project, file, kind));
}

/** Returns whether `project` has a choreography or an agent manifest, and so routes changes to agents. */
export function hasChoreography(project: Project): boolean {
  // The editor calls this often, and listing one directory is much faster than a recursive walk.
  const directory = project.config.graph.directories.agents;
  return (
    project.listDirectory(directory).some((name) => SOURCE_PATTERNS.choreography[1].test(name)) ||
    project.listFilesRecursively(directory).some((file) => isSourceOfKind(project, file, 'agent'))
  );
}

export function readGraphSources(project: Project): GraphSources {
  const readErrors = checkConfiguredDirectories(project);
  const openManifests = (files: string[]): Manifest[] =>
    files.map((file) => new Manifest(project, file, readErrors)).filter(({ data }) => data);
  const { directories } = project.config.graph;
  const allFiles = deduplicateStrings(
    Object.values(directories).flatMap((directory) => project.listFilesRecursively(directory)),
  );
  const listSourceFiles = (kind: SourceKind): string[] =>
    allFiles.filter((file) => isSourceOfKind(project, file, kind));
  for (const path of allFiles.filter((file) => file.endsWith('/')))
    readErrors.push(
      createError(getFileStartRange(path.slice(0, -1)), 'unreadable-file', 'This is a link that leads nowhere.'),
    );
  const choreographies = listSourceFiles('choreography');
  return {
    choreographies,
    rules: readRules(openManifests(choreographies)),
    agents: openManifests(listSourceFiles('agent')).map((manifest) =>
      readAgent(manifest, manifest.file.slice(directories.agents.length + 1)),
    ),
    skills: openManifests(listSourceFiles('skill')).map((manifest) => ({
      ...readDeclaration(manifest),
      description: manifest.getText('description'),
      hasActivation: manifest.getValue('activation') !== undefined,
    })),
    specs: openManifests(listSourceFiles('spec')).map(readSpec),
    actions: listSourceFiles('action'),
    readErrors,
  };
}

/** Reports each configured directory that is missing or empty. Default directories may be absent. */
function checkConfiguredDirectories(project: Project): Diagnostic[] {
  return Object.entries(project.config.graph.directories).flatMap(([key, directory]) => {
    if (Object.values(DEFAULT_GRAPH_DIRECTORIES).includes(directory) || project.listDirectory(directory).length > 0)
      return [];
    const range = project.readYaml(CONFIG_FILE).getRange(['graph', `${key}_folder`]);
    return createError(range, 'bad-value', `The folder "${directory}" is missing or empty.`);
  });
}

function readDeclaration(manifest: Manifest): Declaration {
  const { file } = manifest;
  const stem = getBaseName(file)
    .replace(/\.\w+\.ya?ml$/i, '')
    .normalize('NFC');
  if (typeof manifest.getValue('id') === 'object') manifest.reportError(['id'], 'Expected a name here.');
  return { name: manifest.getText('id') ?? stem, source: manifest.getSource('id'), file, stem };
}

/** Reads the value at `path`, preserving whether it is a single text or a list. */
function readTextOrList(manifest: Manifest, ...path: YamlPath): string | string[] | null {
  if (!Array.isArray(manifest.getValue(...path))) return manifest.getText(...path) ?? null;
  return manifest.listItemPaths(...path).flatMap((item) => manifest.getText(...item) ?? []);
}

function readAgent(manifest: Manifest, relativePath: string): AgentDeclaration {
  checkAgentManifest(manifest);
  const guardrails = Array.isArray(manifest.getValue('guardrails'))
    ? manifest.readNames('guardrails').map((declaration) => ({ ...declaration, value: true }))
    : Object.entries(manifest.readSection('guardrails')).map(([name, value]) => ({
        name,
        source: manifest.getSource('guardrails', name),
        value: typeof value === 'object' ? readTextOrList(manifest, 'guardrails', name) : (value as Scalar),
      }));
  return {
    ...readDeclaration(manifest),
    title: manifest.getText('name'),
    kind: /^domain\//i.test(relativePath)
      ? 'domain'
      : /^specialists\//i.test(relativePath)
        ? 'specialist'
        : 'operational',
    skills: manifest.readNames('skills'),
    domains: manifest.readNames('consult', 'domain'),
    specialists: manifest.readNames('consult', 'specialists'),
    scope: manifest.readNames('scope', 'paths'),
    guardrails,
  };
}

function readRules(manifests: Manifest[]): RoutingRule[] {
  if (manifests.some(({ data = {} }) => Object.keys(data).some((key) => /^rules?$/i.test(key))))
    for (const manifest of manifests) manifest.checkKeySpelling([], 'rules');
  else manifests[0]?.reportError([], 'Add "rules": a choreography needs it.');
  return manifests.flatMap((manifest) =>
    manifest.listItemPaths('rules').flatMap((path) => readRule(manifest, path) ?? []),
  );
}

function readRule(manifest: Manifest, path: YamlPath): RoutingRule | undefined {
  manifest.checkKeySpelling(path, 'when', 'paths', 'agents');
  manifest.checkMisplacedKeys(path, ['skills', 'autonomy'], 'Indent it under one of the agents.');
  const entries = manifest.listItemPaths(...path, 'agents').flatMap((entry): RuleEntry[] => {
    const agent = manifest.readName(entry);
    if (!agent) return [];
    manifest.checkKeySpelling(entry, 'type', 'autonomy', 'skills');
    const type = manifest.getText(...entry, 'type')?.toLowerCase() ?? 'operational';
    return [
      {
        ...agent,
        type,
        autonomy: manifest.readNames(...entry, 'autonomy'),
        skills: manifest.readNames(...entry, 'skills'),
      },
    ];
  });
  const declaration = manifest.readName(path);
  return (
    declaration && {
      ...declaration,
      when: readTextOrList(manifest, ...path, 'when'),
      paths: manifest.readNames(...path, 'paths'),
      entries,
    }
  );
}

function readSpec(manifest: Manifest): SpecDeclaration {
  manifest.readSection('harness');
  manifest.checkKeySpelling([], 'acceptance', 'harness', 'guardrails');
  for (const path of manifest.listItemPaths('acceptance')) manifest.checkKeySpelling(path, 'covered_by');
  const criteria = manifest.listItemPaths('acceptance').map((path, i): Criterion => ({
    name: manifest.getText(...path, 'id') ?? String(i + 1),
    source: manifest.getSource(...path),
    status: manifest.getText(...path, 'status'),
    coveredBy: readTextOrList(manifest, ...path, 'covered_by'),
    evidence: readTextOrList(manifest, ...path, 'evidence'),
    tests: manifest.getValue(...path, 'covered_by') === '' ? [] : manifest.readNames(...path, 'covered_by'),
  }));
  return {
    ...readDeclaration(manifest),
    status: manifest.getText('status'),
    harness: manifest.readNames('harness', 'agents'),
    guardrails: manifest.readNames('guardrails'),
    criteria,
  };
}
