import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { CardSummary } from '../../src/core/board/overview';
import type { CardStatus } from '../../src/core/project/card-enums';
import type { FromBoardMessage, BoardRequestOutcome, ToBoardMessage } from '../../src/protocol/board';
import { connectToHost } from '../shared/host';

export const host = connectToHost<ToBoardMessage, FromBoardMessage>();

const persistedState: Record<string, unknown> = { ...host.getState() };

export function getPersistedValue(key: string): unknown {
  return persistedState[key];
}

export function persistValue(key: string, value: unknown): void {
  persistedState[key] = value;
  host.setState(persistedState);
}

/** Like `useState`, but persisted under `key`, because VS Code destroys the page whenever it is hidden. */
export function usePersistedState<T>(key: string, initialValue: T): [T, (value: T) => void] {
  const [value, setValue] = useState((getPersistedValue(key) as T | undefined) ?? initialValue);
  useEffect(() => persistValue(key, value), [key, value]);
  return [value, setValue];
}

export function useMessages(listener: (message: ToBoardMessage) => void): void {
  const latestListener = useRef(listener);
  latestListener.current = listener;
  useLayoutEffect(() => host.listen((message) => latestListener.current(message)), []);
}

export function useOutcomes(listener: (outcome: BoardRequestOutcome) => void): void {
  useMessages((message) => {
    if (message.type === 'outcome') listener(message.outcome);
  });
}

/** Asks the host to move a card to `to`. A move from `todo` to `doing` is sent as a `start` request. */
export function moveCard({ id, status }: CardSummary, to: CardStatus): void {
  host.post(status === 'todo' && to === 'doing' ? { type: 'start', cards: [id] } : { type: 'move', card: id, to });
}
