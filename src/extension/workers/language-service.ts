import { convertWorkflow } from '../../app/workflows/convert';
import { createDurationLookup } from '../../app/runs/scheduling-hints';
import { writeWorkflowDoc } from '../../app/lint/lint';
import { loadWorkflow } from '../../app/workflows/load';
import { translateWorkflow } from '../../core/compiler/compile';
import { getCompletions } from '../../core/language/complete';
import { getHover } from '../../core/language/hover';
import { findDefinitionRanges, findReferenceAtOffset, findAllReferences } from '../../core/compiler/references';
import { planRename } from '../../core/language/rename';
import { getDocumentKind } from '../../core/project/documents';
import { applyEdits, applySafeFixes, lintFile, collectSafeEdits } from '../../core/lint/lint';
import { createSuppressionFixes } from '../../core/lint/suppress';
import { listTaskSteps } from '../../core/markdown/steps';
import type { Project } from '../../core/project/project';
import type { Diagnostic, TextEdit, LocatedDiagnostic, QuickFix, SourceRange } from '../../core/base/diagnostic';
import type { SymbolReference } from '../../core/base/reference';

/** VS Code displays at most this many diagnostics for a file. */
const MAX_DIAGNOSTIC_COUNT = 1000;

interface CodeFixes {
  /** The diagnostics that overlap the requested range. */
  diagnostics: { finding: LocatedDiagnostic; fixes: QuickFix[]; suppressions: QuickFix[] }[];
  /** The edits that fix the whole file, if it has more than one fixable diagnostic. */
  fixAllEdits?: TextEdit[];
}

export function getFileDiagnostics(project: Project, file: string): LocatedDiagnostic[] {
  return lintFile(project, file, createDurationLookup(project))
    .slice(0, MAX_DIAGNOSTIC_COUNT)
    .map((diagnostic) => project.locateDiagnostic(diagnostic));
}

/** Language features for one file at a time. Has its own thread, so that typing never waits for project-wide work. */
export class LanguageService {
  constructor(private readonly project: Project) {}

  lintFiles(files: string[]): LocatedDiagnostic[][] {
    return files.map((file) => getFileDiagnostics(this.project, file));
  }

  /** Returns minimal edits if one pass fixes everything, since those preserve the cursor and the folded regions. */
  getFixAllEdits(file: string): TextEdit[] {
    const { project } = this;
    const text = project.readText(file);
    const edits = collectSafeEdits(lintFile(project, file));
    const fixedText = applySafeFixes(project.forkWithText(file, text), file);
    return applyEdits(text, edits) === fixedText ? edits : [{ start: 0, end: text.length, text: fixedText }];
  }

  getCodeFixes(file: string, startOffset: number, endOffset: number): CodeFixes {
    const { project } = this;
    const fileDiagnostics = lintFile(project, file, createDurationLookup(project));
    const rangeDiagnostics = fileDiagnostics.filter(({ start, end }) => start <= endOffset && startOffset <= end);
    const isFixable = (diagnostic: Diagnostic): boolean => collectSafeEdits([diagnostic]).length > 0;
    const canFixAll = rangeDiagnostics.some(isFixable) && fileDiagnostics.filter(isFixable).length > 1;
    return {
      diagnostics: rangeDiagnostics.map((diagnostic) => ({
        finding: project.locateDiagnostic(diagnostic),
        fixes: diagnostic.fixes ?? [],
        // A suppressed error still prevents a run, so no suppression is offered for it.
        suppressions: diagnostic.severity === 'error' ? [] : createSuppressionFixes(project.readText(file), diagnostic),
      })),
      fixAllEdits: canFixAll ? this.getFixAllEdits(file) : undefined,
    };
  }

  getCompletions(file: string, offset: number): ReturnType<typeof getCompletions> {
    return getCompletions(this.project, file, offset);
  }

  getHover(file: string, offset: number): ReturnType<typeof getHover> {
    return getHover(this.project, file, offset);
  }

  findReferenceAt(file: string, offset: number): SymbolReference | undefined {
    return findReferenceAtOffset(this.project, file, offset);
  }

  findDefinitions(
    file: string,
    offset: number,
  ): { from: SourceRange; to: ReturnType<typeof findDefinitionRanges> } | undefined {
    const reference = this.findReferenceAt(file, offset);
    return reference && { from: reference.range, to: findDefinitionRanges(this.project, reference) };
  }

  findReferences(file: string, offset: number): SymbolReference[] | undefined {
    const reference = this.findReferenceAt(file, offset);
    return reference && findAllReferences(this.project, reference);
  }

  planRename(file: string, offset: number, newName: string): ReturnType<typeof planRename> | undefined {
    const reference = this.findReferenceAt(file, offset);
    return reference && planRename(this.project, reference, newName);
  }

  /** Returns undefined unless `file` is a task. */
  listTaskSteps(file: string): ReturnType<typeof listTaskSteps> | undefined {
    return getDocumentKind(this.project, file) === 'task' ? listTaskSteps(this.project, file) : undefined;
  }

  /** Returns whether `file` is an AIOS or BMAD workflow. */
  isConvertible(file: string): boolean {
    return translateWorkflow(this.project, file) !== undefined;
  }

  /** Returns the path of the converted workflow. */
  convertWorkflow(file: string): ReturnType<typeof convertWorkflow> {
    return convertWorkflow(this.project, file);
  }

  /** Returns the path of the generated page. */
  writeWorkflowDoc(file: string): string {
    return writeWorkflowDoc(loadWorkflow(this.project, file));
  }
}
