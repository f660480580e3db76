import { END_TARGET } from '../../plan/plan';
import { ControlFlowTranslator, isRedundantJump, getNextStepId } from './control-flow';
import { type BranchFallthrough, findFallthroughs } from './fallthrough';
import { formatAsQuestion } from './conditions';
import { type StepControl, type ControlReader } from './control';
import type { TranslatedNode, TranslationContext } from './translated-node';
import {
  translateGates,
  createUnsupportedKeyStops,
  PRE_STEP_KEY_PATTERN,
  translateCheckpoint,
  POST_STEP_KEY_PATTERN,
} from './gates';
import { computeDependencies, createDependencyStops } from './dependencies';
import type { JumpAnalysis } from './jump-analysis';
import { toStepId, isNoteStep, isParallel, getNodeEntries, toScalarText, AiosStep, type SourceNode } from './steps';
import type { StepOutput, OutputScope, ValueResolver } from './values';
import { resolveStepAgents, type TranslatedWork, WorkTranslator } from './work';

const HUMAN_AGENT_PATTERN = /^@?(human|user|humano|usu[aá]rio)$/i;

/** The stage that a step translates to, and the step's outputs. */
interface TranslatedStep {
  stage: TranslatedNode;
  stepOutputs: StepOutput[];
}

/** Translates AIOS steps to stages in Batuta's dialect. */
export class StageTranslator {
  private readonly workTranslator: WorkTranslator;
  private readonly fallthroughs: Map<AiosStep, BranchFallthrough>;
  /** The agent stages of each step, to which `addLoopInputs` adds inputs. */
  private readonly agentStages = new Map<AiosStep, TranslatedNode[]>();
  /** The steps with children that run in parallel. */
  private readonly parallelLists = new Set<AiosStep>();

  constructor(
    private readonly context: TranslationContext,
    private readonly values: ValueResolver,
    private readonly reader: ControlReader,
    private readonly controls: Map<AiosStep, StepControl>,
    private readonly order: JumpAnalysis,
  ) {
    this.workTranslator = new WorkTranslator(context, values);
    this.fallthroughs = findFallthroughs(context.root, controls);
  }

  /**
   * Translates the children of `parentStep`, and wraps each range that a backward jump spans in a loop. `scope` holds
   * the outputs of earlier steps, and `parallelOutputs` those of the steps that may run concurrently.
   */
  translateList(
    parentStep: AiosStep,
    scope: OutputScope,
    parallelOutputs: OutputScope = [],
  ): { stages: TranslatedNode[]; stepOutputs: StepOutput[] } {
    const { children } = parentStep;
    const dependencies = this.order.isSequential(parentStep)
      ? new Map<AiosStep, number[]>()
      : computeDependencies(parentStep, this.reader);
    if (dependencies.size > 0) this.parallelLists.add(parentStep);
    const translatedSteps: TranslatedStep[] = [];
    const ancestors: Set<number>[] = [];
    for (const [i, step] of children.entries()) {
      const directDependencies = dependencies.get(step) ?? (i > 0 ? [i - 1] : []);
      const stepAncestors = new Set(directDependencies.flatMap((j) => [j, ...(ancestors[j] ?? [])]));
      ancestors.push(stepAncestors);
      const [upstreamOutputs, concurrentOutputs] = [true, false].map((isAncestor) =>
        translatedSteps.flatMap(({ stepOutputs }, j) => (stepAncestors.has(j) === isAncestor ? stepOutputs : [])),
      );
      translatedSteps.push(
        this.translateStep(
          step,
          [...scope, ...(upstreamOutputs ?? [])],
          [...parallelOutputs, ...(concurrentOutputs ?? [])],
        ),
      );
    }
    const stages = translatedSteps.map(({ stage }) => stage);
    const ids = stages.map(({ id }) => id);
    for (const { first, last } of this.order.findLoops(parentStep).reverse()) {
      const body = stages.slice(first, last + 1);
      this.addLoopInputs(
        children.slice(first, last + 1),
        translatedSteps.slice(first, last + 1).flatMap(({ stepOutputs }) => stepOutputs),
      );
      const loop = {
        id: this.context.reserveId(`${String(body[0]?.id)}-loop`),
        type: 'loop',
        counter: this.values.counter,
        stages: body,
      };
      stages.splice(first, body.length, this.context.createNode(children[first]?.node ?? parentStep.node, loop));
    }
    // Steps run in parallel only if every loop is a single step, so `stages` still has one entry per step.
    for (const [step, indices] of dependencies)
      Object.assign(stages[children.indexOf(step)] ?? {}, { needs: indices.map((i) => ids[i]) });
    return { stages, stepOutputs: translatedSteps.flatMap(({ stepOutputs }) => stepOutputs) };
  }

