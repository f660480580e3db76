/** Wraps `text` in a Markdown code fence that is longer than any backtick sequence in it, so `text` cannot close it. */
export function wrapInCodeFence(text: string): string {
  const maxBacktickCount = (text.match(/`+/g) ?? []).reduce(
    (maxCount, backticks) => Math.max(maxCount, backticks.length),
    2,
  );
  const fence = '`'.repeat(maxBacktickCount + 1);
  return `${fence}\n${text}\n${fence}`;
}
