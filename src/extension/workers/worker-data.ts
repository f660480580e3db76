import { type MessagePort, workerData } from 'node:worker_threads';
import { formatEnglish, type Translate } from '../../core/base/translate';

/** What the extension host passes to a worker thread when it starts it. */
export interface WorkerData {
  serviceName: 'language' | 'project' | 'engine';
  port: MessagePort;
  /** The translations for the editor's display language. Undefined for English. */
  l10nBundle?: Record<string, string>;
}

export const { serviceName, port } = workerData as WorkerData;
const { l10nBundle } = workerData as WorkerData;

export const t: Translate = (text, ...values) => formatEnglish(l10nBundle?.[text] ?? text, ...values);
