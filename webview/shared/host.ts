import { decodeMessage } from '../../src/protocol/wire';

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  setState(state: unknown): void;
  getState(): object | undefined;
};

export interface WebviewHost<Incoming, Outgoing> {
  post(message: Outgoing): void;
  /** Returns a function that stops listening. */
  listen(listener: (message: Incoming) => void): () => void;
  /** Persists `state`. VS Code passes it to the panel's serializer after a reload. */
  setState(state: object): void;
  /** Returns the persisted state, which survives the page's destruction. */
  getState(): object | undefined;
}

/** Call this only once: VS Code allows one `acquireVsCodeApi` call per page. */
export function connectToHost<Incoming, Outgoing>(): WebviewHost<Incoming, Outgoing> {
  const api = acquireVsCodeApi();
  return {
    post: (message) => api.postMessage(message),
    setState: (state) => api.setState(state),
    getState: () => api.getState(),
    listen(listener) {
      const onMessage = ({ data }: MessageEvent<Uint8Array>): void => listener(decodeMessage(data) as Incoming);
      window.addEventListener('message', onMessage);
      return () => window.removeEventListener('message', onMessage);
    },
  };
}
