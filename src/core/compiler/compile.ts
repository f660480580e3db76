import { type WorkflowTranslation, translateAiosWorkflow } from './aios/translate';
import { listNames } from '../base/lists';
import type { Project } from '../project/project';
import { type Diagnostic, createError, type SourceRange } from '../base/diagnostic';
import { FieldReader, isRecord } from '../base/fields';
import { MAX_STAGE_DEPTH, MAX_STAGE_COUNT } from '../base/limits';
import type { SymbolReference } from '../base/reference';
import { findClosestMatch, formatSuggestion } from '../base/suggest';
import { analyzeDataflow } from './dataflow';
import { readRunInputs } from './declarations';
import { linkJumps } from './jumps';
import { linkStages } from './link';
import { type StageBlock, type Plan, walkStages, getStageWork } from '../plan/plan';
import { isCardRole } from './read-card';
import { StageReader } from './read-stages';
import { WorkReader } from './read-work';
import { fileShape, workflowShape } from './schema';

export interface CompileResult {
  /** The plan, which may be partial. It can be run only if no diagnostic is an error. */
  plan?: Plan;
  diagnostics: Diagnostic[];
  /** The references in the file itself, excluding called workflows. */
  references: SymbolReference[];
}

/** Compiles a workflow file and the workflows that it calls. */
export function compileWorkflow(project: Project, file: string): CompileResult {
  const compiler = new WorkflowCompiler(project);
  const plan = compiler.compile(file);
  // A stage's keys are read once per variant, so diagnostics may repeat.
  const allDiagnostics = compiler.readers.flatMap((reader) => reader.diagnostics);
  const uniqueDiagnostics = new Map(
    allDiagnostics.map((diagnostic) => [`${diagnostic.file} ${diagnostic.start} ${diagnostic.message}`, diagnostic]),
  );
  const diagnostics = [...project.configDiagnostics, ...uniqueDiagnostics.values()];
  return { plan, diagnostics, references: compiler.readers[0]?.references ?? [] };
}

/** Translates an AIOS or BMAD workflow to Batuta's dialect. Returns undefined for any other file. */
export function translateWorkflow(project: Project, file: string): WorkflowTranslation | undefined {
  return new WorkflowCompiler(project).translate(file);
}

/** Returns the error message for a `name` that matches no workflow, or several `files`. */
function describeWorkflowLookupError(project: Project, name: string, files: string[]): string {
  return files.length > 1
    ? `${files.length} workflows are named "${name}". Name one by its file: ${files.join(', ')}.`
    : `No workflow is named "${name}".${formatSuggestion(name, project.listWorkflowIds())}`;
}

class WorkflowCompiler {
  /** One for each compiled file. The first is that of the entry file. */
  readonly readers: FieldReader[] = [];
  private readonly plans = new Map<string, Plan | undefined>();
  private readonly stageCounts = new Map<Plan, number>();
  /** The files being compiled, outermost first, for detecting call cycles. */
  private readonly callStack: string[] = [];

  constructor(private readonly project: Project) {}

  compile(file: string): Plan | undefined {
    if (this.plans.has(file)) return this.plans.get(file);
    this.callStack.push(file);
    const readerIndex = this.readers.length;
    const translation = this.translate(file);
    const reader = new FieldReader(translation?.yaml ?? this.project.readYaml(file));
    reader.diagnostics.push(...(translation?.diagnostics ?? []));
    reader.references.push(...(translation?.references ?? []));
    this.readers.splice(readerIndex, 0, reader);
    const plan = this.readPlan(reader);
    if (plan && translation) plan.isTranslated = true;
    this.callStack.pop();
    reader.diagnostics.sort((a, b) => a.start - b.start);
    this.plans.set(file, plan);
    return plan;
  }

  translate(file: string): WorkflowTranslation | undefined {
    return translateAiosWorkflow(this.project, file, (name) => {
      const [calledFile = file] = this.project.findWorkflows(name, file);
      const isCallInvalid =
        calledFile === file || this.callStack.includes(calledFile) || this.callStack.length > MAX_STAGE_DEPTH;
      const inputs = isCallInvalid ? [] : this.compile(calledFile)?.inputs;
      return listNames(inputs?.filter((input) => !input.optional && input.default === undefined) ?? []);
    });
  }

