import { isStageSpan, type TraceSpan, type StageSpan, type Trace } from '../trace/trace';
import { getOwnValue } from '../plan/value';
import { type DurationEstimates, RESULT_KEY } from '../journal/entry';
import { findTarget, ORCHESTRATION_TARGET, type OptimizationTarget } from './lightning';
import { MetricsCalculator, hasFinalOutcome } from './metrics-calculator';
import { type Reward, computeReward } from './reward';

/**
 * One reinforcement learning step: a state, the action taken in it, and the result. It is one line of the `transitions`
 * export.
 */
export interface Transition {
  episode: string;
  target: string;
  state: object;
  action: object;
  reward: number | null;
  next_state: object;
  /** True for the last transition of an episode, which also has `metrics`. */
  done: boolean;
  metrics?: Reward['metrics'];
}

/** The unit that receives one reward: an agent stage, a variant choice, or the scheduling of a whole run. */
export interface Episode extends Reward {
  id: string;
  target: string;
  succeeded: boolean;
  input: object;
  /** Absent if the episode is the whole run. */
  stage?: StageSpan;
  spans: TraceSpan[];
  transitions: Transition[];
}

export interface EpisodeOptions {
  targets: OptimizationTarget[];
  /** Estimated durations, which are the baseline of the time metric. */
  expected?: DurationEstimates;
  /** The index of the first span to include. Earlier spans were already exported. */
  from?: number;
}

type EpisodeStep = Pick<Transition, 'state' | 'action' | 'next_state'>;

/** Lists an episode for each finished agent stage or variant choice, then one for the run if it succeeded or failed. */
export function listEpisodes(trace: Trace, { targets, expected = {}, from = 0 }: EpisodeOptions): Episode[] {
  const calculator = new MetricsCalculator(trace);
  const { id: run, title: workflow } = trace;
  const episodes = trace.spans.flatMap((span, index): Episode[] => {
    if (index < from || !isStageSpan(span) || !hasFinalOutcome(span)) return [];
    const { id, key, kind, agent, task, variant, context, inputs } = span.stage;
    const attempts = calculator.listChildren(span, 'attempt').filter(({ name }) => name !== 'rollback');
    if (variant === undefined && (attempts.length === 0 || (kind !== 'agent' && agent === undefined))) return [];
    // A fork or a join with attempts is an organizer's work, which belongs to the orchestration target.
    const name = kind === 'fork' || kind === 'join' ? ORCHESTRATION_TARGET : (task ?? id);
    const target = findTarget(targets, name, id);
    const input = { run, workflow, stage: key, agent, task, inputs };
    const steps =
      variant === undefined
        ? attempts.map((attempt, i) => createAttemptStep(calculator, span, attempt, attempts[i - 1]))
        : [{ state: { stage: key, context }, action: { variant }, next_state: getTerminalState(span) }];
    const reward = computeReward(calculator.measureStage(span), target?.metrics, getOwnValue(expected, id)?.ms);
    const episodeFields = {
      id: `${run}-${index}`,
      target: target?.name ?? name,
      succeeded: span.status === 'succeeded',
    };
    return [
      createEpisode({ ...episodeFields, ...reward, input, stage: span, spans: calculator.listSubtree(span) }, steps),
    ];
  });
  if (!hasFinalOutcome(trace)) return episodes;
  const stages = trace.spans.slice(from).filter(isStageSpan);
  const attemptedStages = stages.filter((span) => calculator.listChildren(span, 'attempt').length > 0);
  const reward = computeReward(
    calculator.measureRun(),
    findTarget(targets, ORCHESTRATION_TARGET)?.metrics,
    expected[RESULT_KEY]?.ms,
  );
  const episodeFields = {
    id: `${run}-run-${from}`,
    target: ORCHESTRATION_TARGET,
    succeeded: trace.status === 'succeeded',
  };
  const steps = createSchedulingSteps(
    trace,
    attemptedStages.map((span) => ({
      ...span,
      start: calculator.listChildren(span, 'attempt')[0]?.start ?? span.start,
    })),
  );
  return [...episodes, createEpisode({ ...episodeFields, ...reward, input: { run, workflow }, spans: stages }, steps)];
}

/** Converts `steps` to transitions. The last one carries the episode's reward, and the others 0. */
function createEpisode(episode: Omit<Episode, 'transitions'>, steps: EpisodeStep[]): Episode {
  const { id, target, reward, metrics } = episode;
  const transitions = steps.map(({ state, action, next_state }, i) => {
    const done = i === steps.length - 1;
    return {
      episode: id,
      target,
      state,
      action,
      reward: done ? reward : 0,
      next_state,
      done,
      ...(done && { metrics }),
    };
  });
  return { ...episode, transitions };
}

function getTerminalState({ status, detail, stage: { key, outputs, summary } }: StageSpan): object {
  return { stage: key, status, reason: detail, summary, outputs };
}

function createAttemptStep(
  calculator: MetricsCalculator,
  span: StageSpan,
  attempt: TraceSpan,
  previousAttempt?: TraceSpan,
): EpisodeStep {
  const { key, agent, task, inputs } = span.stage;
  const getStateAfter = (lastAttempt?: TraceSpan): object => ({
    stage: key,
    inputs,
    after: lastAttempt?.name,
    reason: lastAttempt?.detail,
  });
  const tools = calculator.listChildren(attempt, 'tool').map(({ name, detail, status }) => ({ name, detail, status }));
  const { runner, model, usage } = attempt;
  return {
    state: getStateAfter(previousAttempt),
    action: { agent, task, runner, model, tools, usage },
    next_state:
      attempt === calculator.listChildren(span, 'attempt').at(-1) ? getTerminalState(span) : getStateAfter(attempt),
  };
}

/** Returns one step for each stage that the scheduler started, with the stages running at that time as its state. */
function createSchedulingSteps({ title: workflow, status }: Trace, attemptedStages: StageSpan[]): EpisodeStep[] {
  const sortedStages = attemptedStages.toSorted((a, b) => a.start - b.start);
  let running: StageSpan[] = [];
  const states = sortedStages.map((span, startedCount) => {
    running = running.filter(({ end }) => end > span.start);
    const state = { workflow, finished: startedCount - running.length, running: running.map(({ stage }) => stage.key) };
    running.push(span);
    return state;
  });
  return sortedStages.map(({ stage }, i) => ({
    state: states[i] ?? {},
    action: { start: stage.key },
    next_state: states[i + 1] ?? { workflow, finished: sortedStages.length, running: [], status },
  }));
}