  /** Adds `stepOutputs` as optional inputs of each jump target in `steps`, so that the next iteration can read them. */
  private addLoopInputs(steps: AiosStep[], stepOutputs: StepOutput[]): void {
    const effects = [...this.controls.values()].flatMap(({ rules, failure }) =>
      [...rules, failure ?? []].flat().map(({ effect }) => effect),
    );
    for (const step of steps
      .flatMap((candidate) => [...candidate.walkSteps()])
      .filter((candidate) => effects.some((effect) => effect.kind === 'jump' && effect.to === candidate))) {
      for (const stage of this.agentStages.get(step) ?? []) {
        const names = new Set([
          ...((stage.inputs ?? []) as TranslatedNode[]).flatMap(Object.keys),
          ...stepOutputs.map(({ name }) => name),
        ]);
        if (names.size > 0) stage.inputs = [...names].map((name) => ({ [name]: { optional: true } }));
      }
    }
  }

  /**
   * Translates `step` to one stage. That stage is a group if the step needs additional stages: stop stages (approvals
   * for unsupported constructs), a checkpoint, or stages that hold its jumps.
   */
  private translateStep(step: AiosStep, scope: OutputScope, parallelOutputs: OutputScope): TranslatedStep {
    const { context } = this;
    const control = this.controls.get(step) ?? { rules: [] };
    const routes = step.consumeKey('routes');
    const gates = routes || isNoteStep(step) ? {} : translateGates(step, scope, this.values);
    const stopStages = [
      ...createDependencyStops(context, step, this.reader),
      ...createUnsupportedKeyStops(context, step, PRE_STEP_KEY_PATTERN),
    ];
    const { stage, stepOutputs, works } = this.translateBody(step, routes, scope, parallelOutputs, stopStages);
    let endStage: TranslatedNode | undefined;
    // A jump cannot leave a parallel branch, so inside one the target is a stage at the end of the step.
    const getNextTarget = (): string =>
      step.ancestry.slice(0, -1).some((ancestor) => this.parallelLists.has(ancestor))
        ? String(
            (endStage ??= context.createNode(step.node, {
              id: context.reserveId(`${step.id}-done`),
              set: {},
            })).id,
          )
        : getNextStepId(step);
    const getExitTarget = (): string =>
      this.findLoopExit(step) === getNextStepId(step) ? getNextTarget() : this.findLoopExit(step);
    const controlFlow = new ControlFlowTranslator(context, this.values, step, [...scope, ...stepOutputs], {
      onward: getNextTarget,
      exit: getExitTarget,
    });
    const checkpoint = translateCheckpoint(context, step);
    // Checkpoints and approvals for unsupported keys run before any jump.
    const trailingStages = [...checkpoint, ...createUnsupportedKeyStops(context, step, POST_STEP_KEY_PATTERN)];
    /** A stage without work (`set: {}`) that holds the step's jumps, so that they follow `trailingStages`. */
    const decisionStage =
      trailingStages.length > 0 && control.rules.length > 0
        ? context.createNode(step.node, { id: context.reserveId(`${step.id}-next`), set: {} })
        : undefined;
    const { rules } = control;
    // A rejected checkpoint fails the checkpoint stage, not the step's stage.
    const [failureSource = stage] = control.failure?.isFromCheckpoint ? checkpoint : [];
    if (failureSource !== stage) controlFlow.addControl(failureSource, { failure: control.failure, rules: [] });
    const failure = failureSource === stage ? control.failure : undefined;
    if (decisionStage) controlFlow.addControl(stage, { failure, rules: [] });
    const failureStages = controlFlow.stages.splice(0);
    controlFlow.addControl(
      decisionStage ?? stage,
      decisionStage ? { rules } : { rules, failure },
      works.length === 1 ? works[0] : undefined,
    );
    for (const work of works) work.stage.instructions = this.workTranslator.buildInstructions(step, controlFlow.hints);
    this.agentStages.set(
      step,
      works.map((work) => work.stage),
    );
    const { skip } = control;
    /** Stages that run even if the step is skipped. */
    const unconditionalStages: TranslatedNode[] = [];
    if (skip?.effect.kind === 'jump' && !isRedundantJump(skip, step))
      Object.assign(gates, { on_skip: skip.effect.to === END_TARGET ? END_TARGET : skip.effect.to.id });
    else if (skip && skip.effect.kind !== 'jump' && skip.effect.kind !== 'next')
      unconditionalStages.push(context.createStopStage(step, skip.node, 'Batuta cannot carry out this "on_skip".'));

    const stages = [
      ...stopStages,
      stage,
      ...failureStages,
      ...trailingStages,
      ...(decisionStage?.goto ? [decisionStage] : []),
      ...controlFlow.stages,
      ...this.createFallthroughPrompt(step),
      ...(endStage ? [endStage] : []),
    ];
    if (stages.length + unconditionalStages.length === 1) return { stage: Object.assign(stage, gates), stepOutputs };
    // The group takes the step's id, so that a jump to the step also runs its condition and stop stages.
    stage.id = context.reserveId(`${step.id}-step`);
    const group =
      unconditionalStages.length > 0
        ? { stages: [...unconditionalStages, { ...gates, stages }] }
        : { ...gates, stages };
    return { stage: context.createNode(step.node, { id: step.id, ...group }), stepOutputs };
  }

