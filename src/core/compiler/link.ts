import type { SourceRange } from '../base/diagnostic';
import type { FieldReader } from '../base/fields';
import { StageIdRegistry, unwrapStage } from '../plan/stage-ids';
import { type StageBlock, listChildBlocks, type JoinStage, type Stage, createStageBase } from '../plan/plan';
import type { DeclaredOrder } from './read-stages';
import { sortBlock } from './sort';

/** Resolves each stage's dependencies, pairs forks with joins, and sorts every block. */
export function linkStages(reader: FieldReader, body: StageBlock, order: DeclaredOrder): void {
  new StageLinker(reader, body, order).link();
}

class StageLinker {
  private readonly ids: StageIdRegistry;
  private readonly blocks: StageBlock[] = [];
  private readonly locations = new Map<Stage, { block: StageBlock; parent?: Stage }>();
  /** Maps a fork to its join, which is the real dependency of a stage that `needs` the fork. */
  private readonly joinsByFork = new Map<Stage, Stage>();
  /** The range of a `needs` entry of each stage, at which a cycle is reported. */
  private readonly dependencyRanges = new Map<Stage, SourceRange>();

  constructor(
    private readonly reader: FieldReader,
    private readonly body: StageBlock,
    private readonly order: DeclaredOrder,
  ) {
    this.ids = new StageIdRegistry(reader, body);
  }

  link(): void {
    this.indexBlock(this.body);
    for (const block of this.blocks) this.linkInDeclaredOrder(block);
    for (const [stage, names] of this.order.needs) {
      for (const reference of names) {
        const dependency = this.ids.findStage(reference);
        if (dependency) this.linkDependency(stage, this.joinsByFork.get(dependency) ?? dependency, reference.range);
      }
    }
    for (const block of this.blocks) {
      const cycle = sortBlock(block);
      const [first] = cycle;
      if (!first) continue;
      const range = cycle.map((stage) => this.dependencyRanges.get(stage)).find(Boolean) ?? first.range;
      const cyclePath = [...cycle, first].map(({ id }) => id).join(' → ');
      const hint = 'A stage without "needs" waits for the one before it. Remove a "needs", or reorder them.';
      this.reader.report(range, 'cycle', `These stages wait for each other: ${cyclePath}. ${hint}`);
    }
  }

  private indexBlock(block: StageBlock, parent?: Stage): void {
    this.blocks.push(block);
    for (const stage of block) {
      this.locations.set(stage, { block, parent });
      for (const childBlock of listChildBlocks(stage)) this.indexBlock(childBlock, stage);
    }
  }

  /**
   * Makes each stage without `needs` wait for the previous one, and each branch for its fork. Adds an implied join to a
   * fork that no declared join follows.
   */
  private linkInDeclaredOrder(block: StageBlock): void {
    let previous: Stage | undefined;
    /** Branches that are not yet attached to a join. */
    const unjoinedBranches = new Set<Stage>();
    const addImplicitJoin = (branches: Stage[]): void => {
      const fork = branches[0]?.fork;
      if (!fork) return;
      const join: JoinStage = { ...createStageBase(fork.range), ...IMPLIED_JOIN, branches: [] };
      this.ids.assignId(join);
      this.locations.set(join, this.locations.get(fork) ?? { block });
      block.push(join);
      if (previous) join.after.push(previous);
      this.attachBranches(join, branches, unjoinedBranches);
      previous = join;
    };
    const listPreviousForkBranches = (): Stage[] =>
      previous?.kind === 'fork' ? [...unjoinedBranches].filter(({ fork }) => fork === previous) : [];

    for (const stage of [...block]) {
      if (stage.fork) {
        stage.after.push(stage.fork);
        unjoinedBranches.add(stage);
        continue;
      }
      if (stage.kind === 'join')
        this.attachBranches(stage, this.resolveJoinBranches(stage, block, unjoinedBranches), unjoinedBranches);
      else addImplicitJoin(listPreviousForkBranches());
      if (previous && !this.order.needs.has(stage)) stage.after.push(previous);
      previous = stage;
    }
    addImplicitJoin([...unjoinedBranches]);
  }

