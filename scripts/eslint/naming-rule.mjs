// An ESLint rule that keeps declared names in programmers' standard vocabulary.
import { readFileSync } from 'node:fs';

const VERBS = new Set(readFileSync(new URL('verbs.txt', import.meta.url), 'utf8').match(/\w+/g));

/** Everyday words and metaphors, each with the standard term to use. */
const REPLACEMENTS = {
  aftermath: 'controlFlow',
  appraiser: 'calculator',
  breach: 'violation',
  conductor: 'executor',
  crew: 'catalog',
  crossroads: 'branch',
  culprit: 'cause',
  curiosity: 'explorationWeight',
  deed: 'toolCall',
  duties: 'prompt',
  folder: 'directory',
  gist: 'summary',
  glance: 'metadata',
  grounds: 'context',
  habits: 'options',
  hearsay: 'priorWeight',
  laboratory: 'evaluator',
  lesson: 'hint',
  mend: 'repair',
  parcel: 'item',
  patience: 'timeout',
  performer: 'executor',
  person: 'user',
  place: 'index, range or context',
  refusal: 'error',
  refuse: 'assert',
  rehearsal: 'harness',
  rehearse: 'simulate',
  roster: 'registry',
  shelf: 'kind',
  slip: 'edit or error',
  spoilt: 'failed',
  steward: 'handler',
  stray: 'detached',
  surroundings: 'context',
  trespass: 'violation',
  unmended: 'unrepaired',
  wanted: 'expected or requested',
  workplace: 'context',
};

/** Phrases in which one of those words is the standard term: VS Code's workspace folders, and in-place execution. */
const STANDARD_PHRASE = /\b(workspace folders?|in place)\b/g;

/** Names that do not say what their value is. */
const VAGUE_NAME = /^(one|known|seen|found|written|given|typed|chosen|own|most|why|what|(MOST|LONGEST|USUAL)_\w+)$/;

const PREPOSITION_SUFFIX = /[a-z](Of|For|In|On|At|By|From|About|Between)$/;

/** Function names that the language, VS Code or a library prescribes. */
const CONVENTIONAL_NAMES = new Set(['activate', 'deactivate', 'main', 't', 'constructor', 'mochaGlobalSetup']);

function splitWords(name) {
  const spacedName = name.replace(/([a-z0-9])([A-Z])/g, '$1 $2');
  return spacedName.toLowerCase().match(/[a-z0-9]+/g) ?? [];
}

function findReplacement(name) {
  const words = splitWords(name).join(' ').replace(STANDARD_PHRASE, '').split(' ');
  const stems = words.flatMap((word) => [word, word.replace(/s$/, ''), word.replace(/es$/, '')]);
  const word = stems.find((stem) => Object.hasOwn(REPLACEMENTS, stem));
  return word && { word, replacement: REPLACEMENTS[word] };
}

const isFunctionNode = (node) => /^(Arrow)?FunctionExpression$/.test(node?.type ?? '');

export const standardNames = {
  meta: {
    type: 'suggestion',
    schema: [],
    messages: {
      everydayWord: '"{{name}}" has the everyday word "{{word}}". Use the technical term: {{replacement}}.',
      vague: '"{{name}}" does not say what the value is. Use a noun, or MAX_ or DEFAULT_ for a constant.',
      preposition: 'The function name "{{name}}" ends in a preposition. Use a verb and a noun, such as getStatus.',
      noVerb: 'The function name "{{name}}" must start with a verb from scripts/eslint/verbs.txt.',
      noNoun: 'The exported function "{{name}}" needs a noun after its verb.',
    },
  },
  create(context) {
    function checkName(node, { isFunction = false, isExported = false } = {}) {
      const { name } = node;
      if (name === undefined || CONVENTIONAL_NAMES.has(name)) return;
      const reportName = (messageId, data) => context.report({ node, messageId, data: { name, ...data } });
      const [match, words] = [findReplacement(name), splitWords(name)];
      if (match) return reportName('everydayWord', match);
      if (VAGUE_NAME.test(name)) return reportName('vague');
      // A capitalized function is a JSX component.
      if (!isFunction || /^[A-Z]/.test(name)) return;
      if (!VERBS.has(words[0])) return reportName('noVerb');
      if (words.length === 2 && PREPOSITION_SUFFIX.test(name)) return reportName('preposition');
      if (words.length === 1 && isExported) reportName('noNoun');
    }

    function checkVariable({ defs: [definition] }) {
      if (!definition || definition.type === 'ImportBinding') return;
      const { name: identifier, node, type } = definition;
      // A destructured name is the property's, which a stored format or a library may prescribe.
      const pattern = identifier.parent.type === 'AssignmentPattern' ? identifier.parent : identifier;
      if (pattern.parent.shorthand) return;
      const isFunction = type === 'FunctionName' || (type === 'Variable' && isFunctionNode(node.init));
      const declaration = type === 'Variable' ? node.parent : node;
      checkName(identifier, { isFunction, isExported: declaration.parent.type === 'ExportNamedDeclaration' });
    }

    return {
      'Program:exit'() {
        // A class's name is declared both around it and inside it.
        const scopes = context.sourceCode.scopeManager.scopes.filter(({ type }) => type !== 'class');
        for (const variable of scopes.flatMap(({ variables }) => variables)) checkVariable(variable);
      },
      'MethodDefinition, PropertyDefinition'({ key, kind, value, computed }) {
        if (!computed) checkName(key, { isFunction: kind === 'method' || (!kind && isFunctionNode(value)) });
      },
    };
  },
};
