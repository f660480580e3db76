import type { SentenceContext } from '../../markdown/prose';
import { buildAlternation } from '../../markdown/text-normalization';
import { ORCHESTRATION_PATTERN } from './orchestration';

/**
 * What a sentence's own words say that "workflow" refers to.
 * - `other`: something that is not this task.
 * - `pointed`: "this workflow". `ahead`: "the following workflow".
 * - `predicated`: "this task follows a strict workflow". `performed`: "this task runs the release workflow".
 * - `counted`: "a four-step workflow".
 * - `defined`: "Guided workflow for …", which in a purpose line is the task.
 * - `definite`: "the workflow". `unmarked`: a sentence that starts with the word.
 */
export type ReferentCue =
  'other' | 'pointed' | 'ahead' | 'predicated' | 'performed' | 'counted' | 'defined' | 'definite' | 'unmarked';

/** Adjectives that describe a procedure without identifying its owner. */
export const NEUTRAL_ADJECTIVES = buildAlternation(
  'main core complete full entire whole overall detailed structured systematic sequential linear interactive guided',
  'automated automatic autonomous executable execution processing mandatory required strict exact simple basic quick',
  'comprehensive iterative step.by.step end.to.end multi.?(?:step|phase)',
  'principal complet[oa] detalhado detallado estruturado estructurado se[qc]uencial interac?tivo guiado executavel',
  'ejecutable obrigatorio obligatorio automatizado pas+o_a_pas+o',
);

/** Words that attribute a workflow to a tool, a team or a user, rather than to the task. */
const EXTERNAL_OWNERS = buildAlternation(
  'ci cd git github gitlab gitflow actions branching n8n zapier temporal airflow comfyui clickup jira',
  "approval aprovacao aprobacion users? user's usuarios? teams? team's equipe equipo business negocio clientes? customers?",
  'your their my our seu su existing existente typical tipico daily example sample exemplo ejemplo',
  'parent calling larger broader another other outro otro next proximo target selected active current atual actual',
  'greenfield brownfield orchestration orquestracao orquestacion aios aiox bmad',
);
const WORD = "[a-z0-9'-]+";
const DEMONSTRATIVES = buildAlternation('this [dn]?es[st]e');
const DEFINITE_ARTICLES = buildAlternation('the [dn]?o ao el del al');
const NUMERALS = buildAlternation(
  '\\d+ two three four five six seven eight nine ten d[ou]a?i?s tres [qc]uatro cinco seis sete siete oito ocho',
);
const STEP_NOUNS = buildAlternation('steps? phases? pas+os etapas fases');
const FUNCTION_WORDS = buildAlternation(
  'the a an of in on to for from with into by and or is are as that which when if after before',
  'o os um uma un una el la de do da del no na en em para por com con e y que se',
);
/** Matches up to three modifiers within one noun phrase. The group captures, because V8 unrolls a non-capturing one. */
const QUALIFIERS = `((?!${FUNCTION_WORDS} )${WORD},? ){0,3}`;
const THIS_TASK = `(?:this (?:task|command)|the task|es[st]a (?:task|tarefa|tarea))`;
const PREDICATE_VERBS = buildAlternation(
  'is follows uses implements provides defines describes outlines enforces runs executes performs using following through via',
  'e es segue sigue usa utiliza implementa define descreve describe fornece executa ejecuta usando seguindo siguiendo mediante atraves_de',
);

/** Each `…_BEFORE` pattern matches the end of the lower-case, unaccented text before "workflow". */
const createSuffixPattern = (source: string): RegExp => new RegExp(`${source}$`);
/** Each `…_AFTER` pattern matches the start of the text after it. */
const createPrefixPattern = (source: string): RegExp => new RegExp(`^${source}`);

const OWNER_BEFORE = createSuffixPattern(`\\b${EXTERNAL_OWNERS}[ /]${QUALIFIERS}`);
const OWNER_AFTER = createPrefixPattern(
  ` (?:${NEUTRAL_ADJECTIVES} )?(?:(?:de|do|da|del|of|for|in|no|en) (?:the )?)?${EXTERNAL_OWNERS}\\b`,
);
const CONTAINMENT_BEFORE = createSuffixPattern(
  `\\b(?:(?:part|parte|${STEP_NOUNS}|stage|fase|etapa|pas+o)(?: \\d+)? (?:of|in|d[eo]l?|no)|within|dentro d[eo]l?|(?:called|invoked|triggered|used) (?:by|from|in)|fits? in(?:to)?|integrat\\w+ (?:with|into)) (?:(?:the|an?|um|un) )?${QUALIFIERS}`,
);
/** Matches a following code span, or a noun such as "file" or "engine" that implies a multi-task workflow. */
const ARTIFACT_AFTER = createPrefixPattern(
  `(?::? \`| ${buildAlternation('files? yaml definitions? templates? engine names? ids? state status runs?_on types? tasks? context integration position automation patterns?')}\\b)`,
);
const TASK_QUALIFIER_BEFORE = createSuffixPattern("\\b(?:tasks?|task's|tarefa|tarea) ");
const TASK_QUALIFIER_AFTER = createPrefixPattern(
  ' (?:of (?:this|the)|d(?:es[st])?a|de (?:esta|la)|de) (?:task|tarefa|tarea)\\b',
);

