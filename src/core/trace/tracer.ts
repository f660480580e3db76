import type { JournalEntry, FinishedEvent, RunHeader, StartedEvent } from '../journal/entry';
import { getStageId } from '../journal/entry';
import type { ExecutionStatus } from '../journal/report';
import { addUsage } from '../journal/usage';
import { SecretMasker } from '../base/secrets';
import type { Value, ValueMap } from '../plan/value';
import { StageHierarchy, listKeySuffixes } from './stage-hierarchy';
import { MAIN_LANE, type TraceSpan, type StageSpan, type Trace } from './trace';

/** The span of a stage or a merge, and as `cause` the one whose end allowed it to begin. */
interface CausalLink {
  span: TraceSpan;
  index: number;
  cause?: CausalLink;
}

/** A stage execution that has not finished. */
interface OpenExecution extends CausalLink {
  span: StageSpan;
  /** The current queued, attempt or waiting span. */
  phase?: { span: TraceSpan; index: number };
  /** The tool calls that have not ended. */
  openCalls?: Map<string, TraceSpan>;
  /** True if the stage only contains other stages, and has no attempt of its own. */
  isContainer?: boolean;
}

type StageEntry = Extract<JournalEntry, { key: string }>;

/** Folds a run's journal entries into trace spans. */
export class Tracer {
  private readonly spans: TraceSpan[] = [];
  private readonly openExecutions = new Map<string, OpenExecution>();
  /** Run inputs by name, and stage outputs by name plus the producer's item and iteration suffix. */
  private readonly values = new Map<string, Value>();
  private hierarchy = new StageHierarchy();
  private slots?: number;
  /** The cause of the next span to begin, since journal entries are in causal order. */
  private lastEnded?: CausalLink;
  /** Finished agent and variant stages that no approval has covered yet. */
  private spansAwaitingApproval: StageSpan[] = [];
  private isPaused = false;
  private now: number;

  /** The time at which the run was started or last resumed. */
  private resumedAt: number;

  /** The journal stores run inputs and commands unmasked, so `masker` masks the secrets in them. */
  constructor(
    private readonly header: RunHeader & { at: number },
    private readonly masker = new SecretMasker(),
  ) {
    this.now = this.resumedAt = header.at;
  }

  /** Applies the next journal entry. A `session` entry records that an owner started or resumed the run. */
  apply(entry: JournalEntry): void {
    if (entry.type === 'session') {
      // A paused run's spans stay open across a resume. Otherwise they were interrupted at the last entry's time.
      if (!this.isPaused) this.closeAll('interrupted');
      this.hierarchy = new StageHierarchy(entry.outline);
      this.slots = entry.parallel;
      this.resumedAt = Math.max(entry.at, this.now);
      // Prefer the journal's masked inputs, which cover secrets that only the run's own process knew.
      for (const [name, value] of Object.entries(entry.masked ?? entry.inputs))
        this.values.set(name, this.masker.maskData(value));
    }
    // `now` never decreases, because the system clock can be set back.
    if (entry.at > this.now) this.now = entry.at;
    if (entry.type === 'ended') this.closeAll('cancelled');
    else if ('key' in entry) this.applyStageEntry(entry);
    this.isPaused = entry.type === 'paused' || (this.isPaused && entry.type === 'answered');
  }

  /** Returns the trace as of `now`. Only a running or waiting run extends past its last entry. */
  buildTrace(status: ExecutionStatus, now: number, notices: string[] = []): Trace {
    const { id, workflow: title, at: start } = this.header;
    const end = status === 'running' || status === 'waiting' ? Math.max(now, this.now) : this.now;
    const leafExecutions = [...this.openExecutions.values()].filter(({ isContainer }) => !isContainer);
    const criticalIndexes = new Set<number | undefined>();
    for (
      let link: CausalLink | undefined =
        leafExecutions.find(({ phase }) => phase?.span.kind !== 'queued') ?? this.lastEnded;
      link;
      link = link.cause
    )
      criticalIndexes.add(link.index);
    const spans = this.spans.map((span, index): TraceSpan => {
      const critical =
        criticalIndexes.has(index) || (span.kind !== 'tool' && !span.stage && criticalIndexes.has(span.parent));
      const isOpen = span.status === 'running' || span.status === 'waiting' || span.status === 'pending';
      if (!critical && !isOpen) return span;
      return {
        ...span,
        ...(critical && { critical }),
        ...(isOpen && { end }),
        ...(isOpen && status === 'interrupted' && { status }),
      };
    });
    return { id, title, status, start, end, spans, slots: this.slots, notices };
  }

