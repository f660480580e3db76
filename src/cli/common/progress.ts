import { describeIgnoredFiles, describeProgress, describeStage, formatRunMetrics } from '../../core/journal/describe';
import type { JournalEntry } from '../../core/journal/entry';
import type { ExecutionStatus } from '../../core/journal/report';
import { summarizeRun } from '../../core/journal/summarize';
import type { RunView } from '../../core/journal/view';
import { formatDuration } from '../../core/base/duration';
import { formatStatusIcon, applyStyle, stripControlCharacters } from './terminal';

const REDRAW_INTERVAL_MS = 100;

/** Renders a run on stderr: a line for each event and, on a terminal, a redrawn footer with the active stages. */
export class ProgressRenderer {
  private readonly hasFooter = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private readonly redrawTimer = setInterval(() => this.draw(), REDRAW_INTERVAL_MS).unref();
  private view?: RunView;
  private pendingLines: string[] = [];
  private footerRowCount = 0;
  private isSuspended = false;

  readonly onEntry = (entry: JournalEntry, view: RunView): void => {
    this.view = view;
    const line = formatEventLine(entry, view, this.hasFooter);
    if (line !== undefined) this.pendingLines.push(line);
    // Flush immediately: the reader of a pipe needs the run's id to cancel or resume it.
    if (entry.type === 'session') this.draw();
  };

  /** Erases the footer, and suspends drawing while `task` uses the terminal. */
  async suspendOutput<T>(task: () => Promise<T>): Promise<T> {
    this.view = undefined;
    this.draw();
    this.isSuspended = true;
    return task().finally(() => (this.isSuspended = false));
  }

  close(): void {
    this.isSuspended = false;
    clearInterval(this.redrawTimer);
    this.view = undefined;
    this.draw();
  }

  private draw(): void {
    if (this.isSuspended) return;
    const footerLines = this.hasFooter && this.view ? this.formatFooterLines(this.view) : [];
    const eraseSequence = this.footerRowCount > 0 ? `\x1b[${this.footerRowCount}A\x1b[J` : '';
    // Disable wrapping, so that each line takes one row and `footerRowCount` is exact.
    const footer = footerLines.length > 0 ? `\x1b[?7l${footerLines.join('\n')}\x1b[?7h\n` : '';
    const text = eraseSequence + this.pendingLines.map((line) => `${line}\n`).join('') + footer;
    if (text) process.stderr.write(text);
    [this.pendingLines, this.footerRowCount] = [[], footerLines.length];
  }

  private formatFooterLines(view: RunView): string[] {
    const report = summarizeRun(view, true);
    const now = Date.now();
    const activeStages = report.stages.filter(
      ({ status, waitingFor }) => status === 'running' || status === 'waiting' || waitingFor?.length,
    );
    const visibleStages = activeStages.slice(0, Math.max(1, (process.stderr.rows || 24) - 3));
    return [
      ...visibleStages.map(
        (stage) =>
          `${formatStatusIcon(stage.status)} ${stage.id}  ${applyStyle('dim', stripControlCharacters(describeStage(stage, now)))}`,
      ),
      applyStyle(
        'dim',
        [`${describeProgress(report)} stages`, ...formatRunMetrics(report, now), 'Ctrl-C cancels'].join(' · '),
      ),
    ];
  }
}

/** Returns the line to print for `entry`, if any. `hasFooter` is true if a footer already shows the running stages. */
export function formatEventLine(
  entry: JournalEntry,
  { header, executions, dryRun }: RunView,
  hasFooter: boolean,
): string | undefined {
  if (entry.type === 'session')
    return dryRun ? undefined : `Run ${header.id} of ${stripControlCharacters(header.workflow)}`;
  if (!('key' in entry)) return undefined;
  const formatLine = (status: ExecutionStatus, label: string, ...details: (string | undefined)[]): string => {
    const text = stripControlCharacters(details.filter(Boolean).join(' · '));
    return `${hasFooter ? formatStatusIcon(status) : label.padEnd(9)} ${entry.key}${text && `  ${applyStyle('dim', text)}`}`;
  };
  switch (entry.type) {
    case 'started':
      return hasFooter || dryRun || !entry.attempt ? undefined : formatLine('running', 'started');
    case 'finished': {
      const metrics = dryRun ? [] : formatRunMetrics(executions.get(entry.key) ?? {}, entry.at);
      return formatLine(
        entry.status,
        dryRun && entry.fingerprint ? 'simulated' : entry.status,
        ...metrics,
        entry.reason,
      );
    }
    case 'retrying':
      return formatLine('failed', 'retrying', entry.reason, entry.repair ? 'sent back to the agent' : 'trying again');
    case 'asked':
      return formatLine('waiting', 'waiting', entry.ask.message);
    case 'requested':
      return formatLine('waiting', 'waiting', `requests permission: ${entry.detail}`, `batuta answer ${header.id}`);
    case 'setAside':
      return formatLine('waiting', 'saved', `edits found in its workspace are left out, and saved in ${entry.saved}`);
    case 'ignoredFiles':
      return formatLine('waiting', 'saved', describeIgnoredFiles(entry));
    case 'silent':
      return formatLine('waiting', 'idle', `no output for ${formatDuration(entry.ms)}`);
    case 'denied':
      return formatLine('waiting', 'denied', `permission denied: ${entry.name} ${entry.detail}`);
    case 'rollback':
      return entry.status === 'running'
        ? undefined
        : formatLine(entry.status, 'rollback', `rollback ${entry.status}`, entry.reason);
    default:
      return undefined;
  }
}
