import { computeSum } from '../../base/lists';
import type { Project } from '../../project/project';
import { type Diagnostic, createError } from '../../base/diagnostic';
import { isRecord } from '../../base/fields';
import { quoteRoundedNumbers } from '../../plan/yaml-value';
import type { SymbolReference } from '../../base/reference';
import type { YamlSource } from '../../base/yaml';
import { ControlReader, replaceInwardJumps } from './control';
import { type TranslatedNode, TranslationContext } from './translated-node';
import { JumpAnalysis } from './jump-analysis';
import { StageTranslator } from './stages';
import { PRE_STEP_KEY_PATTERN, WORKFLOW_KEY_PATTERN, createUnsupportedKeyStops } from './gates';
import { listNodeItems, readSteps } from './steps';
import { ValueResolver } from './values';
import { normalizeTaskName } from './work';

/** Limits translation time: each step is compared with every earlier step, and becomes several stages. */
const MAX_STEP_COUNT = 500;

/**
 * A workflow in the format of the AIOS or BMAD agent frameworks, translated to Batuta's dialect for running or
 * converting.
 */
export interface WorkflowTranslation {
  workflow: TranslatedNode;
  /** The translated document, with ranges that point into the original file. */
  yaml: YamlSource;
  diagnostics: Diagnostic[];
  references: SymbolReference[];
}

/**
 * Returns undefined if `file` has `stages`, or has no steps. `getRequiredInputs` returns the required inputs of a
 * called workflow.
 */
export function translateAiosWorkflow(
  project: Project,
  file: string,
  getRequiredInputs: (workflow: string) => string[],
): WorkflowTranslation | undefined {
  const original = project.readYaml(file);
  const { data } = original;
  if (!isRecord(data) || (isRecord(data.workflow) && 'stages' in data.workflow)) return undefined;
  const root = readSteps(
    quoteRoundedNumbers(original),
    (name) => project.findResource('tasks', normalizeTaskName(name), file) !== undefined,
  );
  if (!root) return undefined;

  const steps = [...root.walkSteps()].slice(1);
  // Each agent of a step becomes a separate stage.
  const stepCount = computeSum(
    steps.map((step) => listNodeItems(step.peekKey('agent', 'agents', 'executor')).length || 1),
  );
  if (stepCount > MAX_STEP_COUNT) {
    const message = `This workflow has ${stepCount} steps, and the limit is ${MAX_STEP_COUNT}. Split it.`;
    const syntaxError = createError(original.getRange(steps[MAX_STEP_COUNT]?.node.path ?? []), 'limit', message);
    const yaml = {
      ...new TranslationContext(project, original, root, getRequiredInputs).toYamlSource({}),
      syntaxError,
    };
    return { workflow: {}, yaml, diagnostics: [], references: [] };
  }

  const reader = new ControlReader(root);
  const controls = new Map(steps.map((step) => [step, replaceInwardJumps(step, reader.read(step))]));
  const order = new JumpAnalysis(root, controls);
  const context = new TranslationContext(project, original, root, getRequiredInputs);
  const values = new ValueResolver(root, order.hasLoops);
  const translator = new StageTranslator(context, values, reader, controls, order);
  const stopStages = [
    ...createUnsupportedKeyStops(context, root, PRE_STEP_KEY_PATTERN),
    ...createUnsupportedKeyStops(context, root, WORKFLOW_KEY_PATTERN),
  ];
  const { stages } = translator.translateList(root, []);
  const workflow = context.createNode(
    root.node,
    {
      id: project.getWorkflowId(file),
      name: root.getText('name'),
      description: root.getText('description'),
      inputs: values.runInputs,
      stages:
        stopStages.length > 0 && stages.some(({ needs }) => needs)
          ? [...stopStages, { id: context.reserveId('steps'), stages }]
          : [...stopStages, ...stages],
    },
    { id: root.peekKey('id') },
  );
  const { diagnostics, references } = context;
  return { workflow, yaml: context.toYamlSource({ workflow }), diagnostics, references };
}
