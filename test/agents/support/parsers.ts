import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { installPackages } from '../../../bench/subjects/install';

const PARSERS_DIRECTORY = path.join(__dirname, '../parsers');

interface ParsedDiagram {
  errors: string[];
  nodes: string[];
  edges: [from: string, to: string, label: string][];
  /** Present only for LikeC4. */
  views?: { id: string; title: string; size: number }[];
}

export type DiagramParser = (tool: 'mermaid' | 'likec4', text: string) => ParsedDiagram;

/** Installs the pinned Mermaid and LikeC4 if they are missing, and returns a parser that runs them. */
export async function installParsers(): Promise<DiagramParser> {
  const modules = await installPackages(PARSERS_DIRECTORY, 'diagram-parsers');
  return (tool, input) => {
    // Imports in an `--eval` script resolve from the working directory.
    const args = [
      '--input-type=module',
      '--eval',
      fs.readFileSync(path.join(PARSERS_DIRECTORY, `${tool}.mjs`), 'utf8'),
    ];
    const options = { cwd: path.dirname(modules), env: {}, input, encoding: 'utf8', timeout: 50_000 } as const;
    return JSON.parse(execFileSync(process.execPath, args, options));
  };
}
