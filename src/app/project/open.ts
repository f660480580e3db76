import { OperationError } from '../../core/base/errors/operation-error';
import { CONFIG_FILE } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import { isInside, getRelativePath } from '../../system/fs/paths';

export { createProjectLoader, findProjectRoot, openProject } from '../../system/storage/project';

/** Returns `path` relative to `root`, or undefined if it is outside the project. */
export function toProjectPath(root: string, path: string): string | undefined {
  return isInside(root, path) ? getRelativePath(root, path) : undefined;
}

export function assertValidConfig(project: Project): void {
  const findings = project.configDiagnostics.map((diagnostic) => project.locateDiagnostic(diagnostic));
  if (findings.length > 0) throw new OperationError('config-invalid', { file: CONFIG_FILE }, { findings });
}