  private applyStageEntry(entry: StageEntry): void {
    const { key } = entry;
    const execution = this.openExecutions.get(key);
    switch (entry.type) {
      case 'queued':
        return this.enterPhase(execution ?? this.openExecution(key), 'queued', 'queued', 'pending');
      case 'started':
        return this.recordStart(execution ?? this.openExecution(key), entry);
      case 'asked':
        if (execution?.phase?.span.kind === 'waiting') return;
        return this.enterPhase(
          execution ?? this.openExecution(key),
          'waiting',
          entry.ask.kind,
          'waiting',
          entry.ask.message,
        );
      case 'merged':
        return this.recordMerge(key);
      case 'rollback':
        if (entry.status !== 'running')
          return execution && this.finishExecution(execution, { ...entry, status: entry.status });
        return this.enterPhase(this.openExecution(key, `rollback of ${key}`), 'attempt', 'rollback', 'running');
      default:
        if (execution) this.updateExecution(execution, entry);
    }
  }

  private updateExecution(execution: OpenExecution, entry: StageEntry): void {
    const { span, phase } = execution;
    switch (entry.type) {
      case 'finished':
        return this.finishExecution(execution, entry);
      case 'retrying':
        return this.leavePhase(execution, 'failed', entry.reason);
      case 'answered':
        if (span.stage.kind === 'approval') this.recordApproval(span, entry.answer.choice === 'yes');
        return this.leavePhase(execution, 'succeeded');
      case 'released':
        return this.leavePhase(execution, 'succeeded');
      case 'usage':
        span.usage = addUsage(span.usage, entry.usage);
        if (phase?.span.kind === 'attempt')
          Object.assign(phase.span, {
            usage: addUsage(phase.span.usage, entry.usage),
            runner: entry.runner,
            model: entry.model,
          });
        return;
      case 'tool': {
        const { call, name, detail } = entry;
        const tool = this.addSpan({
          kind: 'tool',
          name,
          detail,
          call,
          lane: span.lane,
          parent: phase?.index ?? execution.index,
        });
        return void (execution.openCalls ??= new Map()).set(call, tool);
      }
      case 'toolEnded':
        this.closeSpan(execution.openCalls?.get(entry.call), entry.failed ? 'failed' : 'succeeded');
        return void execution.openCalls?.delete(entry.call);
      default:
    }
  }

  private openExecution(key: string, name = key): OpenExecution {
    const parentExecution = this.hierarchy
      .listParentKeys(key)
      .map((parentKey) => this.openExecutions.get(parentKey))
      .find(Boolean);
    const {
      id = getStageId(key),
      kind = 'group',
      agent,
      task,
      command,
      inputs = [],
    } = this.hierarchy.findStage(key) ?? {};
    const lane = this.hierarchy.getLane(
      key,
      parentExecution && { key: parentExecution.span.stage.key, lane: parentExecution.span.lane },
    );
    const stage = {
      key,
      id,
      kind,
      agent,
      task,
      command: this.masker.maskData(command),
      inputs: this.resolveValues(key, inputs),
    };
    const index = this.spans.length;
    const span = this.addSpan({ kind: 'stage', name, lane, parent: parentExecution?.index, stage }) as StageSpan;
    const execution = { span, index, cause: this.lastEnded };
    this.openExecutions.set(key, execution);
    return execution;
  }

  private recordStart(execution: OpenExecution, { attempt, from, decision, context, items }: StartedEvent): void {
    const { stage } = execution.span;
    if (from !== undefined) stage.from = from;
    if (typeof decision === 'string') Object.assign(stage, { variant: decision, context });
    // A `for_each` stage only contains its items, which have the attempts.
    if (items !== undefined) stage.kind = 'group';
    execution.isContainer = attempt === undefined;
    if (attempt !== undefined) this.enterPhase(execution, 'attempt', `attempt ${attempt}`, 'running');
  }

