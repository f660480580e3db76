import { useCallback, useEffect, useRef, useState } from 'preact/hooks';
import type { PlanOutline, OutlineStage } from '../../src/core/plan/outline';
import { host } from './host';

interface Selection {
  selected?: OutlineStage;
  /** The execution that the user chose. */
  key?: string;
  /** Selects a stage by its id. */
  select: (stage: string | undefined) => void;
  /** Selects an execution of the selected stage by its key. */
  choose: (key: string | undefined) => void;
  close: () => void;
}

/** Tracks the stage whose details are open. Its id is kept even while `outline` lacks it, as happens during an edit. */
export function useSelection(outline: PlanOutline | undefined, run: string | undefined): Selection {
  const [state, setState] = useState<{ stage?: string; key?: string; run?: string }>({
    stage: (host.getState() as { stage?: string } | undefined)?.stage,
  });
  const { stage } = state;
  useEffect(() => host.setState({ ...host.getState(), stage }), [stage]);
  const key = state.run === run ? state.key : undefined;

  // Request the details again after an edit or a new run, which change the stage's source or executions.
  const requestedStage = useRef<string | undefined>(undefined);
  useEffect(() => {
    if (stage !== undefined || requestedStage.current !== undefined) host.post({ type: 'select', stage, key });
    requestedStage.current = stage;
  }, [stage, key, outline, run]);

  const select = useCallback((id: string | undefined) => setState({ stage: id }), []);
  const close = useCallback(() => {
    // Move the focus to the list before the pane is removed.
    document.querySelector<HTMLElement>('.stage-list [aria-selected="true"]')?.focus();
    setState({});
  }, []);
  useEffect(() => {
    const closeOnEscape = (event: KeyboardEvent): void => {
      if (event.key === 'Escape') close();
    };
    document.addEventListener('keydown', closeOnEscape);
    return () => document.removeEventListener('keydown', closeOnEscape);
  }, [close]);

  return {
    selected: outline?.stages.find(({ id }) => id === stage),
    key,
    select,
    choose: (executionKey) => setState({ stage, key: executionKey, run }),
    close,
  };
}
