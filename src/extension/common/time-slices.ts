import { setImmediate } from 'node:timers/promises';

/** Short, because several iterations can be in progress, and their slices run consecutively. */
const SLICE_MS = 5;

/** Iterates over `items`, yielding to the event loop every `SLICE_MS` so that other extensions are not blocked. */
export async function iterateInTimeSlices<T>(items: Iterable<T>, onItem?: (item: T) => void): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    onItem?.(item);
    if (performance.now() < sliceEnd) continue;
    await setImmediate();
    sliceEnd = performance.now() + SLICE_MS;
  }
}