  private readPlan(reader: FieldReader): Plan | undefined {
    const { project } = this;
    const { yaml } = reader;
    const fileError = project.getReadError(yaml.file) ?? yaml.syntaxError ?? checkHasStages(reader);
    if (fileError) {
      reader.diagnostics.push(fileError);
      return undefined;
    }
    const { workflow } = reader.readFields([], yaml.data, fileShape, 'a workflow file', ['workflow']);
    if (!workflow) return undefined;
    const fields = reader.readFields(['workflow'], workflow, workflowShape, 'a workflow', ['stages']);
    const [organizer] = reader.readNames(['workflow', 'organizer'], fields.organizer);
    const workReader = new WorkReader(project, reader);
    if (organizer) workReader.loadPersona(organizer.word, organizer.range);
    for (const { word: name, range } of reader.readNames(['workflow', 'id'], fields.id))
      reader.references.push({ kind: 'workflow', name, range, defines: true });
    const stageReader = new StageReader({
      project,
      reader,
      workReader,
      organizer: organizer && { name: organizer.word, range: organizer.range },
      compileCall: (name, range) => this.compileCall(reader, name, range),
    });
    const body = stageReader.readBlock(['workflow', 'stages'], fields.stages);
    const stageCount = this.countStages(body);
    if (stageCount > MAX_STAGE_COUNT) {
      const message = `This workflow has ${stageCount} stages, and the limit is ${MAX_STAGE_COUNT}. Use "for_each" for repeated work.`;
      reader.report(yaml.getRange(['workflow', 'stages'], 'key'), 'limit', message);
      return undefined;
    }
    linkStages(reader, body, stageReader.order);
    linkJumps(reader, body);
    if ([...walkStages(body)].some((stage) => getStageWork(stage)?.action.kind === 'card'))
      workReader.suppressAgentWarnings(isCardRole);
    const declaredInputs =
      fields.inputs === undefined ? undefined : readRunInputs(reader, ['workflow', 'inputs'], fields.inputs);
    const inputs = analyzeDataflow(reader, body, declaredInputs);
    const { name, description, isolation } = fields;
    const conflictResolver = workReader.createResolverWork(organizer?.word);
    const plan: Plan = {
      id: project.getWorkflowId(yaml.file),
      name,
      description,
      file: yaml.file,
      isolation,
      inputs,
      conflictResolver,
      body,
    };
    this.stageCounts.set(plan, stageCount);
    return plan;
  }

  private countStages(body: StageBlock): number {
    let stageCount = 0;
    for (const stage of walkStages(body))
      stageCount += 1 + (stage.kind === 'workflow' ? (this.stageCounts.get(stage.plan) ?? 0) : 0);
    return stageCount;
  }

  private compileCall(reader: FieldReader, name: string, range: SourceRange): Plan | undefined {
    reader.references.push({ kind: 'workflow', name, range });
    const files = this.project.findWorkflows(name, range.file);
    const [file] = files;
    if (!file || files.length > 1) {
      reader.report(
        range,
        'unknown-workflow',
        describeWorkflowLookupError(this.project, name, files),
        file ? [] : reader.createSpellingFixes(range, name, this.project.listWorkflowIds()),
      );
    } else if (this.callStack.includes(file)) {
      const cyclePath = [...this.callStack.slice(this.callStack.indexOf(file)), file].map((cycleFile) =>
        this.project.getWorkflowId(cycleFile),
      );
      reader.report(
        range,
        'cycle',
        `These workflows call each other: ${cyclePath.join(' → ')}. To repeat work, use a loop.`,
      );
    } else if (this.callStack.length > MAX_STAGE_DEPTH) {
      reader.report(range, 'limit', `Workflows call each other deeper than ${MAX_STAGE_DEPTH} levels.`);
    } else return this.compile(file);
    return undefined;
  }
}

/** Returns a single diagnostic for a file that is not a Batuta workflow, instead of one per unknown key. */
function checkHasStages({ yaml }: FieldReader): Diagnostic | undefined {
  const rootNode = isRecord(yaml.data) ? yaml.data : {};
  const workflowNode = isRecord(rootNode.workflow) ? rootNode.workflow : {};
  if ('stages' in workflowNode) return undefined;
  // If every unknown key resembles a valid one, this is a Batuta workflow with typos, which the reader reports.
  const unknownKeys = Object.keys(workflowNode).filter((key) => !(key in workflowShape));
  if (
    Object.keys(rootNode).some((name) => name.toLowerCase() === 'workflow') &&
    Object.keys(rootNode).length === 1 &&
    unknownKeys.every((key) => findClosestMatch(key, Object.keys(workflowShape)))
  )
    return undefined;
  const message =
    'This file has no steps to run. List them under "workflow:" as "stages:", or as AIOS does, in a "sequence", "phases" or "steps".';
  return createError(yaml.getRange(Object.keys(rootNode).slice(0, 1), 'key'), 'no-stages', message);
}
