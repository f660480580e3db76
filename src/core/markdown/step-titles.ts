import type { MarkdownHeading } from './outline';
import { buildAlternation, normalizeTitle } from './text-normalization';

/** The numbering prefix of a step's title, such as "Step 2a", and the title after it. */
export interface StepLabel {
  /** The label's word in lower case, such as "step" or "fase". Empty for a bare number. */
  word: string;
  number: string;
  /** The offset of `number` in the parsed text. */
  numberOffset: number;
  /** The last number of a range: 5 for "Steps 3-5". */
  rangeEnd?: number;
  title: string;
}

const STEP_WORD = buildAlternation('step phase stage pass passo paso etapa fase');
/**
 * Groups: 1, the text before the number, such as an emoji and "Step "; 2, the word in that text; 3, the number ("2",
 * "2.1", "2a", or a letter before a colon); 4, the end of a range; 5, the next character.
 */
const LABEL_PATTERN = new RegExp(
  `^([^a-z\\d\`]{0,12}(?:(${STEP_WORD})s? +#?)?)(\\d{1,3}(?:\\.\\d{1,3}){0,4}(?:\\.?[a-z](?![a-zà-ú]))?|[a-z](?=:))(?:[-–](\\d{1,3}))?([^a-zà-ú\\d]|$)`,
  'i',
);

/** Returns undefined if `text` has no step label. U+FE0F and U+20E3 follow the digit in a keycap emoji. */
export function parseStepLabel(text: string): StepLabel | undefined {
  const match = LABEL_PATTERN.exec(text);
  if (!match) return undefined;
  const [labelText, prefix = '', word = '', number = '', rangeEnd, delimiter = ''] = match;
  // "3 Ways to Fail" and "5-minute check" start with a number, but are not numbered steps.
  const isNumbering =
    /^\d/.test(number) &&
    (/[.):]|\ufe0f/.test(delimiter) || number.includes('.') || /^[-–—] /.test(text.slice(labelText.length)));
  if (!word && !isNumbering) return undefined;
  const title = text.slice(labelText.length, 300).replace(/^(?:[-\s.):*–—]|\ufe0f|\u20e3)+|\*\*/g, '');
  return {
    word: word.toLowerCase(),
    number,
    numberOffset: prefix.length,
    rangeEnd: rangeEnd ? Number(rangeEnd) : undefined,
    title,
  };
}

/**
 * A section's content, inferred from its title. `steps`: the title has only words for steps. `procedure`: it has other
 * words too, as in "Review Process". `aside`: examples, inputs and the like, whose numbered items are not steps.
 */
export type SectionTopic = 'steps' | 'procedure' | 'aside' | 'other';

const PROCEDURE_WORDS = buildAlternation(
  'steps? phases stages passes process procedures? instructions? execution implementation workflow flow pipeline',
  'actions action_items activities algorithm behaviou?r methodology protocol sequence how_it_works how_to what_to_do',
  'passos? etapas fases processo procedimentos? instrucoes execucao implementacao fluxo acoes atividades roteiro como_funciona',
  'pasos? proceso procedimientos? instrucciones ejecucion implementacion flujo acciones actividades',
);
const FILLER_WORDS = buildAlternation(
  'task the main core key detailed required sequential processing order by and',
  'tarefa tarea trabalho trabajo principal sequencial secuencial detalhad[oa]s? de del da do la a e y',
);
const ASIDE_WORDS = buildAlternation(
  'modes? modos? examples? exemplos? ejemplos? usage uso errors? erros? errores troubleshooting issues pitfalls',
  'problemas rollback recovery next proximos? siguientes? related relacionad[oa]s? integration integracao integracion',
  'outputs? saidas? salidas? inputs? entradas? parameters parametros options opcoes opciones practices praticas practicas',
  'principles principios rules regras reglas notes notas criteria criterios prerequisites preconditions conditions',
  'requisitos dependencies dependencias references referencias changelog faq tips templates? handoff',
);
const STEPS_TITLE_PATTERN = new RegExp(`^(?:(?:${PROCEDURE_WORDS}|${FILLER_WORDS})(?: |$))+$`);
const PROCEDURE_PATTERN = new RegExp(`\\b${PROCEDURE_WORDS}\\b`);
const ASIDE_PATTERN = new RegExp(`\\b${ASIDE_WORDS}\\b`);

export function classifySection({ title, level }: Pick<MarkdownHeading, 'title' | 'level'>): SectionTopic {
  const words = normalizeTitle(title).replace(/^[\d ]+/, '');
  // A level-1 title names the task, whose subject may be errors or templates, so it is never an aside.
  if (level > 1 && ASIDE_PATTERN.test(words)) return 'aside';
  if (!PROCEDURE_PATTERN.test(words)) return 'other';
  return STEPS_TITLE_PATTERN.test(words) ? 'steps' : 'procedure';
}