  private attachBranches(join: JoinStage, branches: Stage[], unjoinedBranches: Set<Stage>): void {
    const forks = new Set(branches.map(({ fork }) => fork));
    if (forks.size === 1) [join.fork] = forks;
    for (const fork of forks) if (fork && !this.joinsByFork.has(fork)) this.joinsByFork.set(fork, join);
    for (const branch of branches) {
      branch.join = join;
      if (branch.kind === 'each' && branch.workerCatalog) unwrapStage(branch).join = join;
      join.branches.push(branch);
      join.after.push(branch);
      unjoinedBranches.delete(branch);
    }
  }

  /**
   * Returns the branches that the join's `wait_for` names, or without that key the unjoined branches of the latest
   * fork.
   */
  private resolveJoinBranches(join: JoinStage, block: StageBlock, unjoinedBranches: Set<Stage>): Stage[] {
    const reportMismatch = (range: SourceRange, message: string): void =>
      this.reader.report(range, 'fork-join', message);
    const names = this.order.waitFor.get(join);
    if (!names?.length) {
      const latestFork = [...unjoinedBranches].at(-1)?.fork;
      if (!latestFork)
        reportMismatch(join.range, 'This join has no branches to wait for. Put it right after its fork.');
      return [...unjoinedBranches].filter(({ fork }) => fork === latestFork);
    }
    const branches = new Set<Stage>();
    for (const reference of names) {
      const matchingStage = this.ids.findStage(reference);
      if (!matchingStage) continue;
      const stage = this.listAncestry(matchingStage).find((ancestor) => this.locations.get(ancestor)?.block === block);
      const candidates = stage?.kind === 'fork' ? [...unjoinedBranches].filter(({ fork }) => fork === stage) : [stage];
      for (const branch of candidates) {
        if (branch && unjoinedBranches.has(branch)) branches.add(branch);
        else if (branch?.join?.implied)
          reportMismatch(reference.range, `"${reference.name}" has ended by now. Put this join right after its fork.`);
        else if (branch?.join)
          reportMismatch(
            reference.range,
            `"${branch.join.id}" already waits for "${reference.name}". Remove it from one.`,
          );
        else
          reportMismatch(
            reference.range,
            `"${reference.name}" is not a branch of a fork before this join. To wait for it, use "needs".`,
          );
      }
    }
    // Branches keep their declaration order, regardless of the order in `wait_for`.
    return [...unjoinedBranches].filter((branch) => branches.has(branch));
  }

  /**
   * Makes `stage` wait for `dependency`. If their blocks differ, orders their ancestors in the innermost common block.
   */
  private linkDependency(stage: Stage, dependency: Stage, range: SourceRange): void {
    const candidates = this.listAncestry(dependency);
    for (const dependent of this.listAncestry(stage)) {
      const target = candidates.find(
        (other) => this.locations.get(other)?.block === this.locations.get(dependent)?.block,
      );
      if (!target) continue;
      if (target !== dependent) {
        dependent.after.push(target);
        this.dependencyRanges.set(dependent, range);
      } else {
        const reason =
          stage === dependency
            ? 'A stage cannot wait for itself'
            : `"${dependency.id}" can never end before "${stage.id}" starts`;
        this.reader.report(range, 'cycle', `${reason}. Remove it from "needs".`);
      }
      return;
    }
  }

  /** Returns `stage` and its enclosing stages, innermost first. */
  private listAncestry(stage: Stage): Stage[] {
    const parent = this.locations.get(stage)?.parent;
    return parent ? [stage, ...this.listAncestry(parent)] : [stage];
  }
}

const IMPLIED_JOIN = { kind: 'join', strategy: 'all_success', early: false, implied: true } as const;
