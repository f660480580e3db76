import { EventEmitter } from 'node:events';
import type { AgentReply } from '../../../core/agent/reply';
import type { AgentStreamListener } from '../../../core/agent/stream-parser';
import type { InputRequest } from '../../../core/journal/input-request';
import type { AgentActivity } from '../../../core/journal/entry';
import type { AgentAction, ShellCommand, StageOutput } from '../../../core/plan/plan';
import type { Result } from '../../../core/plan/value';
import type { RunnerConfig, RunnerType } from '../../../core/project/config';
import type { ProcessResult } from '../../process/process-result';
import type { LaunchOptions } from '../../process/supervisor';

/** The adapter for one kind of agent. */
export interface Runner {
  /** Starts no process: the first message does. */
  startSession(options: SessionOptions): AgentSession;
}

export type RunnerRegistry = Readonly<Record<RunnerType, Runner>>;

export interface SessionOptions {
  config: RunnerConfig;
  access: AgentAction['access'];
  outputs: StageOutput[];
  /** The commands that the agent may run without a permission request. */
  allowedCommands: string[];
  remainingBudgetUsd?: number;
  workingDirectory: string;
  /** The project's directory in the user's checkout. */
  projectRoot: string;
  /** A directory for the runner's own files. The caller deletes it after the session. */
  tempDirectory: string;
  /** Aborts the whole session. `runProcess` must terminate its processes on this signal. */
  signal: AbortSignal;
  log: SessionLog;
  /** Resolves to true if the user grants the request. `signal` withdraws it. */
  requestPermission: (detail: string, signal: AbortSignal) => Promise<boolean>;
  /** Runs a process in `workingDirectory`, with its output in `log`. */
  runProcess: (command: ShellCommand, options?: LaunchOptions) => Promise<ProcessResult>;
}

interface SessionLog {
  writeLine(text: string): void;
  /** Starts a section, and resets `tail`. */
  writeHeading(text: string): void;
  readonly tail: string;
  readonly lastLine: string;
}

interface SessionEvents {
  /** A tool call, a denial or a usage report. */
  activity: [activity: AgentActivity];
  /** Text that the agent wrote. */
  text: [text: string];
  /** The agent produced output of any kind. */
  heartbeat: [];
}

/** A conversation with one agent. At most one turn runs at a time. */
export interface AgentSession {
  readonly events: EventEmitter<SessionEvents>;
  /** Set if the agent replies in this file. The first message must include its path. */
  readonly replyFile?: string;
  /** Runs one turn, and resolves at its end. Rejects if a turn is running or the session is closed. */
  sendMessage(message: string): Promise<TurnResult>;
  /** Stops the running turn, if any, and resolves once it has ended. The session stays open. */
  interruptTurn(): Promise<void>;
  /** Interrupts the running turn, and resolves once the agent's processes have exited and all events are emitted. */
  close(): Promise<void>;
}

/** `pause` means that the turn needs the user, as after a usage limit. It is neither a reply nor a failure. */
export type TurnResult = Result<AgentReply> | { pause: InputRequest } | { isInterrupted: true };

/** What a runner's implementation gets for one turn. */
export interface TurnContext extends Omit<SessionOptions, 'requestPermission'> {
  /** The message that starts this turn. */
  message: string;
  /** `message`, preceded by the earlier turns, for an agent that has no memory of them. */
  prompt: string;
  /** Aborted when the turn is interrupted or over. It also terminates the processes that `runProcess` starts. */
  signal: AbortSignal;
  listener: AgentStreamListener;
  emitHeartbeat: () => void;
  requestPermission: (detail: string) => Promise<boolean>;
  /** Like `runProcess`, for a process that outlives the turn. `SessionDriver.close` must terminate it. */
  runSessionProcess: SessionOptions['runProcess'];
}

/** The part of a session that differs between runners. */
export interface SessionDriver {
  replyFile?: string;
  /** Must resolve soon after `turn.signal` aborts. */
  runTurn(turn: TurnContext): Promise<TurnResult>;
  close?(): Promise<void>;
}

export function createRunner(createDriver: (options: SessionOptions) => SessionDriver): Runner {
  return { startSession: (options) => new DriverSession(options, createDriver(options)) };
}

class DriverSession implements AgentSession {
  readonly events = new EventEmitter<SessionEvents>();
  readonly replyFile?: string;
  /** The earlier messages and replies, as sections of a prompt. */
  private history = '';
  private activeTurn?: { controller: AbortController; result: Promise<TurnResult> };
  private closePromise?: Promise<void>;

  constructor(
    private readonly options: SessionOptions,
    private readonly driver: SessionDriver,
  ) {
    this.replyFile = driver.replyFile;
  }

  async sendMessage(message: string): Promise<TurnResult> {
    if (this.closePromise) throw new Error('Cannot send a message: the session is closed.');
    if (this.activeTurn) throw new Error('Cannot send a message: a turn is running.');
    const controller = new AbortController();
    const result = this.runTurn(message, controller.signal).finally(() => {
      this.activeTurn = undefined;
      controller.abort();
    });
    this.activeTurn = { controller, result };
    return result;
  }

  async interruptTurn(): Promise<void> {
    const { activeTurn } = this;
    activeTurn?.controller.abort();
    // The caller of `sendMessage` receives the error.
    await activeTurn?.result.catch(() => undefined);
  }

  close(): Promise<void> {
    return (this.closePromise ??= this.interruptTurn().then(() => this.driver.close?.()));
  }

  private async runTurn(message: string, turnSignal: AbortSignal): Promise<TurnResult> {
    const turn = this.createTurnContext(message, turnSignal);
    const result = await this.driver.runTurn(turn);
    const reply = 'value' in result ? JSON.stringify(result.value) : 'That turn ended without a reply.';
    this.history = `${turn.prompt}\n\n# Your reply\n\n${reply}\n\n# Next message\n\n`;
    return turnSignal.aborted && !('value' in result) ? { isInterrupted: true } : result;
  }

  private createTurnContext(message: string, turnSignal: AbortSignal): TurnContext {
    const { options, events } = this;
    const signal = AbortSignal.any([options.signal, turnSignal]);
    const emitHeartbeat = (): void => void events.emit('heartbeat');
    const runSessionProcess: SessionOptions['runProcess'] = (command, launchOptions) =>
      options.runProcess(command, { ...launchOptions, onOutput: emitHeartbeat });
    return {
      ...options,
      message,
      prompt: this.history + message,
      signal,
      listener: {
        onActivity: (activity) => events.emit('activity', activity),
        logText: (text) => events.emit('text', text),
      },
      emitHeartbeat,
      requestPermission: (detail) => options.requestPermission(detail, signal),
      runProcess: (command, launchOptions) =>
        runSessionProcess(command, {
          ...launchOptions,
          signal: launchOptions?.signal ? AbortSignal.any([signal, launchOptions.signal]) : signal,
        }),
      runSessionProcess,
    };
  }
}
