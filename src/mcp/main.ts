import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { findProjectRoot } from '../app/project/open';
import { addBoardTools } from './board-tools';
import { createGraphServer } from './server';

serveStdio(() => {
  const root = findProjectRoot(process.cwd());
  const server = createGraphServer(root);
  if (process.argv.includes('--board')) addBoardTools(server, root);
  return server;
});
