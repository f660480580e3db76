import { isExactNumber } from './exact-json';

/** Size limits for one input. docs/workflows.md lists them. */
export const MAX_INPUT_SIZE_MIB = 4;
export const MAX_DATA_DEPTH = 200;
export const MAX_STAGE_COUNT = 20_000;
/** Applies to nested stages and to nested workflow calls. */
export const MAX_STAGE_DEPTH = 50;

/** True if `value` nests deeper than `remainingDepth` levels, and so could overflow the stack of a recursive reader. */
export function isTooDeep(value: unknown, remainingDepth = MAX_DATA_DEPTH): boolean {
  if (typeof value !== 'object' || value === null || isExactNumber(value)) return false;
  return remainingDepth === 0 || Object.values(value).some((child) => isTooDeep(child, remainingDepth - 1));
}
