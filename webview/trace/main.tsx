import { render, type VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Trace } from '../../src/core/trace/trace';
import type { FromTraceMessage, ToTraceMessage } from '../../src/protocol/trace';
import '../shared/base.css';
import { connectToHost } from '../shared/host';
import { App } from './app';

const host = connectToHost<ToTraceMessage, FromTraceMessage>();
const selectSpan = (span?: number): void => host.post({ type: 'select', span });

function EditorApp(): VNode | null {
  const [trace, setTrace] = useState<Trace>();
  const [selected, setSelected] = useState<Extract<ToTraceMessage, { type: 'contents' }>>();
  useEffect(() => {
    const unsubscribe = host.listen((message) => {
      if (message.type === 'contents') return setSelected(message);
      host.setState({ address: message.address });
      setTrace(message.trace);
    });
    host.post({ type: 'ready' });
    return unsubscribe;
  }, []);
  if (!trace) return null;
  return (
    <App
      trace={trace}
      getContents={(span) => (span === selected?.span ? selected.contents : undefined)}
      onInspect={selectSpan}
      onOpenLog={(key) => host.post({ type: 'openLog', key })}
    />
  );
}

const root = document.getElementById('root');
if (root) render(<EditorApp />, root);
