import { END_TARGET } from '../../plan/plan';
import type { StepControl } from './control';
import type { AiosStep } from './steps';

/**
 * A jump, as indices into the innermost `list` that contains both ends. The workflow's end is the root list's length.
 */
interface JumpSpan {
  list: AiosStep;
  from: number;
  to: number;
}

/** Derives from a workflow's jumps which step lists must be sequential, and which ranges are loops. */
export class JumpAnalysis {
  private readonly jumpSpans: JumpSpan[] = [];
  private readonly sequentialLists = new Set<AiosStep>();

  constructor(root: AiosStep, controls: Map<AiosStep, StepControl>) {
    for (const [step, { rules, failure, skip }] of controls) {
      for (const { effect } of [...rules, failure ?? [], skip ?? []].flat()) {
        if (effect.kind !== 'jump') continue;
        const [from, to] = [step.ancestry, effect.to === END_TARGET ? [root] : effect.to.ancestry];
        /**
         * The depth of the two children of the common list: where the ancestries first differ, or where either ends.
         */
        const divergenceDepth = Math.max(
          1,
          from.findIndex((ancestor, i) => ancestor !== to[i] || i === from.length - 1 || i === to.length - 1),
        );
        const list = from[divergenceDepth - 1] ?? root;
        const getChildIndex = (child: AiosStep | undefined): number =>
          child ? list.children.indexOf(child) : list.children.length;
        const span = { list, from: getChildIndex(from[divergenceDepth]), to: getChildIndex(to[divergenceDepth]) };
        this.jumpSpans.push(span);
        if (span.from !== span.to) this.sequentialLists.add(list);
        for (const container of [...from.slice(divergenceDepth, -1), ...to.slice(divergenceDepth, -1)])
          this.sequentialLists.add(container);
      }
    }
  }

  get hasLoops(): boolean {
    return this.jumpSpans.some(({ from, to }) => to <= from);
  }

  /** Returns whether a jump passes through `list`, so that its steps must run sequentially. */
  isSequential(list: AiosStep): boolean {
    return this.sequentialLists.has(list);
  }

  /** Returns the index ranges of `list` that backward jumps span. Overlapping ranges are merged into one loop. */
  findLoops(list: AiosStep): { first: number; last: number }[] {
    const backwardSpans = this.jumpSpans
      .filter((span) => span.list === list && span.to <= span.from)
      .sort((a, b) => a.to - b.to);
    const loops: { first: number; last: number }[] = [];
    for (const { from, to } of backwardSpans) {
      const lastLoop = loops.at(-1);
      if (lastLoop && to <= lastLoop.last) lastLoop.last = Math.max(lastLoop.last, from);
      else loops.push({ first: to, last: from });
    }
    return loops;
  }
}
