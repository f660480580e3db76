import { isRecord } from '../base/fields';

function isOptionalPermissionSet(value: unknown): boolean {
  return value === undefined || (isRecord(value) && Object.values(value).every(Array.isArray));
}

/**
 * Whether a parsed journal `line` has the fields that the folds dereference. A corrupt line can still be valid JSON.
 */
export function isValidEntry(line: object): boolean {
  const { type, key = '', outline, ask, answer, usage, added, permissions } = line as Record<string, unknown>;
  if (typeof type !== 'string' || typeof key !== 'string') return false;
  if (type === 'asked') return isRecord(ask);
  if (type === 'answered') return isRecord(answer);
  if (type === 'usage') return isRecord(usage);
  if (type === 'exposureEnded') return isOptionalPermissionSet(added);
  if (type !== 'session') return true;
  if (!isOptionalPermissionSet(permissions)) return false;
  return (
    isRecord(outline) && [outline.stages, outline.edges].every((list) => Array.isArray(list) && list.every(isRecord))
  );
}
