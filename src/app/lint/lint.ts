import { statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { OperationError } from '../../core/base/errors/operation-error';
import { listDocuments } from '../../core/project/documents';
import { applySafeFixes, lintFile } from '../../core/lint/lint';
import { CONFIG_FILE } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import type { LocatedDiagnostic } from '../../core/base/diagnostic';
import { isDeviceName } from '../../core/base/paths';
import { renderWorkflowPage } from '../../core/compiler/document';
import { buildOutline } from '../../core/compiler/build-outline';
import { toSafeId } from '../../core/plan/stage-ids';
import { getRelativePath } from '../../system/fs/paths';
import { findProjectRoot, openProject } from '../../system/storage/project';
import { rewriteText } from '../../system/fs/text';
import type { ValidatedWorkflow } from '../workflows/load';
import { createDurationLookup } from '../runs/scheduling-hints';

export interface LintResult {
  /** The diagnostics, with paths relative to `cwd`. */
  findings: LocatedDiagnostic[];
  checked: number;
  fixed: string[];
  /** The requested paths that contain no Batuta document. */
  skippedPaths: string[];
}

/** Lints the documents at or below `paths`, or the whole project if it is empty. Writes safe fixes if `shouldFix`. */
export function lintProject(cwd: string, paths: string[], shouldFix: boolean): LintResult {
  const projects = new Map<string, { project: Project; documents: string[]; selectedFiles: Set<string> }>();
  const rootByDirectory = new Map<string, string>();
  const lintResult: LintResult = { findings: [], checked: 0, fixed: [], skippedPaths: [] };
  for (const rawPath of paths.length > 0 ? paths : [findProjectRoot(cwd)]) {
    const path = resolve(cwd, rawPath);
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw new OperationError('path-not-found', { path: rawPath });
    const directory = stats.isDirectory() ? path : dirname(path);
    const root = rootByDirectory.get(directory) ?? findProjectRoot(directory);
    rootByDirectory.set(directory, root);
    let projectEntry = projects.get(root);
    if (!projectEntry) {
      const project = openProject(root);
      projects.set(root, (projectEntry = { project, documents: listDocuments(project), selectedFiles: new Set() }));
    }
    const projectPath = getRelativePath(root, path);
    const files = projectEntry.documents.filter(
      (file) => projectPath === '' || file === projectPath || file.startsWith(`${projectPath}/`),
    );
    if (files.length === 0) lintResult.skippedPaths.push(rawPath);
    for (const file of files) projectEntry.selectedFiles.add(file);
  }

  for (const [root, { project, selectedFiles }] of projects) {
    // Errors in the config affect the diagnostics of every file, so they are always reported.
    if (selectedFiles.size > 0 && project.configDiagnostics.length > 0) selectedFiles.add(CONFIG_FILE);
    const toDisplayPath = (file: string): string => getRelativePath(cwd, join(root, file));
    for (const file of shouldFix ? selectedFiles : []) {
      const [originalText, fixedText] = [project.readText(file), applySafeFixes(project, file)];
      if (fixedText === originalText) continue;
      rewriteText(join(root, file), fixedText);
      lintResult.fixed.push(toDisplayPath(file));
    }
    for (const file of selectedFiles)
      for (const diagnostic of lintFile(project, file, createDurationLookup(project)))
        lintResult.findings.push({ ...project.locateDiagnostic(diagnostic), file: toDisplayPath(file) });
    lintResult.checked += selectedFiles.size;
  }
  return lintResult;
}

/** Writes or updates the workflow's page in docs/workflows, and returns its project-relative path. */
export function writeWorkflowDoc({ project, plan }: ValidatedWorkflow): string {
  const name = toSafeId(plan.id);
  const file = `docs/workflows/${isDeviceName(name) ? `_${name}` : name}.md`;
  const readError = project.getReadError(file);
  if (readError)
    throw new OperationError('file-unreadable', { file }, { findings: [project.locateDiagnostic(readError)] });
  rewriteText(join(project.root, file), renderWorkflowPage(plan, buildOutline(project, plan), project.readText(file)));
  project.invalidatePath(file);
  return file;
}
