import { OperationError } from '../base/errors/operation-error';
import type { Project } from '../project/project';
import type { SourceRange } from '../base/diagnostic';
import type { SymbolReference } from '../base/reference';
import { compileExpression } from '../plan/expression';
import { NAME_PATTERN } from '../compiler/schema';
import { findDefinitionFile, listReferences, findAllReferences } from '../compiler/references';

export interface RenamePlan {
  /** The ranges to replace with the new name. */
  ranges: SourceRange[];
  /** The files to rename. */
  moves: { from: string; to: string }[];
}

/**
 * Plans renaming `target` to `name`. A task or an agent is named by its file, so that file moves, and so does a task's
 * doc. Throws if `name` is invalid or taken.
 */
export function planRename(project: Project, target: SymbolReference, name: string): RenamePlan {
  const { kind } = target;
  if (!NAME_PATTERN.test(name)) throw new OperationError('rename-name-invalid', { name });
  const references = findAllReferences(project, target);
  const files = [...new Set(references.map(({ range }) => range.file))];
  const unparsableWorkflow = project
    .listResources('workflows')
    .find(({ file }) => project.readYaml(file).syntaxError && project.readText(file).includes(target.name));
  if (unparsableWorkflow && kind !== 'stage')
    throw new OperationError('rename-syntax-error', { file: unparsableWorkflow.file, name: target.name });

  if (kind === 'stage' || kind === 'value' || kind === 'workflow') {
    const hasNameConflict = (file: string): boolean =>
      listReferences(project, file).some((reference) => reference.kind === kind && reference.name === name);
    if (kind === 'workflow' ? project.findWorkflows(name).length > 0 : files.some(hasNameConflict))
      throw new OperationError('rename-name-taken', { kind, name });
    if (kind !== 'value' && !references.some(({ defines }) => defines))
      throw new OperationError('rename-id-required', { kind });
    if (references.some(({ isInExpression }) => isInExpression) && !isValidIdentifier(name, target.range)) {
      throw new OperationError('rename-identifier-invalid', { name });
    }
    // A story's reference to a workflow by its title is left unchanged.
    return {
      ranges: references.filter((reference) => reference.name === target.name).map(({ range }) => range),
      moves: [],
    };
  }

  const from = findDefinitionFile(project, target);
  const existingFile = project.findResource(`${kind}s`, name, target.range.file)?.file;
  if (existingFile !== undefined && existingFile !== from)
    throw new OperationError('rename-file-exists', { file: existingFile });
  const ranges = references.filter(({ defines }) => !defines).map(({ range }) => getBaseNameRange(project, range));
  if (from === undefined) return { ranges, moves: [] };
  const [, directory = '', stem = ''] = /^(.*\/)([^/]+)\.md$/i.exec(from) ?? [];
  const docPath = `docs/tasks/${stem}-workflow.md`;
  const docMove =
    kind === 'task' && project.readText(docPath) ? [{ from: docPath, to: `docs/tasks/${name}-workflow.md` }] : [];
  return { ranges, moves: [{ from, to: `${directory}${name}.md` }, ...docMove] };
}

function isValidIdentifier(name: string, range: SourceRange): boolean {
  const compiled = compileExpression(name, range, false);
  return 'source' in compiled && compiled.variables[0]?.name === name;
}

/** Narrows `range` to its last path segment, so that a renamed task stays in its subdirectory. */
function getBaseNameRange(project: Project, range: SourceRange): SourceRange {
  return {
    ...range,
    start: range.start + project.readText(range.file).slice(range.start, range.end).lastIndexOf('/') + 1,
  };
}
