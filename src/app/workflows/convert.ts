import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Document, isCollection, isMap, isPair, isScalar, isSeq, visit } from 'yaml';
import { OperationError } from '../../core/base/errors/operation-error';
import type { Project } from '../../core/project/project';
import { getBaseName } from '../../core/base/paths';
import { translateWorkflow } from '../../core/compiler/compile';
import { rewriteText } from '../../system/fs/text';
import { loadWorkflow } from './load';

const CONVERTED_SUFFIX = '-batuta';

/** Converts an AIOS or BMAD workflow to Batuta's dialect, writes it next to `file`, and returns the new path. */
export function convertWorkflow(project: Project, file: string): string {
  loadWorkflow(project, file);
  const translation = translateWorkflow(project, file);
  if (!translation) throw new OperationError('workflow-already-converted', { file });
  const convertedFile = file.replace(/\.ya?ml$/i, `${CONVERTED_SUFFIX}.yaml`);
  if (existsSync(join(project.root, convertedFile)))
    throw new OperationError('converted-file-exists', { file: convertedFile });

  const { workflow } = translation;
  const document = new Document(
    { workflow: { ...workflow, id: `${String(workflow.id)}${CONVERTED_SUFFIX}` } },
    { aliasDuplicateObjects: false },
  );
  document.commentBefore = ` Converted from ${getBaseName(file)}.`;
  visit(document, {
    Pair(_key, { key, value }, path) {
      const name = isScalar(key) ? String(key.value) : '';
      if (!isCollection(value)) return undefined;
      if (isMap(value) && value.items.length === 0 && name === 'outputs') return visit.REMOVE;
      const parentPair = path.at(-2);
      const isDeclaration = isPair(parentPair) && /^(in|out)puts$/.test(String(parentPair.key));
      if (isDeclaration || name === 'needs' || name === 'on_failure') value.flow = true;
      if (isSeq(value) && (name === 'inputs' || name === 'goto'))
        for (const item of value.items) if (isMap(item)) item.flow = true;
      return undefined;
    },
  });
  rewriteText(join(project.root, convertedFile), document.toString({ lineWidth: 0 }));
  project.invalidatePath(convertedFile);
  return convertedFile;
}
