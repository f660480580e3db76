import { useEffect, useLayoutEffect, useReducer, useState } from 'preact/hooks';
import type { CardSummary } from '../../src/core/board/overview';
import type {
  CardDetails,
  CumulativeFlow,
  BoardLayout,
  BoardViewSettings,
  ToBoardMessage,
} from '../../src/protocol/board';
import { host, getPersistedValue, persistValue, useMessages } from './host';

export interface BoardState extends BoardViewSettings {
  /** Absent until the host has answered. */
  layout?: BoardLayout;
  root?: string;
  projects: { root: string; name: string }[];
  cards: ReadonlyMap<string, CardSummary>;
  /** The host's clock minus the page's, in milliseconds. The host may be on another machine. */
  clockOffset: number;
  details?: CardDetails;
  flow?: CumulativeFlow;
}

function reduceMessage(state: BoardState, message: ToBoardMessage): BoardState {
  switch (message.type) {
    case 'board': {
      const { layout, root, setUp, now } = message;
      const cards = new Map(message.cards.map((card) => [card.id, card]));
      return { ...state, ...setUp, layout, root, cards, clockOffset: now - Date.now() };
    }
    case 'changes': {
      const { changed, removed, setUp } = message;
      const isSetUpSame = setUp.roles.join() === state.roles.join() && setUp.isConfigBroken === state.isConfigBroken;
      if (changed.length + removed.length === 0 && isSetUpSame) return state;
      const cards = new Map(state.cards);
      for (const card of changed) cards.set(card.id, card);
      for (const id of removed) cards.delete(id);
      return { ...state, ...setUp, cards };
    }
    case 'projects':
      return { ...state, projects: message.projects };
    case 'details':
      return { ...state, details: message.details };
    case 'flow':
      return { ...state, flow: message.flow };
    default:
      return state;
  }
}

/** Returns the board's state, accumulated from the host's messages. */
export function useBoardState(): BoardState {
  const [state, dispatch] = useReducer(reduceMessage, { projects: [], cards: new Map(), roles: [], clockOffset: 0 });
  useMessages((message) => {
    if (message.type === 'board' && message.root !== getPersistedValue('root')) {
      // The open pane, the filter and unsaved input belong to the previous project.
      for (const key of ['pane', 'filter', 'form']) persistValue(key, undefined);
      persistValue('root', message.root);
    }
    dispatch(message);
  });
  useLayoutEffect(() => host.post({ type: 'ready', root: getPersistedValue('root') as string | undefined }), []);
  return state;
}

/** Returns the host's time, refreshed every 30 seconds. */
export function useNow(clockOffset: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 30_000);
    return () => clearInterval(timer);
  }, []);
  return now + clockOffset;
}
