import { useEffect, useReducer } from 'preact/hooks';
import type { RunReport, StageDetails, StageReport } from '../../src/core/journal/report';
import type { LocatedDiagnostic } from '../../src/core/base/diagnostic';
import type { PlanOutline } from '../../src/core/plan/outline';
import type { DiagramSubject, ToDiagramMessage } from '../../src/protocol/diagram';
import { host } from './host';

export type DiagramRun = Omit<RunReport, 'outputs'>;
export type StageReports = ReadonlyMap<string, StageReport>;

interface DiagramState {
  subject?: DiagramSubject;
  /** The last valid outline. */
  outline?: PlanOutline;
  /** Whether the file has changed since `outline` and is now invalid. */
  stale: boolean;
  findings: LocatedDiagnostic[];
  run?: DiagramRun;
  reports: StageReports;
  /** The host's clock minus the page's, in milliseconds. The host may be on another machine. */
  clockOffset: number;
  details?: StageDetails;
}

const INITIAL_STATE: DiagramState = { stale: false, findings: [], reports: new Map(), clockOffset: 0 };

function reduceMessage(state: DiagramState, message: ToDiagramMessage): DiagramState {
  switch (message.type) {
    case 'plan': {
      const { subject, findings } = message;
      const isSameFile = subject.root === state.subject?.root && subject.file === state.subject.file;
      const outline = message.outline ?? (isSameFile ? state.outline : undefined);
      return { ...state, subject, findings, outline, stale: outline !== message.outline };
    }
    case 'run': {
      const reports = new Map(message.isUpdate ? state.reports : []);
      for (const report of message.run?.stages ?? []) reports.set(report.id, report);
      const run = message.run && { ...message.run, stages: [...reports.values()] };
      return { ...state, run, reports, clockOffset: message.now - Date.now() };
    }
    case 'details':
      return { ...state, details: message.details };
  }
}

/** Returns the diagram's state, accumulated from the host's messages. */
export function useDiagramState(): DiagramState {
  const [state, dispatch] = useReducer(reduceMessage, INITIAL_STATE);
  useEffect(() => {
    const unsubscribe = host.listen((message) => {
      if (message.type === 'plan') host.setState({ ...host.getState(), subject: message.subject });
      dispatch(message);
    });
    host.post({ type: 'ready' });
    return unsubscribe;
  }, []);
  return state;
}
