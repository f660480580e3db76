/**
 * Returns the current color of the CSS `variable`, composited over the page's background. Cytoscape supports neither
 * `var(…)` nor alpha, and many theme colors are translucent.
 */
export function resolveThemeColor(variable: string): string {
  const style = getComputedStyle(document.body);
  const pixel = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  if (!pixel) return style.color;
  for (const layer of ['--background', variable]) {
    pixel.fillStyle = style.getPropertyValue(layer);
    pixel.fillRect(0, 0, 1, 1);
  }
  return `rgb(${pixel.getImageData(0, 0, 1, 1).data.slice(0, 3).join(',')})`;
}

/** Calls `listener` when the editor's theme changes. Returns a function that unsubscribes. */
export function onThemeChange(listener: () => void): () => void {
  const observer = new MutationObserver(listener);
  // The class names only the kind of theme: between two dark themes, just the root's variables change.
  observer.observe(document.body, { attributeFilter: ['class'] });
  observer.observe(document.documentElement, { attributeFilter: ['style'] });
  return () => observer.disconnect();
}
