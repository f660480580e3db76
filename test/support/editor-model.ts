import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import type { Editor, EditorOptions } from './editor';
import { runCommandQuietly } from './editor/programs';
import { REPOSITORY_ROOT, type Sandbox } from './sandbox';

interface EditorModelRequest {
  /** The text of every message. */
  prompt: string;
  tools: string[];
  /** The result of each earlier tool call, oldest first. */
  results: string[];
}

type ResponsePart =
  { text: string } | { tool: string; input: object } | { error: string; code?: 'NoPermissions' | 'Blocked' };
type ModelReply = ResponsePart | ResponsePart[];
/** A reply, or a function that can inspect the request and delay the reply. */
export type EditorModelTurn = ModelReply | ((request: EditorModelRequest) => ModelReply | Promise<ModelReply>);

/** Registers a scripted language model. Call it before `useEditor`, and pass the returned `options` to `useEditor`. */
export function useEditorModel(sandbox: Sandbox) {
  const vsix = path.join(sandbox.temporaryDirectory, 'scripted-model.vsix');
  const options = { vsix: [path.join(REPOSITORY_ROOT, 'batuta.vsix'), vsix], env: {} } satisfies Partial<EditorOptions>;
  const requests: EditorModelRequest[] = [];
  let turns: EditorModelTurn[] = [];
  let query = '';

  const server = http.createServer(async (incoming, response) => {
    const request = (await json(incoming)) as EditorModelRequest;
    if (incoming.url === '/query') return response.end(JSON.stringify(query));
    requests.push(request);
    const turn = turns.shift() ?? { error: 'The script has no more turns.' };
    response.end(JSON.stringify([typeof turn === 'function' ? await turn(request) : turn].flat()));
  });

  before(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    options.env = { SCRIPTED_MODEL: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
    const packageOptions = { cwd: path.join(__dirname, 'editor-model'), packagePath: vsix, dependencies: false };
    const warningOptions = { allowMissingRepository: true, skipLicense: true };
    const script = `require(${JSON.stringify(require.resolve('@vscode/vsce'))}).createVSIX(${JSON.stringify({ ...packageOptions, ...warningOptions })})`;
    await runCommandQuietly([process.execPath, '-e', script]);
  });
  beforeEach(() => {
    turns = [];
    requests.length = 0;
  });
  after(() => server.close().closeAllConnections());

  return {
    options,
    /** The requests of the current test. */
    requests,
    /** Queues the replies to the next requests, in order. */
    script: (...nextTurns: EditorModelTurn[]) => void turns.push(...nextTurns),
    /** Sends a chat message with this model selected. */
    async chat(editor: Editor, text: string) {
      query = text;
      await editor.runPaletteCommand('Scripted Model: Chat');
    },
  };
}