  /**
   * Returns a stage that asks whether to fall through from `step` into another branch. A jump to that branch bypasses
   * it.
   */
  private createFallthroughPrompt(step: AiosStep): TranslatedNode[] {
    const { target, decisionStep } = this.fallthroughs.get(step) ?? {};
    if (!target || !decisionStep) return [];
    const ask = `${target.id} is one of the ways on from ${decisionStep.id}, and the run took another. Run it as well?`;
    const id = this.context.reserveId(`${target.id}-too`);
    return [this.context.createNode(target.node, { id, ask, set: {}, on_skip: getNextStepId(target) })];
  }

  /**
   * Translates the work of `step`. The first form that applies wins: routes, an end marker, a script (left to the
   * user), a human's step, a note, a workflow call, and else one stage for each agent followed by the child steps.
   * Appends to `stopStages` the approvals that must precede the work.
   */
  private translateBody(
    step: AiosStep,
    routes: SourceNode | undefined,
    scope: OutputScope,
    parallelOutputs: OutputScope,
    stopStages: TranslatedNode[],
  ): TranslatedStep & { works: TranslatedWork[] } {
    const { context } = this;
    const { id, node } = step;
    const createSimpleStage = (fields: TranslatedNode): ReturnType<StageTranslator['translateBody']> => ({
      stage: context.createNode(node, { id, name: step.getText('name', 'phase_name'), ...fields }),
      stepOutputs: [],
      works: [],
    });
    const agents = resolveStepAgents(step, context.project);
    const [firstAgentName] = agents.map(({ value }) => toScalarText(value) ?? '');
    const description = step.getText('description', 'notes', 'action');
    if (routes) {
      const { stages, stepOutputs } = this.translateList(step, scope, parallelOutputs);
      const routeStages = this.translateRoutes(step, routes, [...scope, ...stepOutputs]);
      return {
        ...createSimpleStage({ stages: [...(stages.length > 0 ? [{ stages }] : []), ...routeStages] }),
        stepOutputs,
      };
    }
    if (step.isEnd && step.parent?.children.at(-1) !== step)
      return createSimpleStage({ description, goto: END_TARGET });
    const hasTask = step.peekKey('task', 'task_file') !== undefined;
    const script = step.peekKey('script', 'run', 'command');
    if (
      script &&
      !hasTask &&
      step.children.length === 0 &&
      (firstAgentName === undefined || firstAgentName === 'system')
    )
      return {
        stage: Object.assign(
          context.createStopStage(
            step,
            script,
            `"${String(script.path.at(-1))}" is not run by Batuta, so "${id}" is yours to do.`,
          ),
          { id },
        ),
        stepOutputs: [],
        works: [],
      };
    if (step.children.length === 0 && HUMAN_AGENT_PATTERN.test(firstAgentName ?? ''))
      return createSimpleStage({ type: 'approval', message: description ?? `Is "${id}" done?` });
    if (
      step.children.length === 0 &&
      !hasTask &&
      (isNoteStep(step) || (firstAgentName === 'system' && step.peekKey('condition_check', 'next', 'on_success')))
    )
      return createSimpleStage({ description, set: {} });
    const calledWorkflow = step.getText('workflow', 'sub_workflow');
    if (calledWorkflow && !hasTask && context.project.findWorkflows(calledWorkflow, context.original.file).length === 1)
      return createSimpleStage({
        workflow: toScalarText(step.consumeKey('workflow', 'sub_workflow')?.value),
        inputs: this.forwardInputs(calledWorkflow),
      });

    const stageAgents = step.children.length > 0 && !hasTask ? [] : agents.length > 0 ? agents : [undefined];
    const isSingleStage = stageAgents.length === 1 && step.children.length === 0;
    const isFork = isParallel(step) && stageAgents.length > 1;
    const works: TranslatedWork[] = [];
    for (const agent of stageAgents) {
      const earlierOutputs = works.flatMap(({ stepOutputs }) => stepOutputs);
      const stageId = isSingleStage ? id : context.reserveId(`${id}-${toStepId(toScalarText(agent?.value) ?? 'task')}`);
      works.push(
        this.workTranslator.translateWork(
          step,
          stageId,
          agent?.value === 'system' ? undefined : agent,
          isFork ? scope : [...scope, ...earlierOutputs],
          isFork ? [...parallelOutputs, ...earlierOutputs] : parallelOutputs,
        ),
      );
    }
    stopStages.push(...works.flatMap((work) => work.stopStages));
    const stepOutputs = works.flatMap((work) => work.stepOutputs);
    const [firstWork] = works;
    if (firstWork && isSingleStage) return { stage: firstWork.stage, stepOutputs, works };
    const timeout = works.length === 0 ? this.workTranslator.readTimeout(step, stopStages) : undefined;
    const children = this.translateList(step, [...scope, ...stepOutputs], parallelOutputs);
    const agentStages = works.map(({ stage }) => stage);
    const stages = isFork ? [{ type: 'fork', parallel_tasks: agentStages }] : agentStages;
    const group =
      agentStages.length > 0 && children.stages.length > 0 ? [{ stages: children.stages }] : children.stages;
    return {
      ...createSimpleStage({ timeout, stages: [...stages, ...group] }),
      stepOutputs: [...stepOutputs, ...children.stepOutputs],
      works,
    };
  }