  private finishExecution(
    execution: OpenExecution,
    outcome: Pick<FinishedEvent, 'reason' | 'summary' | 'outputs'> & { status: ExecutionStatus; masked?: ValueMap },
  ): void {
    const { span } = execution;
    const { status, reason, summary, masked: outputs = outcome.outputs } = outcome;
    this.leavePhase(execution, status, reason);
    this.closeSpan(span, status, reason);
    Object.assign(span.stage, { summary, outputs });
    this.openExecutions.delete(span.stage.key);
    if (!execution.isContainer) this.lastEnded = execution;
    if (span.stage.kind === 'agent' || span.stage.variant !== undefined) this.spansAwaitingApproval.push(span);
    const [suffix] = listKeySuffixes(span.stage.key);
    for (const [name, value] of Object.entries(outputs ?? {})) this.values.set(name + (suffix ?? ''), value);
  }

  /**
   * Adds a merge span. The journal records only its end, so it starts at the later of its cause's end and the last
   * resume.
   */
  private recordMerge(key: string): void {
    const cause = this.lastEnded;
    const index = this.spans.length;
    const lane = this.openExecutions.get(key)?.span.lane ?? MAIN_LANE;
    const span = this.addSpan({ kind: 'merge', name: 'merge', lane, detail: key });
    const conflictExecution = this.openExecutions.get(key);
    // After a conflict, the wait has its own stage span, so the merge starts at the answer.
    if (conflictExecution && !conflictExecution.isContainer) return this.closeSpan(span, 'succeeded');
    span.start = Math.max(cause?.span.end ?? span.start, this.resumedAt);
    this.closeSpan(span, 'succeeded');
    this.lastEnded = { span, index, cause };
  }

  /**
   * Sets `approved` on the stages that ended before `approval` began: those of its own item, or all if it is in no
   * item.
   */
  private recordApproval(approval: StageSpan, approved: boolean): void {
    const itemSuffix = /\[.*\]/.exec(approval.stage.key)?.[0] ?? '';
    const isCovered = ({ end, stage }: StageSpan): boolean => end <= approval.start && stage.key.includes(itemSuffix);
    for (const { stage } of [approval, ...this.spansAwaitingApproval.filter(isCovered)]) stage.approved = approved;
    this.spansAwaitingApproval = this.spansAwaitingApproval.filter((span) => !isCovered(span));
  }

  /** Looks up each of `names` for the execution `key`, preferring the value from the innermost item or iteration. */
  private resolveValues(key: string, names: string[]): ValueMap | undefined {
    if (names.length === 0) return undefined;
    const suffixes = listKeySuffixes(key);
    const entries = names.map((name): [string, Value | undefined] => [
      name,
      suffixes.map((suffix) => this.values.get(name + suffix)).find((value) => value !== undefined),
    ]);
    return Object.fromEntries(entries.filter((pair): pair is [string, Value] => pair[1] !== undefined));
  }

  private enterPhase(
    execution: OpenExecution,
    kind: TraceSpan['kind'],
    name: string,
    status: ExecutionStatus,
    detail?: string,
  ): void {
    this.leavePhase(execution, 'succeeded');
    const index = this.spans.length;
    execution.phase = {
      index,
      span: this.addSpan({ kind, name, detail, lane: execution.span.lane, parent: execution.index }, status),
    };
    execution.span.status = status;
  }

  private leavePhase(execution: OpenExecution, status: ExecutionStatus, reason?: string): void {
    const span = execution.phase?.span;
    for (const call of execution.openCalls?.values() ?? []) this.closeSpan(call, 'interrupted');
    this.closeSpan(span, status, span?.kind === 'attempt' ? reason : undefined);
    execution.phase = execution.openCalls = undefined;
  }

  private closeAll(status: ExecutionStatus): void {
    for (const execution of [...this.openExecutions.values()].reverse()) this.finishExecution(execution, { status });
  }

  private addSpan(span: Omit<TraceSpan, 'start' | 'end' | 'status'>, status: ExecutionStatus = 'running'): TraceSpan {
    const addedSpan = Object.assign(span, { start: this.now, end: this.now, status });
    this.spans.push(addedSpan);
    return addedSpan;
  }

  private closeSpan(span: TraceSpan | undefined, status: ExecutionStatus, detail = span?.detail): void {
    if (span) Object.assign(span, { end: this.now, status, detail });
  }
}
