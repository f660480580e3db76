import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { waitUntil } from '../../support/wait-until';
import { anthropic } from './anthropic';
import { chatCompletions } from './chat-completions';
import { google } from './google';
import { openai } from './openai';
import type { ModelResponse, ModelRequest, WireFormat } from './wire';

/** The body and headers of an HTTP 429 response. */
export interface RateLimitResponse {
  error: object;
  headers?: Record<string, string>;
}

/** `refuse` is the message of an HTTP 400 response. */
type ScriptedAction = ModelResponse | { refuse: string } | { limit: RateLimitResponse };

/** The model's action for one request, or a function that can inspect the request and delay the response. */
export type ModelTurn = ScriptedAction | ((request: ModelRequest) => ScriptedAction | Promise<ScriptedAction>);

export const HANG: ModelTurn = () => new Promise(() => undefined);

const WIRE_FORMATS: WireFormat<unknown>[] = [anthropic, openai, chatCompletions, google];

/** One conversation's turns, and the requests that came for them. */
export class ModelScript {
  readonly requests: ModelRequest[] = [];

  constructor(
    readonly cue: string,
    readonly turns: ModelTurn[],
  ) {}

  /** The tool results in the latest request. */
  get results(): string[] {
    return this.requests.at(-1)?.results ?? [];
  }

  waitForRequest(turn = 0): Promise<ModelRequest> {
    return waitUntil(`turn ${turn} of "${this.cue}"`, () => this.requests.find((request) => request.turn === turn));
  }
}

/** A mock model server on loopback that serves scripts in the Anthropic, OpenAI and Google formats. */
export class ScriptedModel {
  pendingRequestCount = 0;
  private readonly scripts: ModelScript[] = [];
  private readonly server = http.createServer((request, response) => {
    this.pendingRequestCount++;
    response.on('close', () => this.pendingRequestCount--);
    this.serve(request, response).catch((error: Error) =>
      sendBadRequest(response, `The scripted model broke: ${error.stack}`),
    );
  });
  private responseCount = 0;

  /** Starts the server and returns its base URL. */
  async start(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  /** Serves `turns` to each conversation whose prompt contains `cue`. A retried request gets the same turn. */
  addScript(cue: string, ...turns: ModelTurn[]): ModelScript {
    const script = new ModelScript(cue, turns);
    this.scripts.push(script);
    return script;
  }

  private async serve(incoming: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const wireFormat = WIRE_FORMATS.find(({ path }) => incoming.url?.split('?')[0].endsWith(path));
    if (!wireFormat) return void response.writeHead(404).end();
    const body = await json(incoming);
    const errorMessage = wireFormat.findRequestError?.(body);
    if (errorMessage) return sendBadRequest(response, errorMessage);
    const request = { ...wireFormat.read(body, incoming.url!), whole: JSON.stringify(body) };
    const action = await this.resolveTurn(request);
    if ('refuse' in action) return sendBadRequest(response, action.refuse);
    if ('limit' in action) return sendError(response, 429, action.limit.error, action.limit.headers);
    const events = wireFormat.stream(action, ++this.responseCount, request);
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(
      events.map((event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`).join(''),
    );
  }

  private async resolveTurn(request: ModelRequest): Promise<ScriptedAction> {
    // A CLI's auxiliary requests, such as generating a conversation title, have no tools.
    if (request.tools.length === 0) return { text: 'ok' };
    const script = this.scripts.find(({ cue }) => request.prompt.includes(cue));
    if (!script) return { refuse: 'No script has a cue in this prompt.' };
    script.requests.push(request);
    const turn = script.turns[request.turn];
    if (!turn) return { refuse: `"${script.cue}" has no turn ${request.turn}. Last result: ${request.results.at(-1)}` };
    return typeof turn === 'function' ? turn(request) : turn;
  }
}

function sendBadRequest(response: http.ServerResponse, message: string): void {
  sendError(response, 400, { type: 'invalid_request_error', message });
}

function sendError(response: http.ServerResponse, status: number, error: object, headers = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ type: 'error', error }));
}