const DEMONSTRATIVE_BEFORE = createSuffixPattern(
  `\\b(?:${DEMONSTRATIVES} (?:${NEUTRAL_ADJECTIVES},? |${NUMERALS}-${STEP_NOUNS} )*|(?:this is an?|es[st][ea] (?:e um|es un)) ${QUALIFIERS})`,
);
const QUALIFIED_DEMONSTRATIVE_BEFORE = createSuffixPattern(
  `\\b${DEMONSTRATIVES} ((?!${FUNCTION_WORDS} |\\w+[^s]s |task |will |can |may |should |must )${WORD} ){1,2}`,
);
const CROSS_REFERENCE_BEFORE = createSuffixPattern(
  `\\b(?:the (?:following|above|below)|seguinte|siguiente) ${QUALIFIERS}`,
);
const CROSS_REFERENCE_AFTER = createPrefixPattern(
  ` (?:${STEP_NOUNS} )?(?:(?:described|defined|outlined|descrito) )?${buildAlternation('below above here that_follows abaixo acima a_seguir a_continuacion de_abajo')}\\b`,
);
const PREDICATED_BEFORE = createSuffixPattern(
  `\\b${THIS_TASK} (?:[^:]{0,120} )?${PREDICATE_VERBS} (?:an?|um|un) ${QUALIFIERS}`,
);
const PERFORMED_BEFORE = createSuffixPattern(
  `\\b${THIS_TASK} (?:${PREDICATE_VERBS}|automates|handles|automatiza) ${DEFINITE_ARTICLES} ${QUALIFIERS}`,
);
const STEP_COUNT_BEFORE = createSuffixPattern(`\\b${NUMERALS}[- ]${STEP_NOUNS} ${QUALIFIERS}`);
const STEP_COUNT_AFTER = createPrefixPattern(
  ` (?:${NEUTRAL_ADJECTIVES} )?(?:de|em|en|com|con|of|with|in|has|tem|tiene|consists of) ${NUMERALS} ${STEP_NOUNS}\\b`,
);
const LINE_START = '^(?:[a-z ]{1,20}: ["\'>]? ?)?';
const DEFINITION_BEFORE = createSuffixPattern(
  `${LINE_START}(?:(?:an?|um|un) ${QUALIFIERS}|(?:${NEUTRAL_ADJECTIVES},? ${QUALIFIERS})?)`,
);
const DEFINITION_AFTER = createPrefixPattern(` (?:${NEUTRAL_ADJECTIVES} )*(?:for|to|that|which|para|que|de)\\b`);
const DEFINITE_ARTICLE_BEFORE = createSuffixPattern(`\\b${DEFINITE_ARTICLES} (?:${NEUTRAL_ADJECTIVES} )*`);
const NAME_AFTER = createPrefixPattern(` (?:de |[a-z]+-[a-z]|["'])`);
const SENTENCE_START_BEFORE = createSuffixPattern(`^(?:all |${NEUTRAL_ADJECTIVES} )*`);

/**
 * Classifies the words around "workflow" in `sentence`. Returns undefined if there is no cue, as in "the release
 * workflow".
 */
export function detectReferentCue(sentence: SentenceContext): ReferentCue | undefined {
  const { before, after } = sentence;
  if (TASK_QUALIFIER_BEFORE.test(before) || TASK_QUALIFIER_AFTER.test(after)) return undefined;
  if (ARTIFACT_AFTER.test(after) || ORCHESTRATION_PATTERN.test(`${before}workflow${after}`)) return 'other';
  if (DEMONSTRATIVE_BEFORE.test(before) && !OWNER_AFTER.test(after) && !/ an? /.test(before.slice(-40)))
    return 'pointed';
  if (hasExternalOwner(sentence)) return 'other';
  if (DEMONSTRATIVE_BEFORE.test(before) || QUALIFIED_DEMONSTRATIVE_BEFORE.test(before)) return 'pointed';
  if (CROSS_REFERENCE_BEFORE.test(before) || CROSS_REFERENCE_AFTER.test(after)) return 'ahead';
  if (CONTAINMENT_BEFORE.test(before)) return 'other';
  if (PREDICATED_BEFORE.test(before)) return 'predicated';
  if (STEP_COUNT_BEFORE.test(before) || STEP_COUNT_AFTER.test(after)) return 'counted';
  if (PERFORMED_BEFORE.test(before)) return 'performed';
  if (DEFINITION_BEFORE.test(before) && DEFINITION_AFTER.test(after)) return 'defined';
  if (NAME_AFTER.test(after)) return undefined;
  return DEFINITE_ARTICLE_BEFORE.test(before)
    ? 'definite'
    : SENTENCE_START_BEFORE.test(before)
      ? 'unmarked'
      : undefined;
}

/** True if the words next to "workflow" attribute it to a tool, a team or a user. */
export function hasExternalOwner({ before, after }: SentenceContext): boolean {
  return OWNER_BEFORE.test(before) || OWNER_AFTER.test(after);
}
