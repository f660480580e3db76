import { type MarkdownHeading, getEnclosingSection, findTitleHeading } from '../../markdown/outline';
import type { SentenceContext } from '../../markdown/prose';
import type { TextSpan } from '../../markdown/spans';
import { parseStepLabel, classifySection } from '../../markdown/step-titles';
import type { ParsedTask } from '../../markdown/task-workflow';
import { buildAlternation, normalizeTitle } from '../../markdown/text-normalization';
import { isInvocationChain, ORCHESTRATION_PATTERN } from './orchestration';
import { type ReferentCue, detectReferentCue, hasExternalOwner, NEUTRAL_ADJECTIVES } from './referent';

/** How certain a rule's match is: `clear` gives a warning, `doubtful` a hint, and undefined no diagnostic. */
export type MatchConfidence = 'clear' | 'doubtful' | undefined;

export interface WordUsage extends TextSpan {
  sentence: SentenceContext;
}

const GENERIC_TITLE_WORDS = buildAlternation(
  'steps? phases stages process procedure instructions overview summary diagram flow sequence details logic',
  'pas+os etapas fases execucao ejecucion processo proceso visao_geral resumo resumen diagrama',
  'the of and o el de do del e y \\d+ phase',
);
/** Matches a title with generic words only, whose "workflow" therefore refers to the file's own steps. */
const UNQUALIFIED_TITLE_PATTERN = new RegExp(`^(?:(?:${NEUTRAL_ADJECTIVES}|${GENERIC_TITLE_WORDS}|workflow)(?: |$))+$`);
const TRANSITIVE_VERBS = buildAlternation(
  'create build design generate add run execute start resume validate test debug modify edit update optimi[sz]e improve',
  'analy[sz]e audit review map document list select choose manage configure set_?up install deploy automate convert import export',
  '[a-z]{2,}[aei]r(?=_(?:o_|el_|um_|un_)?workflow)',
);
/** Matches a task name in which a workflow is the object, such as "create workflow" or "workflow validator". */
const WORKFLOW_OBJECT_PATTERN = new RegExp(
  `^(?:(?:task|tarefa|tarea) )?(?:${TRANSITIVE_VERBS} (?:[a-z0-9]+ ){0,4}workflow|.*workflows\\b|.*\\b(?:de|do|del) workflow|.*workflow (?!(?:tasks?|de|para|for|v\\d+|${NEUTRAL_ADJECTIVES}|${GENERIC_TITLE_WORDS})\\b)[a-z])`,
);
/** Verbs and prepositions that apply to the procedure being followed, as in "abort this workflow". */
const CONTROL_WORDS = buildAlternation(
  'use follow run execute do start begin continue resume repeat complete finish end stop halt abort exit cancel skip',
  'siga sigue usa ejecuta inicie inicia continua repita repite conclua completa termine termina pare interrompa deten aborte aborta',
  'in during throughout for after before when if once with by of durante em en para por com con se si quando cuando',
);
/** Matches any other verb before "this", as in "Draw this workflow", where the workflow is the step's input. */
const DIRECT_OBJECT_PATTERN = new RegExp(`^(?!${CONTROL_WORDS} )[a-z]+ (?:this|es[st]e) $`);
const PURPOSE_TITLE_PATTERN =
  /^(?:task )?(?:purpose|description|overview|summary|goal|objective|objetivo|proposito|descri|visao geral|resum)/;
const MAX_SAMPLE_LENGTH = 1500;

/** Classifies whether each usage of "workflow" in a task refers to that task's own steps. */
export class SelfReferenceClassifier {
  private cachedIsAboutWorkflows?: boolean;
  private readonly titleHeading?: MarkdownHeading;

  constructor(
    private readonly task: ParsedTask,
    /** The task's name, derived from its file name. */
    private readonly taskName: string,
  ) {
    this.titleHeading = findTitleHeading(task.outline);
  }

