import * as vscode from 'vscode';
import { getCardNumber } from '../../../core/board/card';
import { describeStage, formatRunMetrics } from '../../../core/journal/describe';
import { isFinished, type ExecutionStatus } from '../../../core/journal/report';
import { formatWorkflowStatistics } from '../../../core/learning/history';
import type { Project } from '../../../core/project/project';
import { getRunStatusLabel } from '../../../protocol/labels';
import { getOutputChannel } from '../../common/messages';
import { getProjectLabel, type ProjectRegistry } from '../../common/project-registry';
import type { ListedRun, RunMonitor, RunRef } from '../../common/run-monitor';
import { projectWorker } from '../../common/worker-client';
import type { StageRow } from '../../workers/stage-rows';

const { t } = vscode.l10n;
const REDRAW_INTERVAL_MS = 500;
const RECENT_RUN_COUNT = 3;

const ICONS: Record<ExecutionStatus, [icon: string, color?: string]> = {
  pending: ['circle-large-outline', 'disabledForeground'],
  running: ['loading~spin'],
  waiting: ['question', 'editorWarning.foreground'],
  succeeded: ['pass', 'testing.iconPassed'],
  failed: ['error', 'editorError.foreground'],
  skipped: ['debug-step-over', 'disabledForeground'],
  cancelled: ['circle-slash'],
  interrupted: ['debug-disconnect', 'editorWarning.foreground'],
};

export type StageNode = RunRef & StageRow;

/** A workflow that has been run. */
interface WorkflowNode {
  /** Newest first. */
  runs: [ListedRun, ...ListedRun[]];
}

/** Represents the stages beyond the row limit. `more` is their count. */
interface OverflowNode extends RunRef {
  more: number;
}

type LabeledRun = ListedRun & { timeLabel: string };

export type RunNode = WorkflowNode | LabeledRun | StageNode | OverflowNode;

export class RunsTree implements vscode.TreeDataProvider<RunNode>, vscode.Disposable {
  private readonly changeEmitter = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changeEmitter.event;
  private readonly subscriptions: vscode.Disposable;
  private readonly statisticsCache: WorkflowStatisticsCache;
  private redrawTimer?: NodeJS.Timeout;

  constructor(
    private readonly projects: ProjectRegistry,
    private readonly monitor: RunMonitor,
  ) {
    this.statisticsCache = new WorkflowStatisticsCache(projects, () => this.scheduleRedraw());
    this.subscriptions = vscode.Disposable.from(
      this.changeEmitter,
      vscode.window.registerTreeDataProvider('batuta.runs', this),
      monitor.onDidChangeList(() => this.redrawTree()),
      monitor.onDidChangeRun(() => this.scheduleRedraw()),
    );
  }

  async getChildren(node?: RunNode): Promise<RunNode[]> {
    if (!node)
      return [...Map.groupBy(this.monitor.runs, getWorkflowKey).values()].map((runs) => ({ runs }) as WorkflowNode);
    if ('runs' in node) return this.addTimeLabels(node);
    if ('more' in node) return [];
    const { root, id } = node;
    const parent = 'stage' in node ? node.stage.id : undefined;
    const { rows, more } = await projectWorker
      .getService(this.projects.getProject(root))
      .runs.listStageRows(id, parent);
    const stages = rows.map((row): RunNode => ({ root, id, ...row }));
    return more > 0 ? [...stages, { root, id, more }] : stages;
  }

  getTreeItem(node: RunNode): vscode.TreeItem {
    if ('runs' in node) return this.createWorkflowItem(node);
    if ('more' in node) return createOverflowItem(node);
    const { status } = 'stage' in node ? node.report : node;
    const isLatest = node.id === this.monitor.runs[0]?.id;
    const item =
      'stage' in node ? createStageItem(node) : createRunItem(node, isLatest, this.monitor.getProgress(node)?.dueAt);
    const [icon, color] = ICONS[status];
    item.iconPath = new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
    item.accessibilityInformation = {
      label:
        'stage' in node
          ? `${item.label as string}, ${getRunStatusLabel(status, t)}`
          : `${node.workflow}, ${getRunStatusLabel(status, t)}, ${item.label as string}`,
    };
    return item;
  }

  dispose(): void {
    clearTimeout(this.redrawTimer);
    this.subscriptions.dispose();
  }

  private async addTimeLabels({ runs }: WorkflowNode): Promise<LabeledRun[]> {
    const startTimes = runs.map(({ startedAt }) => startedAt);
    const labels = await projectWorker
      .getService(this.projects.getProject(runs[0].root))
      .runs.formatTimestamps(startTimes, vscode.env.language);
    return runs.map((run, i) => ({ ...run, timeLabel: labels[i] ?? '' }));
  }

  private createWorkflowItem({ runs }: WorkflowNode): vscode.TreeItem {
    const [latestRun] = runs;
    const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
    const isActive =
      this.monitor.runs.slice(0, RECENT_RUN_COUNT).some(({ id }) => id === latestRun.id) ||
      runs.some(({ status }) => !isFinished(status));
    const item = new vscode.TreeItem(latestRun.workflow, isActive ? Expanded : Collapsed);
    item.id = getWorkflowKey(latestRun);
    const statistics = this.statisticsCache.getSummary(runs);
    const isMultiRoot = (vscode.workspace.workspaceFolders?.length ?? 0) > 1;
    item.description = [isMultiRoot && getProjectLabel(latestRun.root), statistics].filter(Boolean).join(' · ');
    item.tooltip = [statistics, `${getProjectLabel(latestRun.root)}/${latestRun.file}`].join('\n').trim();
    item.accessibilityInformation = { label: `${t('Workflow {0}', latestRun.workflow)}, ${item.description}` };
    return item;
  }

