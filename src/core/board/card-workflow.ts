import { type Card, getCardTier } from './card';
import { formatListSection, formatCardSections } from './readiness';
import { BUILTIN_ROLES } from '../agent/roles';
import { CARD_TYPES } from '../project/card-enums';
import type { Project } from '../project/project';
import type { RawInputs } from '../journal/entry';
import { type Diagnostic, createError } from '../base/diagnostic';
import {
  type StageBlock,
  listChildBlocks,
  type Plan,
  isPredecessor,
  type Stage,
  walkStages,
  walkWorkDefinitions,
  getStageWork,
} from '../plan/plan';
import { OWNER_AGENT } from '../compiler/read-card';
import { getOwnValue } from '../plan/value';

/** A virtual path: the built-in workflow is loaded as the text of this file, which is never written. */
export const BUILT_IN_WORKFLOW_PATH = '.aios-core/workflows/card.yaml';

/** Returns the ids of the workflows that can override the built-in workflow for `card`, most specific first. */
export function listWorkflowOverrideIds(card: Card): string[] {
  const typeId = `card-${CARD_TYPES[card.type].name}`;
  return [`${typeId}-tier-${getCardTier(card)}`, typeId, 'card'];
}

const REPORT_OUTPUT_YAML = `
          outputs:
            report:
              type: file
              description: A Markdown report, in the repository, of the changes, the tests, any deviations and what is left open.`;

/**
 * Returns the YAML of the default card workflow: implement and submit (`hand-in`) in a loop, then the review and the
 * agent graph's required reviews (`consults`), then QA. For `tier` 1, the author must also output a report.
 */
export function createBuiltInWorkflow(tier: number): string {
  return `workflow:
  id: card
  stages:
    - id: work
      type: loop
      until: handed_in
      max_turns: 3
      stages:
        - id: implement
          agent: ${OWNER_AGENT}
          inputs: [card, { failures: { optional: true } }]${tier === 1 ? REPORT_OUTPUT_YAML : ''}
          instructions: >
            Do the work of the card, so that each of its criteria holds. Your folder has any earlier attempt: mend the
            defects found so far, and any failures that you are given. Keep to the files in scope. In your summary, say
            what you changed.
        - card: hand-in
    - id: review
      agent: reviewer
      access: read
      condition: status == 'review'
      inputs: [card, changes]
      outputs: { verdict: { one_of: [approve, reject] } }
      instructions: >
        Review the changes against the card's criteria. Reject them only for a defect, and then give in your summary its
        cause, where it is and how to mend it.
    - { card: consults, needs: work, condition: "status == 'review'" }
    - { id: after-review, card: verdict, needs: [review, consults], condition: "status == 'review'" }
    - id: qa
      agent: qa
      access: read
      condition: status == 'test'
      inputs: [card, changes]
      outputs: { verdict: { one_of: [approve, reject] } }
      instructions: >
        Find out whether each of the card's criteria holds, and whether a test shows it. Run only the related tests. If
        you reject the changes, give in your summary the steps that show the defect.
    - { id: after-qa, card: verdict, condition: "status == 'test'" }
`;
}

/**
 * Builds the run inputs for `card`; a workflow takes only those it reads. `conflicts` lists the files that contain
 * merge conflict markers.
 */
export function createCardInputs(card: Card, conflicts: string[] = []): RawInputs {
  const lastStop = card.history.findLast(({ to }) => to === 'blocked' || to === 'review');
  const sections = [
    `# ${card.id}: ${card.title}`,
    ...formatCardSections(card),
    formatListSection(
      'Why the last attempt stopped',
      lastStop?.to === 'blocked' && lastStop.stage && lastStop.text && lastStop.text !== card.defects.at(-1)?.text
        ? [lastStop.text]
        : [],
    ),
    formatListSection('Conflicts with the target branch, whose markers you must resolve', conflicts),
  ];
  return {
    card: sections.filter(Boolean).join('\n\n'),
    card_type: CARD_TYPES[card.type].name,
    card_tier: String(getCardTier(card)),
  };
}

/**
 * Mutates `plan`: replaces the `OWNER` placeholder agent with `owner`, and gives each role that has no agent file its
 * built-in persona.
 */
export function assignRoles(project: Project, plan: Plan, owner: string): void {
  for (const {
    work: { action },
  } of walkWorkDefinitions(plan)) {
    if (action.kind !== 'agent' || action.agent === undefined) continue;
    if (action.agent === OWNER_AGENT) {
      const entry = project.findResource('agents', owner, plan.file);
      Object.assign(action, {
        agent: owner,
        persona: entry && project.readText(entry.file).replaceAll('\r\n', '\n').trim(),
      });
    }
    action.persona ??= getOwnValue(BUILTIN_ROLES, action.agent)?.persona;
  }
}

function getCardStep(stage: Stage): string | undefined {
  const action = getStageWork(stage)?.action;
  return action?.kind === 'card' ? action.step : stage.kind === 'each' && stage.reviewAction ? 'consults' : undefined;
}

/**
 * Checks that a card workflow has the mandatory `card` stages and that no agent writes after the submission, so that an
 * override cannot skip the review or let a reviewer write.
 */
export function checkCardWorkflow({ body, file }: Plan): Diagnostic[] {
  const steps = [...walkStages(body)].map(getCardStep);
  const missingSteps = ['hand-in', 'consults', 'verdict'].filter((step) => !steps.includes(step));
  return [
    ...missingSteps.map((step) =>
      createError(
        { file, start: 0, end: 0 },
        'missing-key',
        `Add the stage "card: ${step}": a card's workflow needs it.`,
      ),
    ),
    ...listWritersAfterSubmission(body).map(({ id, range }) =>
      createError(
        range,
        'bad-value',
        `"${id}" comes after the "hand-in" stage, so it cannot write. Give it "access: read".`,
      ),
    ),
  ];
}

function listWritersAfterSubmission(block: StageBlock): Stage[] {
  const submitStage = block.find((stage) =>
    [...walkStages([stage])].some((nestedStage) => getCardStep(nestedStage) === 'hand-in'),
  );
  if (!submitStage) return [];
  const laterStages = block.filter((stage) => isPredecessor(submitStage, stage));
  const writers = [...walkWorkDefinitions({ body: laterStages })].filter(
    ({ work: { action } }) => action.kind === 'agent' && action.access === 'write',
  );
  return [...listChildBlocks(submitStage).flatMap(listWritersAfterSubmission), ...writers.map(({ stage }) => stage)];
}
