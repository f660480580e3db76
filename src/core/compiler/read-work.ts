import { RESOLVE_CONFLICT_PROMPT } from '../agent/builtin-prompts';
import { extractSummaryLine } from '../markdown/summary-line';
import { CONFIG_FILE } from '../project/config';
import type { Project } from '../project/project';
import { type Diagnostic, type QuickFix, type SourceRange, createWarning } from '../base/diagnostic';
import type { FieldReader } from '../base/fields';
import { formatSuggestion } from '../base/suggest';
import type { YamlPath } from '../base/yaml';
import type { StageAction, AgentAction, CatalogEntry, WorkerCatalog, LocatedName, WorkDefinition } from '../plan/plan';
import { NAME_PATTERN, type StageFields } from './schema';

/** Reads the work of stages, and loads the tasks and agents that they reference. */
export class WorkReader {
  private readonly personas = new Map<string, string | undefined>();
  private readonly unknownAgentWarnings = new Map<string, Diagnostic>();

  constructor(
    private readonly project: Project,
    private readonly reader: FieldReader,
  ) {}

  readWork(path: YamlPath, fields: StageFields, action: StageAction): WorkDefinition {
    const { reader } = this;
    return {
      action,
      checks: reader.readCommands([...path, 'checks'], fields.checks),
      repairs: action.kind === 'agent' ? (fields.repairs ?? this.project.config.limits.repairs) : 0,
      timeoutMs: fields.timeout ?? this.project.config.limits.stageTimeoutMs,
      retries: fields.retries ?? (action.kind === 'set' ? 0 : this.project.config.limits.retries),
      idempotent: fields.idempotent ?? false,
      rollback: fields.rollback === undefined ? undefined : reader.readCommand([...path, 'rollback'], fields.rollback),
    };
  }

  /** Reads an agent action from `fields`. `getKeyRange` locates each key, for diagnostics. */
  readAgentAction(getKeyRange: (key: string) => SourceRange, fields: StageFields): AgentAction {
    const { agent, task, instructions, access = 'write', runner, model } = fields;
    const runners = [...this.project.config.runners.keys()];
    if (runner !== undefined && !runners.includes(runner))
      this.reader.reportUnknownName(
        getKeyRange('runner'),
        'unknown-runner',
        `No runner in ${CONFIG_FILE} is named "${runner}".`,
        runner,
        runners,
      );
    return {
      kind: 'agent',
      agent,
      task,
      access,
      persona: agent === undefined ? undefined : this.loadPersona(agent, getKeyRange('agent')),
      instructions: [task && this.loadTask(task, getKeyRange('task')), instructions].filter(Boolean).join('\n\n'),
      runner,
      model,
    };
  }

  createOrganizerWork({ name, range }: LocatedName, instructions: string): WorkDefinition {
    return this.readWork(
      [],
      {},
      {
        kind: 'agent',
        agent: name,
        persona: this.loadPersona(name, range),
        instructions,
        access: 'read',
        origin: 'organizer',
      },
    );
  }

  createResolverWork(agent: string | undefined): WorkDefinition {
    return this.readWork([], {}, { kind: 'agent', agent, instructions: RESOLVE_CONFLICT_PROMPT, access: 'write' });
  }

  /** Builds the catalog of every agent and of `allowedTasks`, or of every task if that list is empty. */
  buildWorkerCatalog(
    allowedTasks: LocatedName[],
    maxWorkerCount: number,
    access: AgentAction['access'],
  ): WorkerCatalog {
    const listNames = (resourceKind: 'tasks' | 'agents'): string[] =>
      this.project.listResources(resourceKind).map(({ name }) => name);
    const tasks = new Map(
      allowedTasks.length > 0
        ? allowedTasks.map(({ name, range }) => [name, this.loadTask(name, range)])
        : listNames('tasks').map((name) => [name, this.readResourceText('tasks', name) ?? '']),
    );
    const agents = new Map(listNames('agents').map((name) => [name, this.readResourceText('agents', name) ?? '']));
    const toEntries = (texts: Map<string, string>): CatalogEntry[] =>
      [...texts].map(([name, text]) => ({ name, summary: extractSummaryLine(text), text }));
    return { maxWorkerCount, access, tasks: toEntries(tasks), agents: toEntries(agents) };
  }

  private loadTask(name: string, range: SourceRange): string {
    this.reader.references.push({ kind: 'task', name, range });
    const text = this.readResourceText('tasks', name);
    if (text === undefined) {
      const { hint, fixes } = this.suggestFixes('tasks', name, range);
      this.reader.report(range, 'unknown-task', `No task is named "${name}".${hint}`, fixes);
    }
    return text ?? '';
  }

  loadPersona(name: string, range: SourceRange): string | undefined {
    this.reader.references.push({ kind: 'agent', name, range });
    if (this.personas.has(name)) return this.personas.get(name);
    const text = this.readResourceText('agents', name);
    this.personas.set(name, text);
    if (text === undefined) {
      const { hint, fixes } = this.suggestFixes('agents', name, range);
      const message = `The agent "${name}" has no definition file, so it runs with no persona.${hint}`;
      const diagnostic = createWarning(range, 'unknown-agent', message, fixes);
      this.unknownAgentWarnings.set(name, diagnostic);
      this.reader.diagnostics.push(diagnostic);
    }
    return text;
  }

  /** Removes the `unknown-agent` warning of each agent for which `needsNoFile` returns true. */
  suppressAgentWarnings(needsNoFile: (agent: string) => boolean): void {
    const { diagnostics } = this.reader;
    for (const [name, diagnostic] of this.unknownAgentWarnings)
      if (needsNoFile(name)) diagnostics.splice(diagnostics.indexOf(diagnostic), 1);
  }

  private readResourceText(resourceKind: 'tasks' | 'agents', name: string): string | undefined {
    const entry = this.project.findResource(resourceKind, name, this.reader.yaml.file);
    if (!entry) return undefined;
    const readError = this.project.getReadError(entry.file);
    if (readError) this.reader.diagnostics.push(readError);
    // Line endings are normalized, so that they affect neither the prompt nor the stage's fingerprint.
    return this.project.readText(entry.file).replaceAll('\r\n', '\n').trim();
  }

  private suggestFixes(
    resourceKind: 'tasks' | 'agents',
    rawName: string,
    range: SourceRange,
  ): { hint: string; fixes: QuickFix[] } {
    const resourceRoot = /^(.*)\/workflows\//i.exec(this.reader.yaml.file)?.[1] ?? '.aios-core';
    const name = rawName.replace(/^@|\.md$/g, '');
    const names = this.project.listResources(resourceKind).map((entry) => entry.name);
    const fixes = this.reader.createSpellingFixes(range, name, names);
    const file = `${this.project.listResourceDirectories(resourceKind, [resourceRoot])[0] ?? resourceKind}/${name}.md`;
    const text = `# ${name}\n\n${resourceKind === 'tasks' ? '## Step-by-Step Execution\n\n### Step 1: Describe the first step\n' : ''}`;
    if (NAME_PATTERN.test(name)) fixes.push({ title: `Create ${file}`, create: { file, text } });
    return { hint: formatSuggestion(name, names) || ` Create ${file}.`, fixes };
  }
}
