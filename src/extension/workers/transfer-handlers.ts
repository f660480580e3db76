import { proxy, type TransferHandler, transferHandlers } from 'comlink';
import { isOperationError, OperationError } from '../../core/base/errors/operation-error';

// Comlink transfer handlers for values that structured cloning cannot copy. Both threads must load this module.

const proxyHandler = transferHandlers.get('proxy') as TransferHandler<object, unknown>;
const throwHandler = transferHandlers.get('throw') as TransferHandler<{ value: unknown }, unknown>;

/** Passes a function argument as a proxy, so that it runs in the thread that defined it. */
transferHandlers.set('function', {
  ...proxyHandler,
  canHandle: (value) => typeof value === 'function',
  serialize: (value: object) => proxyHandler.serialize(proxy(value)),
} satisfies typeof proxyHandler);

type AbortSubscriber = (onAbort: () => void) => unknown;

/** Passes an `AbortSignal` as a subscription, from which the receiving thread builds a signal of its own. */
transferHandlers.set('signal', {
  canHandle: (value) => value instanceof AbortSignal,
  serialize(signal) {
    const subscribe: AbortSubscriber = (onAbort) =>
      signal.aborted ? onAbort() : signal.addEventListener('abort', () => onAbort());
    return proxyHandler.serialize(proxy(subscribe));
  },
  deserialize(serialized) {
    const abortController = new AbortController();
    (proxyHandler.deserialize(serialized) as AbortSubscriber)(() => abortController.abort());
    return abortController.signal;
  },
} satisfies TransferHandler<AbortSignal, unknown>);

type SerializedOperationError = Pick<OperationError, 'code' | 'parameters' | 'findings' | 'who'>;

/** Preserves the class and fields of a thrown `OperationError`. Any other error uses Comlink's handler. */
transferHandlers.set('throw', {
  ...throwHandler,
  serialize(thrown) {
    const { value } = thrown;
    if (!isOperationError(value)) return [{ other: throwHandler.serialize(thrown)[0] }, []];
    const { code, parameters, findings, who }: SerializedOperationError = value;
    return [{ refused: { code, parameters, findings, who } }, []];
  },
  deserialize({ refused, other }) {
    if (!refused) return throwHandler.deserialize(other);
    const { code, parameters, findings, who } = refused;
    throw new OperationError(code, parameters, { findings, who });
  },
} satisfies TransferHandler<{ value: unknown }, { refused?: SerializedOperationError; other?: unknown }>);