  private redrawTree(): void {
    this.changeEmitter.fire(undefined);
    // A running stage's elapsed time changes without any event.
    if (this.monitor.runs.some(({ status }) => status === 'running')) this.scheduleRedraw();
  }

  private scheduleRedraw(): void {
    this.redrawTimer ??= setTimeout(() => {
      this.redrawTimer = undefined;
      this.redrawTree();
    }, REDRAW_INTERVAL_MS);
  }
}

/**
 * Removes `startedAt` from a waiting `report`, so that no elapsed time is shown: a wait can last days without a redraw.
 */
function omitStartTimeIfWaiting<T extends { status: ExecutionStatus; startedAt?: number }>(
  report: T,
): T | (Omit<T, 'startedAt'> & { startedAt?: never }) {
  return report.status === 'waiting' ? { ...report, startedAt: undefined } : report;
}

function createRunItem(run: LabeledRun, isLatest: boolean, dueAt?: number): vscode.TreeItem {
  const { Expanded, Collapsed } = vscode.TreeItemCollapsibleState;
  const { timeLabel } = run;
  const item = new vscode.TreeItem(
    run.card ? `${getCardNumber(run.card)} · ${timeLabel}` : timeLabel,
    isLatest ? Expanded : Collapsed,
  );
  item.id = run.id;
  item.description = [
    getRunStatusLabel(run.status, t),
    ...formatRunMetrics({ ...omitStartTimeIfWaiting(run), dueAt }, Date.now(), t),
  ].join(' · ');
  item.tooltip = `${run.id}\n${getProjectLabel(run.root)}/${run.file}`;
  item.contextValue = `run:${run.status}${run.isolated && !run.card ? ':isolated' : ''}`;
  return item;
}

function createStageItem(node: StageNode): vscode.TreeItem {
  const { stage, report, key, hasChildren } = node;
  const { Expanded, Collapsed, None } = vscode.TreeItemCollapsibleState;
  const hasAction = stage.command !== undefined || stage.task !== undefined || stage.agent !== undefined;
  const item = new vscode.TreeItem(
    key ?? stage.id,
    hasChildren ? (hasAction || stage.forEach ? Collapsed : Expanded) : None,
  );
  item.id = `${node.id}/${key === undefined ? stage.id : `${key}/execution`}`;
  item.description = describeStage(omitStartTimeIfWaiting(report), Date.now(), t);
  item.tooltip = [getRunStatusLabel(report.status, t), report.reason, stage.command ?? stage.task]
    .filter(Boolean)
    .join('\n');
  if (report.status === 'waiting' && !hasChildren) {
    item.command = {
      command: 'batuta.answer',
      title: t('Answer'),
      arguments: [{ ...node, key: key ?? stage.id }],
    };
  } else if (hasAction && !hasChildren && report.startedAt !== undefined) {
    item.contextValue = 'stage:logged';
    item.command = { command: 'batuta.showLog', title: t('Show Log'), arguments: [node] };
  }
  return item;
}

function createOverflowItem({ root, id, more }: OverflowNode): vscode.TreeItem {
  const item = new vscode.TreeItem(t('{0} more are in the trace', more));
  item.command = { command: 'batuta.showTrace', title: t('Open'), arguments: [{ root, id }] };
  return item;
}

const getWorkflowKey = ({ root, workflow }: ListedRun): string => `${root}\n${workflow}`;

/** Caches a summary of each workflow's statistics. Computing one reads journals, so it is done in the background. */
class WorkflowStatisticsCache {
  private readonly entriesByWorkflow = new Map<string, { endTimesKey: string; text: string }>();

  constructor(
    private readonly projects: ProjectRegistry,
    private readonly onLoad: () => void,
  ) {}

  /** Returns the cached summary for the workflow of `runs`, and starts a reload if the finished runs have changed. */
  getSummary(runs: [ListedRun, ...ListedRun[]]): string {
    const [{ root, workflow }] = runs;
    const key = getWorkflowKey(runs[0]);
    const endTimesKey = runs.flatMap(({ status, endedAt }) => (isFinished(status) ? endedAt : [])).join();
    const entry = this.entriesByWorkflow.get(key) ?? { endTimesKey: '', text: '' };
    if (entry.endTimesKey === endTimesKey) return entry.text;
    this.entriesByWorkflow.set(key, Object.assign(entry, { endTimesKey }));
    projectWorker
      .getService(this.projects.getProject(root))
      .getWorkflowStatistics(workflow)
      .then((statistics) => {
        entry.text = formatWorkflowStatistics(statistics, vscode.l10n.t);
        this.onLoad();
      })
      .catch((error: unknown) => getOutputChannel().error(error as Error));
    return entry.text;
  }
}

/** A checkout can create thousands of files at once. */
const DEBOUNCE_MS = 200;

const hasWorkflows = (project: Project): boolean =>
  project.listResourceDirectories('workflows').some((directory) => project.listDirectory(directory).length > 0);

/**
 * Keeps the context key `batuta.hasWorkflows` current. It selects whether an empty Runs view offers to run a workflow
 * or to add some.
 */
export function trackWorkflowPresence(projects: ProjectRegistry): vscode.Disposable {
  const updateContextKey = (): void =>
    void vscode.commands.executeCommand(
      'setContext',
      'batuta.hasWorkflows',
      projects.listProjects().some(hasWorkflows),
    );
  const debounceTimer = setTimeout(updateContextKey, DEBOUNCE_MS);
  updateContextKey();
  return vscode.Disposable.from(
    projects.onDidChange(({ isCreatedOrDeleted }) => isCreatedOrDeleted && debounceTimer.refresh()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => debounceTimer.refresh()),
    { dispose: () => clearTimeout(debounceTimer) },
  );
}