  /** Declares the required inputs of `calledWorkflow` as inputs of this workflow, and returns their names. */
  private forwardInputs(calledWorkflow: string): string[] {
    return this.context
      .getRequiredInputs(calledWorkflow)
      .flatMap((name) => this.values.resolve([], name, { mayBeNew: true }) ?? []);
  }

  /** Translates `routes` to a sequence of stages, each of which asks the user whether to take its route. */
  private translateRoutes(step: AiosStep, routes: SourceNode, scope: OutputScope): TranslatedNode[] {
    const { context } = this;
    const endStage = context.createNode(routes, { id: context.reserveId(`${step.id}-done`), set: {} });
    const routeStages = [...getNodeEntries(routes)].map(([name, node]) => {
      const route = Object.assign(new AiosStep(node, step, name), { id: context.reserveId(toStepId(name)) });
      const ask = `${step.id}: is it ${formatAsQuestion(name)}`;
      if (route.peekKey('continue')) return context.createNode(node, { id: route.id, ask, goto: endStage.id });
      if (!route.peekKey('agent', 'task', 'uses', 'action'))
        return Object.assign(context.createStopStage(step, node, `Batuta cannot carry out the route "${name}".`), {
          ask,
          goto: endStage.id,
        });
      const endPrompt = {
        id: context.reserveId(`${route.id}-next`),
        ask: `End the workflow after ${route.id}?`,
        goto: END_TARGET,
      };
      return context.createNode(node, {
        id: context.reserveId(`${route.id}-route`),
        ask,
        goto: endStage.id,
        stages: [this.translateStep(route, scope, []).stage, endPrompt],
      });
    });
    return [...routeStages, endStage];
  }

  /** Returns the id of the step after the loop that contains `step`, or of the next step if there is no loop. */
  private findLoopExit(step: AiosStep): string {
    for (const candidate of step.ancestry.reverse()) {
      const i = candidate.parent?.children.indexOf(candidate) ?? -1;
      const loop =
        candidate.parent && this.order.findLoops(candidate.parent).find(({ first, last }) => first <= i && i <= last);
      if (loop) return getNextStepId(candidate.parent.children[loop.last] ?? candidate);
    }
    return getNextStepId(step);
  }
}
