import type { Readable } from 'node:stream';
import { formatProcessFailure, type ProcessResult } from '../../process/process-result';
import { createEarlyExitFailure, getRunnerCommand } from '../common/runner';
import type { TurnContext, TurnResult } from '../common/session';
import { AcpConversation } from './conversation';
import { ACP_PRESETS } from './presets';

/** How long an agent that has closed its output has to exit, so that its exit code can be reported. */
const EXIT_TIMEOUT_MS = 500;
/** How long an agent has to end its turn after `session/cancel`, before it is terminated. */
const CANCEL_TIMEOUT_MS = 2000;
const NO_PROTOCOL_MESSAGE =
  'The agent never responded with the Agent Client Protocol. Check its "command": most agents need a flag, such as --acp.';

/** The process of an ACP agent, which the constructor starts. */
export class AcpAgentProcess {
  private readonly controller = new AbortController();
  private readonly exited: Promise<ProcessResult>;
  /** Undefined if the process could not be started. */
  private conversation?: AcpConversation;
  private hasExited = false;
  private hasSentMessage = false;

  constructor(private readonly firstTurn: TurnContext) {
    const { config } = firstTurn;
    const preset = config.preset && ACP_PRESETS[config.preset];
    const modelArgs = config.model && preset?.modelFlag ? [`${preset.modelFlag}=${config.model}`] : [];
    const program = getRunnerCommand(config);
    const command = program ? [...program, ...(preset?.args ?? []), ...modelArgs] : (config.command ?? '');
    let output: Readable;
    this.exited = firstTurn
      .runSessionProcess(command, {
        env: preset?.env,
        signal: this.controller.signal,
        listen: (stdout) => (output = stdout),
        stdin: (input) => {
          const onMessage = (): void => void (this.hasSentMessage = true);
          this.conversation = new AcpConversation(firstTurn, preset, { input, output, onMessage });
        },
      })
      .finally(() => (this.hasExited = true));
  }

  get isConnected(): boolean {
    return this.conversation?.isOpen === true && !this.hasExited && !this.controller.signal.aborted;
  }

  async runTurn(turn: TurnContext, text: string): Promise<TurnResult> {
    let terminationTimer: NodeJS.Timeout | undefined;
    const terminateAfter = (timeoutMs: number): void => {
      clearTimeout(terminationTimer);
      terminationTimer = setTimeout(() => this.controller.abort(), timeoutMs);
    };
    const onAbort = (): void => {
      this.conversation?.cancelPrompt();
      terminateAfter(CANCEL_TIMEOUT_MS);
    };
    if (turn.signal.aborted) onAbort();
    turn.signal.addEventListener('abort', onAbort);
    try {
      const turnResult = await this.conversation?.runTurn(turn, text);
      if (turnResult) return turnResult;
      this.conversation?.close();
      terminateAfter(EXIT_TIMEOUT_MS);
      const processResult = await this.exited;
      return createEarlyExitFailure(turn, processResult.isAborted ? undefined : formatProcessFailure(processResult));
    } finally {
      turn.signal.removeEventListener('abort', onAbort);
      clearTimeout(terminationTimer);
    }
  }

  async close(): Promise<void> {
    const { conversation, firstTurn } = this;
    conversation?.close();
    // Some agents do not exit when their input closes.
    this.controller.abort();
    await this.exited;
    // In the log, because a timeout has its own failure reason.
    if (conversation && !this.hasSentMessage && !firstTurn.config.preset) firstTurn.log.writeLine(NO_PROTOCOL_MESSAGE);
  }
}
