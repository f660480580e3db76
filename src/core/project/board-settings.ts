import * as z from 'zod/mini';
import {
  commandListSchema,
  createIntegerSchema,
  durationSchema,
  type FieldReader,
  booleanSchema,
  scalarOrListSchema,
} from '../base/fields';
import type { ShellCommand } from '../plan/plan';
import { parseRole, USER_ROLE, normalizeLabel, DEFAULT_ROLE_ALIASES } from './card-enums';
import { createGlobMatcher } from '../base/globs';

/**
 * The transitions that a role can be granted, as `from>to`. Only the user can start, accept or cancel a card, whatever
 * the config.
 */
const AGENT_MOVES = [
  'doing>review',
  'doing>done',
  'review>test',
  'review>done',
  'review>returned',
  'test>done',
  'test>returned',
] as const;
export type AgentMove = (typeof AGENT_MOVES)[number];

interface RoleSettings {
  /** The maximum number of the role's cards in progress at once. */
  wip: number;
  moves: AgentMove[];
  aliases: string[];
}

export interface BoardSettings {
  roles: Map<string, RoleSettings>;
  /** The largest estimate that one card may have. */
  maxHours: number;
  /**
   * The return limit: the change request with this ordinal number blocks the card instead of returning it to its
   * author.
   */
  maxReturnCount: number;
  /** The title similarity, from 0 to 1, at which a duplicate warning is raised. */
  similarity: number;
  /** How long a card may be in progress before it is stale. */
  staleDoingMs: number;
  /** How long a card may be in review or test before it is stale. */
  staleReviewMs: number;
  /** Globs of files that are not code: changing them needs no review and no test. */
  docs: string[];
  /** Globs of files in which a card may add a value that has a credential's format. */
  secretFixtures: string[];
  /** The commands that produce a card's check results. Defaults to the related tests. */
  checks?: ShellCommand[];
  /** What closing a sprint requires: an architecture page, a retrospective, and no uncommitted changes. */
  sprintClose: { architecture: boolean; retrospective: boolean; cleanTree: boolean };
}

const AUTHOR_MOVES: AgentMove[] = ['doing>review', 'doing>done'];
const DEFAULT_MOVES_BY_ROLE: Record<string, AgentMove[]> = {
  reviewer: [...AUTHOR_MOVES, 'review>test', 'review>done', 'review>returned'],
  qa: [...AUTHOR_MOVES, 'test>done', 'test>returned'],
};
const DEFAULT_WIP_BY_ROLE: Record<string, number> = { dev: 3, frontend: 3 };
const DEFAULT_DOC_GLOBS = [
  '**/*.{md,markdown,rst,adoc,png,jpg,jpeg,gif,webp,pdf}',
  'docs/**/*.{txt,svg}',
  '**/{LICENSE,NOTICE,AUTHORS}',
];

const createPositiveNumberSchema = (description: string): z.ZodMiniNumber =>
  z.number(description).check(z.gt(0, description));
export const boardShapes = {
  board: {
    roles: z.record(z.string(), z.unknown(), 'a map of names'),
    max_hours: createPositiveNumberSchema('a number of hours'),
    breaker: createIntegerSchema(1),
    similarity: createPositiveNumberSchema('a number above 0, up to 1'),
    stale_doing: durationSchema,
    stale_review: durationSchema,
    docs: scalarOrListSchema,
    secret_fixtures: scalarOrListSchema,
    checks: commandListSchema,
    require_architecture: booleanSchema,
    require_retrospective: booleanSchema,
    require_clean_tree: booleanSchema,
  },
  role: {
    wip: createIntegerSchema(1),
    moves: z.array(z.enum(AGENT_MOVES), 'a list of moves'),
    aliases: scalarOrListSchema,
  },
};

export function readBoardSettings(reader: FieldReader, raw: unknown): BoardSettings {
  const board = reader.readFields(['board'], raw ?? {}, boardShapes.board, 'the board');
  const readNameList = (path: string[], rawNames: typeof board.docs): string[] =>
    reader.readNames(['board', ...path], rawNames).map(({ word }) => word);
  /** A `wip` of 99 is effectively no limit. */
  const createDefaultRole = (name: string): RoleSettings => ({
    wip: DEFAULT_WIP_BY_ROLE[name] ?? 99,
    moves: DEFAULT_MOVES_BY_ROLE[name] ?? AUTHOR_MOVES,
    aliases: DEFAULT_ROLE_ALIASES[name] ?? [],
  });
  const roles = new Map(Object.keys(DEFAULT_ROLE_ALIASES).map((name) => [name, createDefaultRole(name)]));
  for (const [rawName, rawRole] of Object.entries(board.roles ?? {})) {
    const { wip, moves, aliases } = reader.readFields(
      ['board', 'roles', rawName],
      rawRole ?? {},
      boardShapes.role,
      'a role',
    );
    const name = parseRole(rawName, DEFAULT_ROLE_ALIASES) ?? normalizeLabel(rawName);
    const role = roles.get(name) ?? { wip: 3, moves: AUTHOR_MOVES, aliases: [] };
    roles.set(name, {
      wip: wip ?? role.wip,
      moves: name === USER_ROLE ? [] : (moves ?? role.moves),
      aliases: [...role.aliases, ...readNameList(['roles', rawName, 'aliases'], aliases)],
    });
  }
  return {
    roles,
    maxHours: board.max_hours ?? 8,
    maxReturnCount: board.breaker ?? 3,
    similarity: board.similarity ?? 0.8,
    staleDoingMs: board.stale_doing ?? 24 * 3_600_000,
    staleReviewMs: board.stale_review ?? 12 * 3_600_000,
    docs: board.docs === undefined ? DEFAULT_DOC_GLOBS : reader.readGlobs(['board', 'docs'], board.docs),
    secretFixtures: reader.readGlobs(['board', 'secret_fixtures'], board.secret_fixtures),
    checks: board.checks === undefined ? undefined : reader.readCommands(['board', 'checks'], board.checks),
    sprintClose: {
      architecture: board.require_architecture ?? true,
      retrospective: board.require_retrospective ?? true,
      cleanTree: board.require_clean_tree ?? true,
    },
  };
}

export function getRoleAliases({ roles }: BoardSettings): Record<string, string[]> {
  return Object.fromEntries([...roles].map(([name, { aliases }]) => [name, aliases]));
}

/** Files that instruct agents. They affect how later cards are reviewed, so they never count as documentation. */
const PROMPT_GLOBS = [
  '**/{CLAUDE,AGENTS,GEMINI,SKILL,copilot-instructions}{,.*}.md',
  '**/{.aios-core,.aiox-core,.bmad-core,.batuta,.agents,.skills,.claude,.codex,.gemini,.opencode,.cursor}/**',
  '**/squads/*/{agents,tasks}/**',
  '.github/{agents,chatmodes,instructions,prompts,skills}/**',
];

/** Returns a predicate that is true for a documentation path, whose changes need no review. */
export function createDocMatcher({ docs }: BoardSettings): (path: string) => boolean {
  const [isDoc, isPrompt] = [
    createGlobMatcher(docs),
    createGlobMatcher(PROMPT_GLOBS.map((glob) => glob.toLowerCase())),
  ];
  return (path) => isDoc(path) && !isPrompt(path.toLowerCase());
}
