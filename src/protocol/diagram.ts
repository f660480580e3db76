import * as z from 'zod/mini';
import type { RunReport, StageDetails } from '../core/journal/report';
import type { LocatedDiagnostic } from '../core/base/diagnostic';
import type { PlanOutline } from '../core/plan/outline';

export type ToDiagramMessage =
  /**
   * `outline` is absent while the file cannot be parsed, and the webview keeps its last diagram. `subject` is persisted
   * to restore the panel.
   */
  | { type: 'plan'; subject: DiagramSubject; outline?: PlanOutline; findings: LocatedDiagnostic[] }
  /**
   * `run` is absent if the diagram shows only the workflow file. With `isUpdate`, `run.stages` has only the changed
   * stages.
   */
  | { type: 'run'; run?: Omit<RunReport, 'outputs'>; isUpdate: boolean; now: number }
  | { type: 'details'; details: StageDetails };

export const diagramSubjectSchema = z.object({ root: z.string(), file: z.string(), run: z.optional(z.string()) });
export type DiagramSubject = z.infer<typeof diagramSubjectSchema>;

export const fromDiagramSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  /** The host responds with `details`, and again whenever the stage changes. An absent `stage` clears the selection. */
  z.object({ type: z.literal('select'), stage: z.optional(z.string()), key: z.optional(z.string()) }),
  z.object({ type: z.literal('openSource'), file: z.string(), line: z.number(), column: z.number() }),
  z.object({ type: z.literal('openLog'), key: z.string() }),
  z.object({
    type: z.literal('act'),
    action: z.enum(['run', 'dryRun', 'cancel', 'resume', 'answer', 'diff', 'apply', 'showTrace']),
    key: z.optional(z.string()),
  }),
]);
export type FromDiagramMessage = z.infer<typeof fromDiagramSchema>;
