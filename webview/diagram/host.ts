import type { FromDiagramMessage, ToDiagramMessage } from '../../src/protocol/diagram';
import { connectToHost } from '../shared/host';

export const host = connectToHost<ToDiagramMessage, FromDiagramMessage>();

export function openSource({ file, line, column }: { file: string; line: number; column: number }): void {
  host.post({ type: 'openSource', file, line, column });
}
