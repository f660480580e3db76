import * as z from 'zod/mini';
import { toUsage, codexUsageSchema } from '../../agent/codex';
import { summarizeToolInput } from '../../agent/stream-parser';
import { MAIN_LANE } from '../trace';
import { type SessionReader, SessionTurn } from './turn';

const optionalString = z.catch(z.optional(z.string()), undefined);
const optionalUnknown = z.optional(z.unknown());
const recordSchema = z.object({
  timestamp: z.string(),
  type: z.enum([
    'session_meta',
    'turn_context',
    'response_item',
    'event_msg',
    'token_usage_record',
    'world_state',
    'compacted',
  ]),
  payload: z.object({
    type: optionalString,
    model: optionalString,
    message: optionalString,
    last_agent_message: optionalString,
    call_id: optionalString,
    name: optionalString,
    arguments: optionalString,
    input: optionalUnknown,
    action: optionalUnknown,
    output: optionalString,
    exit_code: optionalUnknown,
    item: optionalUnknown,
    info: optionalUnknown,
  }),
});
const itemSchema = z.object({
  id: z.string(),
  type: z.string(),
  status: optionalString,
  content: z.catch(z.array(z.object({ text: optionalString })), []),
});
const tokenCountSchema = z.object({
  total_token_usage: codexUsageSchema,
  last_token_usage: z.optional(codexUsageSchema),
});

type Payload = z.infer<typeof recordSchema>['payload'];

const FAILED_COMMAND_PATTERN = /^(Process exited with code|Exit code:) -?[1-9]|"exit_code":-?[1-9]/m;

/** Parses a rollout transcript that Codex stores under `sessions/`. */
export class CodexSessionReader implements SessionReader {
  readonly runner = 'codex';
  private readonly turns: SessionTurn[] = [];
  private model?: string;
  /** True between a task's start and end events. Older versions write neither, so each prompt begins a turn. */
  private isInTask = false;
  private lastTotalUsageJson = '';

  read(record: Record<string, unknown>): boolean {
    const { data } = recordSchema.safeParse(record);
    const timestamp = Date.parse(data?.timestamp ?? '');
    if (!data || Number.isNaN(timestamp)) return false;
    if (data.type === 'turn_context') this.model = data.payload.model ?? this.model;
    else if (data.type === 'event_msg') this.readEvent(data.payload, timestamp);
    else if (data.type === 'response_item') this.readResponse(data.payload, timestamp);
    return true;
  }

  finish(): { turns: SessionTurn[]; notices: string[] } {
    const lastTurn = this.turns.at(-1);
    if (lastTurn && this.isInTask) lastTurn.status ??= 'interrupted';
    return { turns: this.turns, notices: [] };
  }

  private readEvent(event: Payload, timestamp: number): void {
    switch (event.type) {
      case 'task_started':
        if (this.isInTask) this.advanceCurrentTurn(0).status ??= 'interrupted';
        this.isInTask = true;
        return void this.beginTurn(timestamp);
      case 'user_message':
        return this.recordPrompt(event.message, timestamp);
      case 'agent_message':
        return void (this.advanceCurrentTurn(timestamp).summary = event.message);
      case 'item_completed':
        return this.readItem(itemSchema.safeParse(event.item).data, timestamp);
      case 'exec_command_end':
        return this.advanceCurrentTurn(timestamp).endCall(event.call_id ?? '', event.exit_code !== 0);
      case 'token_count':
        return this.recordTokenCount(tokenCountSchema.safeParse(event.info).data);
      case 'error':
        return void Object.assign(this.advanceCurrentTurn(timestamp), { status: 'failed', reason: event.message });
      case 'turn_aborted':
      case 'task_complete': {
        const turn = this.advanceCurrentTurn(timestamp);
        turn.status ??= event.type === 'turn_aborted' ? 'cancelled' : 'succeeded';
        turn.summary = event.last_agent_message ?? turn.summary;
        this.isInTask = false;
        return;
      }
      default:
    }
  }

  private readItem(completedItem: z.infer<typeof itemSchema> | undefined, timestamp: number): void {
    if (!completedItem) return;
    const text = completedItem.content.map((part) => part.text ?? '').join('\n');
    if (completedItem.type === 'UserMessage') this.recordPrompt(text, timestamp);
    else if (completedItem.type === 'AgentMessage') this.advanceCurrentTurn(timestamp).summary = text;
    else if (completedItem.status && completedItem.status !== 'completed')
      this.advanceCurrentTurn(timestamp).endCall(completedItem.id, true);
  }

  /**
   * Records tool calls and their outputs. Messages are skipped, because the events repeat them without the context that
   * Codex injects as user input.
   */
  private readResponse({ type = '', call_id: id, name, output = '', ...payload }: Payload, timestamp: number): void {
    if (type.endsWith('_output')) {
      // Match the header only, since the rest is the command's own output.
      this.advanceCurrentTurn(timestamp).endCall(
        id ?? '',
        FAILED_COMMAND_PATTERN.test(output.split('\nOutput:', 1)[0] ?? ''),
      );
    } else if (type.endsWith('_call')) {
      const turn = this.advanceCurrentTurn(timestamp);
      const callId = id ?? `call-${turn.calls.size}`;
      const detail = summarizeToolInput(parseArguments(payload.arguments) ?? payload.input ?? payload.action);
      turn.startCall(callId, name ?? type.replace(/_call$/, ''), detail);
      // A server-side call such as a web search has no id, and is recorded only after it has finished.
      if (id === undefined) turn.endCall(callId, false);
    }
  }

  /** Codex repeats a token count whenever the rate limits change, so only a changed total indicates a new request. */
  private recordTokenCount(counts: z.infer<typeof tokenCountSchema> | undefined): void {
    const total = JSON.stringify(counts?.total_token_usage);
    if (!counts || total === this.lastTotalUsageJson) return;
    this.lastTotalUsageJson = total;
    this.turns.at(-1)?.recordUsage(toUsage(counts.last_token_usage ?? counts.total_token_usage));
  }

  private recordPrompt(text: string | undefined, timestamp: number): void {
    (this.isInTask ? this.advanceCurrentTurn(timestamp) : this.beginTurn(timestamp)).prompt ??= text;
  }

  private beginTurn(timestamp: number): SessionTurn {
    const turn = new SessionTurn(MAIN_LANE, Math.max(timestamp, this.turns.at(-1)?.end ?? timestamp));
    this.turns.push(turn);
    return turn;
  }

  /**
   * Returns the last turn, or begins one, and extends it to `timestamp`. A `timestamp` of 0 leaves its end unchanged.
   */
  private advanceCurrentTurn(timestamp: number): SessionTurn {
    const turn = this.turns.at(-1) ?? this.beginTurn(timestamp);
    turn.advanceEnd(timestamp);
    turn.model = this.model;
    return turn;
  }
}

function parseArguments(json: string | undefined): unknown {
  try {
    return json === undefined ? undefined : JSON.parse(json);
  } catch {
    return json;
  }
}