  /** Returns, for each of `usages`, the confidence that it refers to the task's own steps. */
  classifyUsages(usages: WordUsage[]): MatchConfidence[] {
    const { outline } = this.task;
    let lastExternalSection: MarkdownHeading | undefined;
    const classifications = usages.map((usage) => {
      const section = getEnclosingSection(outline, usage.start);
      const isInHeading = usage.start < section.end && section.title.length < 200;
      const cue = this.isAboutWorkflows ? 'other' : detectReferentCue(usage.sentence);
      const confidence = isInHeading
        ? this.classifyHeadingUsage(section, usage, cue)
        : this.classifyProseUsage(section, usage, cue, lastExternalSection === section);
      const isExternal =
        !confidence && cue !== 'definite' && cue !== 'unmarked' && !/\btasks? $/.test(usage.sentence.before);
      const followsExternalUsage = lastExternalSection === section;
      if (isExternal) lastExternalSection = section;
      return {
        usage,
        section,
        cue,
        confidence,
        isExternal,
        isUnresolved: !confidence && !isInHeading && !followsExternalUsage,
      };
    });

    // Second pass: resolve "the workflow" from what the file's other usages refer to.
    const selfReferences = classifications.filter(({ confidence }) => confidence === 'clear');
    const hasDemonstrativeSelfReference = selfReferences.some(({ cue }) => cue === 'pointed');
    const hasExternalUsage = classifications.some(({ isExternal }) => isExternal);
    return classifications.map(({ usage, section, cue, confidence, isUnresolved }) => {
      if (!isUnresolved || (cue !== 'definite' && cue !== 'unmarked') || isContextSection(section)) return confidence;
      if (cue === 'unmarked') {
        const describesProgress = /^ (?:steps|phases|complet|finish|conclu|finaliz)/.test(usage.sentence.after);
        if (!describesProgress && !(hasDemonstrativeSelfReference && usage.sentence.after.startsWith(' ')))
          return undefined;
      }
      if (selfReferences.length > 0) return hasDemonstrativeSelfReference || !hasExternalUsage ? 'clear' : 'doubtful';
      return hasExternalUsage ? undefined : 'doubtful';
    });
  }

  /** True if the task creates, checks or runs workflows, in which case "this workflow" refers to its input. */
  private get isAboutWorkflows(): boolean {
    const [title = ''] = (this.titleHeading?.title ?? '')
      .replace(/^\W{0,9}(?:task|tarefa|tarea):/i, '')
      .split(/:| [-–—] /);
    return (this.cachedIsAboutWorkflows ??=
      [title, this.taskName].some((name) => WORKFLOW_OBJECT_PATTERN.test(normalizeTitle(name))) ||
      /\bworkflow_(?:name|id|path|file)\b/.test(this.task.outline.text));
  }

  /**
   * Classifies a usage in a heading. It refers to the task's own steps mainly if the heading is the file's title, has
   * only generic words, or contains those steps.
   */
  private classifyHeadingUsage(heading: MarkdownHeading, { sentence }: WordUsage, cue?: ReferentCue): MatchConfidence {
    if (cue === 'pointed') return 'clear';
    const words = normalizeTitle(`${sentence.before}workflow${sentence.after.split(/:| [-–—] /)[0] ?? ''}`);
    if (
      hasExternalOwner(sentence) ||
      ORCHESTRATION_PATTERN.test(normalizeTitle(heading.title)) ||
      /\b(?:tasks? workflow|workflow d\w+ (?:task|tarefa|tarea))/.test(words)
    )
      return undefined;
    if (heading === this.titleHeading && !UNQUALIFIED_TITLE_PATTERN.test(words)) {
      if (this.isAboutWorkflows) return undefined;
      return /workflow task/.test(words) ? 'doubtful' : 'clear';
    }
    if (isContextSection(heading)) return undefined;

    const { workflow, outline } = this.task;
    const body = outline.text.slice(heading.end, Math.min(heading.sectionEnd, heading.end + MAX_SAMPLE_LENGTH));
    const section = workflow?.section;
    const containsSteps = section === heading || (section?.parent === heading && heading.level > 1);
    if (isInvocationChain(body)) return containsSteps && UNQUALIFIED_TITLE_PATTERN.test(words) ? 'doubtful' : undefined;
    if (UNQUALIFIED_TITLE_PATTERN.test(words)) {
      if (containsSteps) return 'clear';
      const isStep = parseStepLabel(heading.title) && heading.level > 2;
      return this.isAboutWorkflows || isStep || /\.ya?ml\b|workflows\//.test(body.slice(0, 200)) ? undefined : 'clear';
    }
    const isHeadNoun = /workflow(?: (?:steps|phases|overview|process))?$|^workflow (?:de|para|for)\b/.test(words);
    if (!isHeadNoun || parseStepLabel(heading.title) || this.isAboutWorkflows) return undefined;
    return containsSteps ? 'clear' : this.matchesTitleStem(words) ? 'doubtful' : undefined;
  }

