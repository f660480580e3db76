import axe from 'axe-core';
import type { Frame } from 'playwright-core';

/** Returns one line for each element in `frame` that has an axe-core violation of serious or critical impact. */
export async function findSeriousViolations(frame: Frame): Promise<string[]> {
  if (!(await frame.evaluate('"axe" in window'))) await frame.evaluate(axe.source);
  const { violations } = await frame.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ['violations'] })`);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ target, failureSummary }) => `${id} at ${target}: ${failureSummary}`));
}

/** Presses `key` until `selector` has the focus. Throws if any focused element has no visible outline. */
export async function pressTabUntilFocused(frame: Frame, selector: string, key = 'Tab'): Promise<void> {
  for (let pressCount = 0; pressCount < 40; pressCount++) {
    await frame.page().keyboard.press(key);
    const { isShown, isThere, html } = await frame.evaluate<Record<string, unknown>>(`(() => {
      const focused = document.activeElement;
      const { outlineStyle, outlineColor } = getComputedStyle(focused.querySelector(':scope > .face') ?? focused);
      const isShown = outlineStyle !== 'none' && outlineColor !== 'rgba(0, 0, 0, 0)';
      return { isShown, isThere: focused.matches(${JSON.stringify(selector)}), html: focused.cloneNode().outerHTML };
    })()`);
    if (!isShown) throw new Error(`On the way to ${selector}, nothing shows that the focus is on ${html}`);
    if (isThere) return;
  }
  throw new Error(`${key} does not reach ${selector}`);
}
