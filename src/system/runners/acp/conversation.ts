import {
  client,
  type ClientContext,
  RequestError,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { AcpStreamParser } from '../../../core/agent/acp';
import { extractTrailingJson, formatReplyReminder } from '../../../core/agent/trailing-json';
import { isUsageLimit } from '../../../core/agent/usage-limit';
import { parseReply } from '../../../core/agent/reply';
import { authorizeToolCall } from '../common/authorize';
import { createTurnFailure, createQuotaPause } from '../common/runner';
import type { TurnContext, TurnResult } from '../common/session';
import type { AcpPreset } from './presets';
import { openAcpSession } from './session';
import { createAcpStream, type AgentStreams } from './stream';

const AUTH_REQUIRED = -32000;
const TOO_MANY_REQUESTS = 429;
const MAX_PROMPT_COUNT = 10;
const CONTINUE_AFTER_DENIAL_PROMPT =
  'That was not permitted. Go on without it if you can, and end with the JSON object either way.';
/** Some agents end their turn normally after an API error, and report it only in their text. */
const ERROR_IN_TEXT = /(^|\n)Error: .*|\{"(type":"error|error)".*/s;
/** Broader than `isUsageLimit`, because it is applied only to error messages. */
const RATE_LIMIT = /too many requests|rate[ _-]?limit[ _-]?(exceeded|reached|error)/i;

interface AcpSession {
  agent: ClientContext;
  sessionId: string;
}

/** One ACP session, over the streams of an agent that has just started. */
export class AcpConversation {
  isOpen = true;
  private readonly parser: AcpStreamParser;
  private readonly closeRequest = Promise.withResolvers<undefined>();
  /** Rejects when the connection is lost. */
  private readonly connection: Promise<unknown>;
  private readonly sessionPromise: Promise<AcpSession>;
  private session?: AcpSession;
  private denialCount = 0;

  constructor(
    private turn: TurnContext,
    preset: AcpPreset | undefined,
    private readonly streams: AgentStreams,
  ) {
    this.parser = new AcpStreamParser(turn.listener, preset ?? {});
    const stream = createAcpStream(streams, {
      onUpdate: (update) => this.parser.read(update),
      onNonProtocolLine: (line) => turn.log.writeLine(line),
    });
    const connected = Promise.withResolvers<ClientContext>();
    this.connection = client({ name: 'batuta' })
      .onRequest('session/request_permission', ({ params }) => this.answerPermissionRequest(params))
      .connectWith(stream, (agent) => {
        connected.resolve(agent);
        return this.closeRequest.promise;
      });
    this.sessionPromise = connected.promise.then(async (agent) => {
      const model = preset?.modelFlag ? undefined : turn.config.model;
      return (this.session = { agent, sessionId: await openAcpSession(agent, turn.workingDirectory, model) });
    });
  }

  /** Resolves to undefined if the agent closes its output before the turn ends. */
  async runTurn(turn: TurnContext, text: string): Promise<TurnResult | undefined> {
    this.turn = turn;
    try {
      return await Promise.race([this.promptUntilReply(turn, text), this.connection.then(() => undefined)]);
    } catch (error) {
      // No later turn can succeed after a failed handshake.
      if (!this.session) this.close();
      if (error instanceof RequestError) return classifyRequestError(turn, error);
      return this.streams.output.readable ? createTurnFailure(turn, (error as Error).message) : undefined;
    }
  }

  cancelPrompt(): void {
    const { session } = this;
    // The notification fails only if the connection is lost, which ends the turn too.
    session?.agent.notify('session/cancel', { sessionId: session.sessionId }).catch(() => undefined);
  }

  /** Reports the session's usage, and closes the agent's input. */
  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.closeRequest.resolve(undefined);
    this.parser.end();
    this.streams.input.end();
  }

  private async promptUntilReply(turn: TurnContext, message: string): Promise<TurnResult> {
    const { agent, sessionId } = await this.sessionPromise;
    let [text, isReminded] = [message, false];
    // The agent must receive the message even if the turn is already interrupted, since later turns do not repeat it.
    for (let promptCount = 1; promptCount === 1 || !turn.signal.aborted; promptCount++) {
      const previousDenialCount = this.denialCount;
      const responsePromise = agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
      if (turn.signal.aborted) this.cancelPrompt();
      const response = await responsePromise;
      const finalText = this.parser.endPrompt(response);
      const reply = parseReply(extractTrailingJson(finalText));
      if ('value' in reply && response.stopReason === 'end_turn') return reply;
      const error = ERROR_IN_TEXT.exec(finalText)?.[0].trim();
      if (error) return classifyErrorMessage(turn, error);
      if (this.denialCount > previousDenialCount && promptCount < MAX_PROMPT_COUNT) {
        // Some agents end their turn after a denial.
        text = CONTINUE_AFTER_DENIAL_PROMPT;
        continue;
      }
      if (response.stopReason !== 'end_turn')
        return createTurnFailure(turn, `The agent stopped early (${response.stopReason}).`);
      if (isUsageLimit(finalText.slice(0, 500))) return createQuotaPause(finalText);
      if ('value' in reply || isReminded) return reply;
      // A prompt has no schema that enforces the reply's format.
      [text, isReminded] = [formatReplyReminder(reply.error), true];
    }
    return { isInterrupted: true };
  }

  private async answerPermissionRequest({
    toolCall,
    options,
  }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const { turn } = this;
    const isGranted = await authorizeToolCall(turn, this.parser.parsePermissionRequest(toolCall));
    if (turn.signal.aborted) return { outcome: { outcome: 'cancelled' } };
    if (!isGranted) this.denialCount++;
    // Never "always", which the agent may write into the user's settings.
    const option = options.find(({ kind }) => kind === (isGranted ? 'allow_once' : 'reject_once'));
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }
}

function classifyRequestError(turn: TurnContext, { code, message, data }: RequestError): TurnResult {
  if (code === TOO_MANY_REQUESTS) return createQuotaPause(message);
  if (code !== AUTH_REQUIRED)
    return classifyErrorMessage(turn, data === undefined ? message : `${message} ${JSON.stringify(data)}`);
  const instruction = `Sign in to ${turn.config.preset ?? 'the agent'} in a terminal, then try again.`;
  return { pause: { kind: 'model', message: `${instruction} It says: ${message}` } };
}

function classifyErrorMessage(turn: TurnContext, error: string): TurnResult {
  return isUsageLimit(error) || RATE_LIMIT.test(error) ? createQuotaPause(error) : createTurnFailure(turn, error);
}