  /**
   * Classifies a usage in body text. `followsExternalUsage` is true if an earlier usage in `section` refers to another
   * workflow.
   */
  private classifyProseUsage(
    section: MarkdownHeading,
    { end, sentence }: WordUsage,
    cue: ReferentCue | undefined,
    followsExternalUsage: boolean,
  ): MatchConfidence {
    if (!cue || cue === 'other' || cue === 'definite') return undefined;
    const { text } = this.task.outline;
    const followingText = text.slice(end, Math.min(section.bodyEnd, end + MAX_SAMPLE_LENGTH));
    const introducesBlock = /^[^.\n]{0,80}:\W{0,4}\n/.test(followingText);
    if (
      (introducesBlock && isInvocationChain(followingText)) ||
      isInvocationChain(/^.{0,200}/.exec(followingText)?.[0] ?? '')
    )
      return undefined;
    const isInPurposeSection = section.level < 2 || PURPOSE_TITLE_PATTERN.test(normalizeTitle(section.title));
    switch (cue) {
      case 'pointed':
      case 'ahead': {
        const contextText =
          cue === 'ahead'
            ? followingText.slice(0, 200)
            : text.slice(Math.max(section.start, end - MAX_SAMPLE_LENGTH), end);
        if (/\.github\/workflows|github actions|\bn8n\b|workflows\/[\w-]+\.ya?ml/i.test(contextText)) return undefined;
        const mayBeExternal =
          cue === 'ahead'
            ? isContextSection(section)
            : !isInPurposeSection && DIRECT_OBJECT_PATTERN.test(sentence.before);
        return followsExternalUsage || mayBeExternal ? 'doubtful' : 'clear';
      }
      case 'predicated':
        return 'clear';
      case 'performed':
        return /\b(?:implement|define|descri|descreve|provide|outline)/.test(sentence.before) ? 'clear' : 'doubtful';
      case 'counted':
        return isInPurposeSection || classifySection(section) === 'steps'
          ? 'clear'
          : isContextSection(section)
            ? undefined
            : 'doubtful';
      case 'defined':
        return isInPurposeSection &&
          !/^(?!purpose|descri|objetivo|proposito|goal|summary)[a-z ]+:/.test(sentence.before)
          ? 'clear'
          : undefined;
      case 'unmarked': {
        // A label such as "**Workflow:**" above a numbered list acts as a heading.
        const isLabel =
          UNQUALIFIED_TITLE_PATTERN.test(normalizeTitle(`workflow${sentence.after}`)) &&
          /^.{0,40}\s+(?:```\w*\s+)?1[.)] /.test(followingText);
        return isLabel && !isContextSection(section) ? 'clear' : undefined;
      }
    }
  }

  /**
   * True if one of `words` shares a stem with the task's name or title, as "Migration Workflow" does with "migrate".
   */
  private matchesTitleStem(words: string): boolean {
    const taskWords = normalizeTitle(`${this.taskName} ${this.titleHeading?.title ?? ''}`);
    return words
      .split(' ')
      .some((word) => word.length > 4 && word !== 'workflow' && taskWords.includes(word.slice(0, 5)));
  }
}

/** True if `section` or an ancestor describes the task's relation to other tasks, or gives usage examples. */
function isContextSection(section: MarkdownHeading | undefined): boolean {
  if (!section || section.level < 2) return false;
  const titlePattern =
    /\b(?:integra(?:tion|cao|cion)|related|relacionad|examples?|exemplos?|ejemplos?|usage|uso|next|proximos?|handoff|position|context)\b/;
  return (
    (!parseStepLabel(section.title) && titlePattern.test(normalizeTitle(section.title))) ||
    isContextSection(section.parent)
  );
}
