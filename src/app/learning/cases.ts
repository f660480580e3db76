import { OperationError } from '../../core/base/errors/operation-error';
import { type EvaluationCase, type CaseFile, readCases } from '../../core/learning/cases';
import type { PromptUnderTest } from '../../core/learning/prompt-under-test';
import type { Project } from '../../core/project/project';
import { toCanonicalJson } from '../../core/base/canonical-json';
import { isStageSpan } from '../../core/trace/trace';
import { toSafeId } from '../../core/plan/stage-ids';
import { stringifyValue } from '../../core/plan/value';
import { Git } from '../../system/git/git';
import { RunStore } from '../../system/storage/run-store';
import { listMissingInputs } from '../workflows/inputs';
import { TracedRun } from '../runs/traced-run';
import { createTrialWorkflow } from './prompt-evaluator';

const MAX_HISTORY_CASE_COUNT = 9;
const MAX_SCANNED_RUN_COUNT = 200;

export const getDefaultCasesFile = (targetName: string): string => `.batuta/cases/${toSafeId(targetName)}.yaml`;

/**
 * Reads the cases from `requestedFile`, else from the default file of `targetName`. Returns undefined only if no file
 * was requested and the default one is missing.
 */
export function loadCases(project: Project, targetName: string, requestedFile?: string): CaseFile | undefined {
  const file = requestedFile ?? getDefaultCasesFile(targetName);
  const readError = project.getReadError(file);
  if (!readError && !project.readText(file)) {
    if (requestedFile === undefined) return undefined;
    throw new OperationError('cases-file-missing', { file });
  }
  const caseFile = readCases(project.readYaml(file));
  const findings = (readError ? [readError] : caseFile.diagnostics).map((diagnostic) =>
    project.locateDiagnostic(diagnostic),
  );
  if (findings.length > 0) throw new OperationError('cases-file-invalid', { file }, { findings });
  return caseFile;
}

/**
 * Builds distinct cases from the inputs that recent runs passed to `promptUnderTest`, each with the commit it ran on.
 */
export async function collectCasesFromHistory(
  project: Project,
  promptUnderTest: PromptUnderTest,
): Promise<EvaluationCase[]> {
  const git = new Git(project.root);
  const cases = new Map<string, EvaluationCase>();
  for (const { directory } of [
    ...RunStore.getInstance(project.root).iterateFinishedRuns(promptUnderTest.workflowId),
  ].slice(0, MAX_SCANNED_RUN_COUNT)) {
    for (const { inputs: values, from } of promptUnderTest.listInvocations(
      new TracedRun(directory).getTrace().spans.filter(isStageSpan),
    )) {
      const inputs = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, stringifyValue(value)]));
      const evaluationCase = { inputs, from, checks: promptUnderTest.checks, expect: [] };
      /** Empty if the commit `from` no longer exists, in which case the invocation is skipped. */
      const tree =
        from &&
        (await git.readText(['rev-parse', '--quiet', '--verify', `${from}^{tree}`], { allowsExitCodeOne: true }));
      if (
        tree === '' ||
        listMissingInputs(createTrialWorkflow(project, promptUnderTest, evaluationCase).plan, inputs).length > 0
      )
        continue;
      cases.set(toCanonicalJson({ inputs, tree }), evaluationCase);
      if (cases.size === MAX_HISTORY_CASE_COUNT) return [...cases.values()];
    }
  }
  return [...cases.values()];
}
