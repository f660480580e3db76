import type { OutlineEdge, OutlineStage } from '../../core/plan/outline';
import type { LocatedDiagnostic } from '../../core/base/diagnostic';
import type { PlanResult } from './load';

// The public JSON format of plans and diagnostics. Scripts read these keys, so no internal type may appear in an output type.

export interface DiagnosticJson {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  rule: string;
  severity: 'error' | 'warning' | 'hint';
  message: string;
}

export function serializeDiagnostic(diagnostic: LocatedDiagnostic): DiagnosticJson {
  return {
    file: diagnostic.file,
    line: diagnostic.line,
    column: diagnostic.column,
    endLine: diagnostic.endLine,
    endColumn: diagnostic.endColumn,
    rule: diagnostic.rule,
    severity: diagnostic.severity,
    message: diagnostic.message,
  };
}

interface StageJson {
  id: string;
  kind:
    'command' | 'agent' | 'set' | 'card' | 'approval' | 'fork' | 'join' | 'conditional' | 'group' | 'loop' | 'workflow';
  parent?: string;
  arm?: boolean | string;
  name?: string;
  note?: string;
  agent?: string;
  task?: string;
  command?: string;
  workflow?: string;
  until?: string;
  variants?: string[];
  forEach?: string;
  strategy?: 'all_success' | 'any_success' | 'majority';
  branches?: string[];
  implied?: boolean;
  condition?: string;
  ask?: string;
  jumps?: string[];
  inputs: string[];
  outputs: string[];
  file: string;
  line: number;
  column: number;
  endLine: number;
}

function serializeStage(stage: OutlineStage): StageJson {
  return {
    id: stage.id,
    kind: stage.kind,
    parent: stage.parent,
    arm: stage.arm,
    name: stage.name,
    note: stage.note,
    agent: stage.agent,
    task: stage.task,
    command: stage.command,
    workflow: stage.workflow,
    until: stage.until,
    variants: stage.variants,
    forEach: stage.forEach,
    strategy: stage.strategy,
    branches: stage.branches,
    implied: stage.implied,
    condition: stage.condition,
    ask: stage.ask,
    jumps: stage.jumps,
    inputs: stage.inputs,
    outputs: stage.outputs,
    file: stage.file,
    line: stage.line,
    column: stage.column,
    endLine: stage.endLine,
  };
}

interface EdgeJson {
  from: string;
  to: string;
  guard?: boolean | string;
  back?: { loop: string; maxTurns: number };
  artifacts?: string[];
}

function serializeEdge(edge: OutlineEdge): EdgeJson {
  return {
    from: edge.from,
    to: edge.to,
    guard: edge.guard,
    back: edge.back && { loop: edge.back.loop, maxTurns: edge.back.maxTurns },
    artifacts: edge.artifacts,
  };
}

interface PlanJson {
  id?: string;
  name?: string;
  file?: string;
  stages: StageJson[];
  edges: EdgeJson[];
  diagnostics: DiagnosticJson[];
}

export function serializePlan(result: PlanResult): PlanJson {
  return {
    id: result.outline?.id,
    name: result.outline?.name,
    file: result.outline?.file,
    stages: result.outline?.stages.map(serializeStage) ?? [],
    edges: result.outline?.edges.map(serializeEdge) ?? [],
    diagnostics: result.findings.map(serializeDiagnostic),
  };
}

interface DocResultJson {
  written: string[];
}

export function serializeDocResult(file: string): DocResultJson {
  return {
    written: [file],
  };
}

interface ConvertResultJson {
  written: string[];
  advice: DiagnosticJson[];
}

export function serializeConvertResult(file: string, diagnostics: LocatedDiagnostic[]): ConvertResultJson {
  return {
    written: [file],
    advice: diagnostics.map(serializeDiagnostic),
  };
}
