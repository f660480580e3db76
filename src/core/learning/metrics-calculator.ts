import { computeSum } from '../base/lists';
import { computeOverlap } from '../trace/metrics';
import { isStageSpan, getDurationMs, type TraceSpan, type StageSpan, type Trace } from '../trace/trace';
import { extractNumericOutputs, type PerformanceMetrics } from './reward';

/** Computes the performance metrics of a trace's stages, and of the whole trace. */
export class MetricsCalculator {
  private readonly childrenByParent: Map<TraceSpan | undefined, TraceSpan[]>;

  constructor(private readonly trace: Trace) {
    const { spans } = trace;
    this.childrenByParent = Map.groupBy(spans, ({ parent = -1 }) => spans[parent]);
  }

  listChildren(span: TraceSpan, kind: TraceSpan['kind']): TraceSpan[] {
    return (this.childrenByParent.get(span) ?? []).filter((child) => child.kind === kind);
  }

  /** Lists `span` and all of its descendants. */
  listSubtree(span: TraceSpan): TraceSpan[] {
    return [span, ...(this.childrenByParent.get(span) ?? []).flatMap((child) => this.listSubtree(child))];
  }

  measureStage(span: StageSpan): PerformanceMetrics {
    const { outputs, approved } = span.stage;
    return {
      ...this.measureUtilization(this.listSubtree(span)),
      success: Number(span.status === 'succeeded'),
      approved,
      numbers: extractNumericOutputs(outputs),
    };
  }

  measureRun(): PerformanceMetrics {
    const { spans, status } = this.trace;
    const stages = spans.filter(isStageSpan).map(({ stage }) => stage);
    return {
      ...this.measureUtilization(spans),
      success: Number(status === 'succeeded'),
      approved: stages.findLast(({ kind, approved }) => kind === 'approval' && approved !== undefined)?.approved,
      numbers: Object.fromEntries(stages.flatMap(({ outputs }) => Object.entries(extractNumericOutputs(outputs)))),
    };
  }

  private measureUtilization(spans: TraceSpan[]): Pick<PerformanceMetrics, 'ms' | 'efficiency'> {
    const attempts = spans.filter(({ kind }) => kind === 'attempt');
    const { busy } = computeOverlap(attempts);
    const { slots } = this.trace;
    return {
      ms: busy,
      efficiency: slots && busy ? Math.min(1, computeSum(attempts.map(getDurationMs)) / (busy * slots)) : undefined,
    };
  }
}

/** True if `status` is succeeded or failed. Cancelled or interrupted work is no evidence of quality. */
export function hasFinalOutcome({ status }: Pick<TraceSpan, 'status'>): boolean {
  return status === 'succeeded' || status === 'failed';
}
