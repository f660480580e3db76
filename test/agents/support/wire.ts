/** An agent's model request, normalized across APIs. */
export interface ModelRequest {
  model: string;
  /** The text of the user messages, including those that the CLI injects. */
  prompt: string;
  tools: string[];
  /** The result of each earlier tool call, oldest first. */
  results: string[];
  /** How many times the model has answered in this conversation. */
  turn: number;
  /** The JSON schema that the reply has to meet. */
  schema?: object;
  /** The entire request body, as JSON. */
  whole: string;
}

/** A tool's input is text when the tool takes free-form input. */
export type ModelResponse = { text: string } | { tool: string; input: object | string };

/** The token usage of every response. The counts are distinct, so that a test detects a wrong sum. */
export const TOKEN_COUNTS = { fresh: 100, cacheWrite: 30, cacheRead: 1000, output: 7 };

/** The request and response format of one model API. */
export interface WireFormat<Body> {
  /** The suffix of the request path. */
  path: string;
  read(body: Body, url: string): Omit<ModelRequest, 'whole'>;
  /** Returns the error with which the real API would reject `body`, if any. */
  findRequestError?(body: Body): string | undefined;
  /** The server-sent events of an answer. */
  stream(response: ModelResponse, id: number, request: ModelRequest): { type?: string; [field: string]: unknown }[];
}

/** The APIs give content as a string or as parts, some of which have text. */
export type Content<Part = object> = string | (Part & { text?: string })[];

export function extractText(content: Content = ''): string {
  return typeof content === 'string' ? content : content.flatMap(({ text }) => text ?? []).join('\n');
}
