import type { FromExplorerMessage, ToExplorerMessage } from '../../src/protocol/explorer';
import { connectToHost } from '../shared/host';

export const host = connectToHost<ToExplorerMessage, FromExplorerMessage>();
