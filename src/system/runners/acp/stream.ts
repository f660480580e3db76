import type { Readable, Writable } from 'node:stream';
import type { AnyMessage, Stream } from '@agentclientprotocol/sdk';
import { isRecord } from '../../../core/base/fields';
import { parseJsonLine } from '../../fs/json-lines';
import { readLines } from '../common/lines';

export interface AgentStreams {
  input: Writable;
  output: Readable;
  /** Called for each JSON-RPC message from the agent. */
  onMessage: () => void;
}

interface StreamCallbacks {
  /** Called for each `session/update` in order, before any later response, even if the SDK does not know its kind. */
  onUpdate(update: unknown): void;
  /** Called for each output line that is not a JSON-RPC message. */
  onNonProtocolLine(line: string): void;
}

/** Adapts an agent's stdin and stdout to the SDK's message `Stream`. */
export function createAcpStream({ input, output, onMessage }: AgentStreams, callbacks: StreamCallbacks): Stream {
  let isOpen = true;
  const readable = new ReadableStream<AnyMessage>({
    start(controller) {
      readLines(output, (line) => {
        const message: unknown = parseJsonLine(line);
        if (!isRecord(message) || message.jsonrpc !== '2.0') return callbacks.onNonProtocolLine(line);
        onMessage();
        if (message.method === 'session/update' && isRecord(message.params)) callbacks.onUpdate(message.params.update);
        else if (isOpen) controller.enqueue(message as AnyMessage);
      });
      output.once('close', () => isOpen && controller.close());
    },
    cancel: () => void (isOpen = false),
  });
  const writable = new WritableStream<AnyMessage>({
    write: (message) => void input.write(`${JSON.stringify(message)}\n`),
  });
  return { readable, writable };
}
