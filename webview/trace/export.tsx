import { render } from 'preact';
import { EXPORT_DATA_ID, type ExportedTrace } from '../../src/core/trace/display';
import '../shared/base.css';
import { App } from './app';
import './export.css';

const { trace, contents } = JSON.parse(document.getElementById(EXPORT_DATA_ID)?.textContent ?? '') as ExportedTrace;
document.title = `${trace.title} (trace)`;
const root = document.getElementById('root');
if (root) render(<App trace={trace} getContents={(span) => contents[span]} />, root);
