import { buildAlternation } from '../../markdown/text-normalization';

const PLURAL_QUANTIFIERS = buildAlternation(
  'multiple several many various different all other two three four five six \\d+',
  'multipl[ao]s vari[ao]s divers[ao]s diferentes outr[ao]s otr[ao]s duas dois dos tres quatro cuatro cinco',
);
const PARTICIPANT_NOUNS = buildAlternation('tasks agents tarefas tareas agentes');
const COORDINATION_VERBS = buildAlternation(
  'orchestrat\\w+ coordinat\\w+ chains? spans? orquest\\w+ coorden\\w+ coordin\\w+ encade\\w+',
);

/** Matches folded text that describes several tasks or agents working together, which defines a workflow. */
export const ORCHESTRATION_PATTERN = new RegExp(
  [
    `\\b${PLURAL_QUANTIFIERS} (?:[a-z]+ )?${PARTICIPANT_NOUNS}\\b`,
    `\\b(?:${COORDINATION_VERBS}|across|between|entre) (?:[a-z]+ ){0,2}${PARTICIPANT_NOUNS}\\b`,
    '\\b(?:multi|cross)-?(?:agente?|task|tarefa|tarea)',
    '\\bforks? ?(?:[-/]|and|e|y) ?joins?\\b',
  ].join('|'),
);

/** True if `markdown` describes a sequence of commands, agents or tasks, rather than the steps of one task. */
export function isInvocationChain(markdown: string): boolean {
  // Ignore nested bullets, since a step's details may mention any command.
  const topLevelText = markdown.replace(/^[ \t]{1,12}[-*+] .*/gm, '');
  /** AIOS writes a command as `*name`, and an agent as `@name`. Emphasis and scoped package names are excluded. */
  const invocations = topLevelText.match(/(?<=^|[\s`(])(?:\*[a-z][\w-]+(?![\w -]*\*)|@[a-z][\w-]+(?![\w/-]))/gm) ?? [];
  const taskReferences = markdown.match(/(?:→|->) *`[a-z]+-[a-z-]+(?:\.md)?`/g) ?? [];
  const steps = markdown.match(/^ {0,2}(?:\d+[.)]|#+) /gm) ?? [];
  // A long procedure may invoke a few commands, so require more than one invocation for every two steps.
  const distinctCount = new Set(invocations).size;
  return (distinctCount > 1 && distinctCount * 2 > steps.length) || (taskReferences.length > 0 && steps.length === 0);
}
