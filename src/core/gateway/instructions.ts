import type { BoardSettings } from '../project/board-settings';
import { CARD_TYPES, USER_ROLE } from '../project/card-enums';
import { TRIAGE_QUESTIONS } from './triage';

/** Returns the prompt rules that make a card atomic and ready to start. */
export function listCardRules({ maxHours, roles }: BoardSettings): string[] {
  const types = Object.entries(CARD_TYPES)
    .filter(([, { owner }]) => owner !== USER_ROLE)
    .map(([type, { name, owner }]) => `${type} (${name}, usually ${owner})`);
  return [
    `A card is one deliverable that could be merged alone, of at most ${maxHours} hours. Split unrelated work, and no further.`,
    `Its type is one of: ${types.join(', ')}.`,
    `Its owner is one of: ${[...roles.keys()].filter((role) => role !== USER_ROLE).join(', ')}.`,
    'Its criteria can each be checked, and leave nothing to be decided.',
    'Its scope is the files, folders or globs that it may change, tests included, from the top of the repository.',
  ];
}

export function buildTriageInstructions(settings: BoardSettings): string {
  const exampleCard =
    '{ "title": "…", "type": "A", "owner": "dev", "description": "…", "criteria": ["…"], "scope": ["…"], "hours": 2, "needs": [] }';
  return [
    'You sort a request to a software project. Do none of the work. Answer these about the input "request", each with true or false:',
    ...Object.entries(TRIAGE_QUESTIONS).map(([key, question]) => `- ${key}: ${question}`),
    '',
    'If changes_files and needs_record are both false, put your whole reply to the request in "answer", as plain text. Otherwise plan the work in "cards":',
    ...listCardRules(settings).map((rule) => `- ${rule}`),
    '- Its description has all that its owner needs to know of the request.',
    '- "needs" lists the earlier cards that must be finished first, by their place in your list, counted from 1.',
    '',
    'Write in the language of the request. Your triage is one JSON object, with nothing around it:',
    `{ "changes_files": true, "needs_record": false, "is_broad": false, "answer": null, "cards": [${exampleCard}] }`,
    '',
    'If there is an input "rejected", it is your last triage, and "fault" says what to mend in it.',
  ].join('\n');
}
