import { rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod/mini';
import type { ToolCall, ToolSpec } from '../../../core/agent/chat';
import { summarizeToolInput } from '../../../core/agent/stream-parser';
import { resolveContainedPath } from '../../fs/contained-path';
import { formatProcessFailure } from '../../process/process-result';
import { reportDenial, authorizeToolCall } from '../common/authorize';
import type { TurnContext } from '../common/session';
import { listDirectory, readFileFromLine, replaceInFile, searchFiles, writeFileText } from './files';

interface ModelTool {
  /** The name shown to the user. */
  label: string;
  description: string;
  isEdit?: boolean;
  schema: z.ZodMiniType;
  execute(turn: TurnContext, input: unknown): string | Promise<string>;
}

/** Its message is returned to the model, and the call is reported to the user as denied. */
class PermissionDeniedError extends Error {}

function defineTool<Shape extends z.core.$ZodShape>(
  metadata: Pick<ModelTool, 'label' | 'description' | 'isEdit'>,
  shape: Shape,
  execute: (turn: TurnContext, input: z.output<z.ZodMiniObject<Shape>>) => string | Promise<string>,
): ModelTool {
  return { ...metadata, schema: z.object(shape), execute };
}

function resolveToolPath({ workingDirectory }: TurnContext, rawPath = '.'): string {
  const realPath = resolveContainedPath(workingDirectory, rawPath);
  if (realPath === undefined)
    throw new PermissionDeniedError('Not permitted: a path must stay inside your folder, without ".." or ".git".');
  return realPath;
}

async function runShellCommand(turn: TurnContext, line: string): Promise<string> {
  const { log } = turn;
  if (!(await authorizeToolCall(turn, { kind: 'command', name: 'Shell', detail: line, line })))
    throw new Error(
      `Not permitted. You may run these, with plain arguments: ${turn.allowedCommands.join('; ') || 'none'}.`,
    );
  log.writeHeading('output');
  const errorMessage = formatProcessFailure(await turn.runProcess(line));
  if (errorMessage !== undefined) throw new Error(`${errorMessage}\n${log.tail}`);
  return log.tail;
}

const pathSchema = z.string();
const nonEmptyString = z.string().check(z.minLength(1));

const TOOLS: Record<string, ModelTool> = {
  read_file: defineTool(
    {
      label: 'Read',
      description: 'Reads a text file, from its start or from a line. Paths are relative to your folder.',
    },
    { path: pathSchema, line: z.optional(z.int().check(z.gte(1))) },
    (turn, { path, line }) => readFileFromLine(resolveToolPath(turn, path), line),
  ),
  list_folder: defineTool(
    { label: 'List', description: 'Lists what a folder holds.' },
    { path: z.optional(pathSchema) },
    (turn, { path }) => listDirectory(resolveToolPath(turn, path)),
  ),
  search_text: defineTool(
    {
      label: 'Search',
      description:
        'Finds the lines that hold this plain text, in any letter case. Hidden, installed and built files are passed over, unless the path names them.',
    },
    { query: nonEmptyString, path: z.optional(pathSchema) },
    (turn, { query, path }) => searchFiles(turn.workingDirectory, resolveToolPath(turn, path), query, turn.signal),
  ),
  write_file: defineTool(
    { label: 'Write', description: 'Creates a file, or replaces all of it.', isEdit: true },
    { path: pathSchema, content: z.string() },
    (turn, { path, content }) => writeFileText(resolveToolPath(turn, path), content),
  ),
  edit_file: defineTool(
    {
      label: 'Edit',
      description: 'Replaces the text "old", which must occur once in the file, with "new".',
      isEdit: true,
    },
    { path: pathSchema, old: nonEmptyString, new: z.string() },
    (turn, input) => replaceInFile(resolveToolPath(turn, input.path), input.old, input.new),
  ),
  delete_file: defineTool(
    { label: 'Delete', description: 'Deletes a file.', isEdit: true },
    { path: pathSchema },
    (turn, { path }) => {
      resolveToolPath(turn, path);
      // Deletes a symbolic link itself, not its target.
      rmSync(join(resolveToolPath(turn, dirname(path)), basename(path)));
      return 'Deleted.';
    },
  ),
  run_command: defineTool(
    { label: 'Shell', description: 'Runs a shell line in your folder, and gives the end of its output.' },
    { command: nonEmptyString },
    (turn, { command }) => runShellCommand(turn, command),
  ),
};

export function listToolSpecs({ access, allowedCommands }: TurnContext): ToolSpec[] {
  const permissionNote = ` These need nobody's permission: ${allowedCommands.join('; ') || 'none'}. Any other waits for a person.`;
  return Object.entries(TOOLS)
    .filter(([, { isEdit }]) => !isEdit || access === 'write')
    .map(([name, { description, schema }]) => ({
      name,
      description: name === 'run_command' ? description + permissionNote : description,
      inputSchema: { ...z.toJSONSchema(schema), $schema: undefined },
    }));
}

/**
 * Executes a tool call and returns the text for the model. An error is returned as text too, and does not end the turn.
 */
export async function callTool(turn: TurnContext, { id: call, name, input }: ToolCall): Promise<string> {
  if (turn.signal.aborted) return 'Stopped.';
  const tool = Object.hasOwn(TOOLS, name) ? TOOLS[name] : undefined;
  const callSummary = { name: tool?.label ?? name, detail: summarizeToolInput(input) };
  turn.listener.onActivity({ type: 'tool', call, ...callSummary });
  let hasFailed = false;
  try {
    if (!tool) throw new Error('There is no such tool.');
    if (tool.isEdit && turn.access === 'read')
      throw new PermissionDeniedError('Not permitted: you have read-only access.');
    const { data, error } = tool.schema.safeParse(input);
    if (error)
      throw new Error(`Missing or not valid: ${error.issues.map((issue) => issue.path.join('.')).join(', ')}.`);
    return (await tool.execute(turn, data)) || '[Nothing.]';
  } catch (error) {
    hasFailed = true;
    if (error instanceof PermissionDeniedError) reportDenial(turn, callSummary);
    return (error as Error).message;
  } finally {
    turn.listener.onActivity({ type: 'toolEnded', call, failed: hasFailed });
  }
}
