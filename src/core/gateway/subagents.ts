import { BUILTIN_ROLES } from '../agent/roles';
import type { AgentMove, BoardSettings } from '../project/board-settings';
import { type CardStatus, getStatusLabel } from '../project/card-enums';
import { listCardRules } from './instructions';
import { describeTechStacks, type TechStack } from './tech-stack';
import { formatTriageLabels, TRIAGE_QUESTIONS } from './triage';

/** A host-independent subagent definition for a role. */
export interface Subagent {
  name: string;
  description: string;
  instructions: string;
  /** Set for a read-only role: the board tools that it uses instead of a shell. */
  allowedTools?: string[];
}

const READ_ONLY_ROLE_TOOLS: Record<string, string[]> = {
  pm: ['card_list', 'card_show', 'card_create', 'card_note', 'card_move'],
  reviewer: ['card_show', 'card_note', 'card_move'],
};

const MOVE_CONDITIONS: Partial<Record<AgentMove, string>> = {
  'doing>review': ', on a card that you own',
  'doing>done': ', on a card that you own, if it changed no code',
  'review>done': ', for tier 3 only',
};

const formatList = (items: string[]): string => items.map((item) => `- ${item}`).join('\n');

export const getSubagentName = (role: string): string => `batuta-${role}`;

function describeMoves(role: string, { roles }: BoardSettings): string[] {
  const allowedMoves = (roles.get(role)?.moves ?? []).map((move) => {
    const transition = (move.split('>') as CardStatus[]).map(getStatusLabel).join(' → ');
    return `${transition}${MOVE_CONDITIONS[move] ?? ''}`;
  });
  return [
    ...allowedMoves,
    'To Blocked, with the reason, if you cannot go on',
    ...(role === 'architect' ? ['Blocked → Changes Requested, for a card that reached the return limit'] : []),
  ];
}

/** Builds a subagent for each built-in role, with its persona, the relevant `stacks` and its allowed card moves. */
export function buildSubagents(settings: BoardSettings, stacks: TechStack[]): Subagent[] {
  return Object.entries(BUILTIN_ROLES).map(([role, { description, persona }]): Subagent => {
    const allowedTools = READ_ONLY_ROLE_TOOLS[role];
    const stack = describeTechStacks(stacks, role);
    const sections = [
      persona,
      role === 'pm' && `## Writing cards\n\nUse the card_create tool.\n\n${formatList(listCardRules(settings))}`,
      stack.length > 0 && `## This project\n\n${formatList(stack)}`,
      '## Working on a card',
      'You are given a brief with a token, which makes one move on one card. Without a brief, move no card.',
      role === 'reviewer' && 'The card_show tool gives the changes, when asked for the diff.',
      allowedTools
        ? 'End with the card_move tool and your token. If you lack that tool, end by saying which move to make and why, for the session that called you to make.'
        : 'End with the card_move tool and your token, or with one of the `batuta card move` commands in the brief.',
      `Your moves:\n\n${formatList(describeMoves(role, settings))}`,
      'Only a person starts, approves or accepts. If the board refuses a move, report why, and do not work around it.',
    ];
    return {
      name: getSubagentName(role),
      description,
      instructions: sections.filter(Boolean).join('\n\n'),
      allowedTools,
    };
  });
}

/** Returns the skill that instructs an agent CLI's main session to triage requests. */
export function buildGatewaySkill(settings: BoardSettings): Subagent {
  const sections = [
    '# The gateway',
    'Use the card_* tools of `batuta mcp --board`, or else the `batuta card` commands of the same names.',
    'A request with a card id, such as T0007, is about that card: show it, and create no other. Of any other, ask:',
    formatList(Object.values(TRIAGE_QUESTIONS)),
    'No change and no record is L0: answer, with no card. A broad change is L2. The rest is L1. Open your reply with two labels, as in:',
    formatTriageLabels('L2', 2),
    'For L1 and L2, create cards with that level, then stop.',
    formatList(listCardRules(settings)),
    '## Once a person has started a card',
    'They do that with `batuta card start <id> --manual`. Never start, approve or accept a card yourself, nor do its work in this session.',
    [
      '1. Dispatch it: `batuta card dispatch <id>` gives a role and a prompt.',
      `2. Give that prompt, unchanged, to the subagent \`${getSubagentName('<role>')}\`, and wait for it.`,
      '3. If it could not make its move, make the one that it names, with its token.',
      '4. Repeat until the card is Done or Blocked, then tell the person.',
    ].join('\n'),
  ];
  return {
    name: 'batuta',
    description:
      "Sorts a request into cards on Batuta's board, and hands started cards to subagents. Use it for a request to change this project, or one that names a card such as T0007.",
    instructions: sections.join('\n\n'),
  };
}
