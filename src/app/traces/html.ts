import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { EXPORT_DATA_ID, type ExportedTrace, toDisplayTrace } from '../../core/trace/display';
import { isStageSpan, type TraceSpan } from '../../core/trace/trace';
import { readStageContents, type OpenedTrace } from './source';

/** The limit, in characters, on the logs and values of all stages together. */
const MAX_EMBEDDED_LENGTH = 4_000_000;

/** Renders the trace as one offline HTML page, whose Content Security Policy allows only its own script and style. */
export function renderTraceHtml(subject: OpenedTrace): string {
  const readAsset = (extension: string): string => readFileSync(join(__dirname, `trace-export.${extension}`), 'utf8');
  const [script, style] = [readAsset('js'), readAsset('css')];
  const computeCspHash = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
  const policy = `default-src 'none'; script-src ${computeCspHash(script)}; style-src ${computeCspHash(style)}; font-src data:; base-uri 'none'; form-action 'none'`;
  // Escape "<", so that agent output cannot close the script element.
  const data = JSON.stringify(createExportedTrace(subject)).replaceAll('<', '\\u003c');
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Trace</title>
    <style>${style}</style>
  </head>
  <body>
    <div id="root"></div>
    <noscript>This trace needs JavaScript.</noscript>
    <script type="application/json" id="${EXPORT_DATA_ID}">${data}</script>
    <script>${script}</script>
  </body>
</html>
`;
}

/** Embeds stage contents up to `MAX_EMBEDDED_LENGTH`: failed stages first, then those on the critical path. */
function createExportedTrace(subject: OpenedTrace): ExportedTrace {
  const trace = subject.trace();
  const getPriority = ({ status, critical }: TraceSpan): number => (status === 'failed' ? 2 : critical ? 1 : 0);
  const stages = trace.spans
    .flatMap((span, index) => (isStageSpan(span) ? [{ span, index }] : []))
    .sort((a, b) => getPriority(b.span) - getPriority(a.span));
  const contents: ExportedTrace['contents'] = {};
  let [embeddedLength, embeddedCount] = [0, 0];
  for (const { span, index } of stages) {
    if (embeddedLength > MAX_EMBEDDED_LENGTH) break;
    embeddedLength += JSON.stringify((contents[index] = readStageContents(subject, span.stage))).length;
    embeddedCount++;
  }
  const omittedCount = stages.length - embeddedCount;
  const notices =
    omittedCount > 0 ? [`To keep this file small, it leaves out the logs and values of ${omittedCount} stages.`] : [];
  return { trace: toDisplayTrace({ ...trace, notices: [...trace.notices, ...notices] }), contents };
}
