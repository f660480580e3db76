import { parseModelJson } from './reply';

/** Limits the parse attempts, because each one reads the rest of the text. */
const MAX_PARSE_ATTEMPTS = 200;

/** Returns the message that is sent, once, to an agent that stops without a valid reply. */
export function formatReplyReminder(error: string): string {
  return `${error} Go on, or end with the JSON object alone.`;
}

/** Returns the JSON reply at the end of `text`, or else `text`. Without a schema, a model often writes prose first. */
export function extractTrailingJson(text: string): unknown {
  const body = text.trimEnd().replace(/```$/, '');
  for (const { index } of [...body.matchAll(/\{\s*"(status|summary|outputs)"/g)].slice(0, MAX_PARSE_ATTEMPTS)) {
    const reply = parseModelJson(body.slice(index));
    if (reply !== undefined) return reply;
  }
  return text;
}
