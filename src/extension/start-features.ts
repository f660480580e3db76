import { setTimeout as yieldToEventLoop } from 'node:timers/promises';
import type * as vscode from 'vscode';
import { registerRevisionProvider } from './common/diff-editor';
import { runWithErrorReporting } from './common/messages';
import { ProjectRegistry } from './common/project-registry';
import { registerReadOnlyTextProvider } from './common/read-only-documents';
import { RunMonitor } from './common/run-monitor';
import { iterateInTimeSlices } from './common/time-slices';
import { languageWorker, projectWorker, WorkerClient } from './common/worker-client';
import { BOARD_COMMANDS } from './features/board/board-commands';
import { BoardManager } from './features/board/board-manager';
import { CARD_COMMANDS } from './features/board/card-commands';
import { scheduleQueuedCards } from './features/board/queued-cards';
import { DiagramManager } from './features/diagram/diagram-manager';
import { createChatHandler } from './features/gateway/chat-participant';
import { submitRequest } from './features/gateway/request-command';
import type { GatewayServices } from './features/gateway/slash-commands';
import { GRAPH_COMMANDS, type GraphServices } from './features/graph/commands';
import { GraphDiagnostics } from './features/graph/diagnostics';
import { ExplorerManager } from './features/graph/explorer';
import { GraphWatcher } from './features/graph/graph-watcher';
import { registerMcpServerProvider } from './features/graph/mcp-provider';
import { createAgentsStatusItem } from './features/graph/status-bar';
import { registerCodeActionProvider } from './features/language/code-actions';
import { registerCodeLensProvider } from './features/language/code-lens';
import { convertWorkflow, fixAll, generateDoc } from './features/language/commands';
import { DiagnosticsManager } from './features/language/diagnostics';
import { registerNavigationProviders } from './features/language/navigation';
import { optimizePrompt, sendTraces } from './features/learning/commands';
import { answerRequest, completeMerge, dismissItem, type RunServices } from './features/runs/answer-commands';
import { AttentionView } from './features/runs/attention-view';
import { applyRunChanges, cleanRunWorkspaces, showRunChanges } from './features/runs/change-commands';
import { createEngineHost } from './features/runs/engine-callbacks';
import { readMergeInput } from './features/runs/merge-editor';
import { registerResumePrompt } from './features/runs/notifications';
import {
  cancelSelectedRun,
  simulateWorkflow,
  resumeRun,
  runWorkflow,
  showDiagram,
  showLog,
} from './features/runs/run-commands';
import { trackWorkflowPresence, RunsTree } from './features/runs/runs-tree';
import { createRunsStatusItem } from './features/runs/status-bar';
import { describeInit, runDiagnostics, runInitCommand, initializeProject } from './features/setup/commands';
import { installTerminalCommand } from './features/setup/terminal-path';
import { TRACE_COMMANDS } from './features/trace/commands';
import { TraceManager } from './features/trace/trace-manager';

type CommandServices = RunServices & GraphServices & GatewayServices;

const COMMANDS: Record<string, (services: CommandServices, target: unknown) => unknown> = {
  ...{ init: runInitCommand, doctor: runDiagnostics, generateDoc, fixAll, convert: convertWorkflow },
  ...{ run: runWorkflow, dryRun: simulateWorkflow, resume: resumeRun, cancel: cancelSelectedRun, showDiagram, showLog },
  ...{
    answer: answerRequest,
    completeMerge,
    dismiss: dismissItem,
    diff: showRunChanges,
    apply: applyRunChanges,
    clean: cleanRunWorkspaces,
  },
  // The same command with no icon, so that the merge editor's title bar shows its label.
  completeActiveMerge: completeMerge,
  ...{ optimize: optimizePrompt, sendTraces, request: submitRequest },
  ...CARD_COMMANDS,
  ...BOARD_COMMANDS,
  ...GRAPH_COMMANDS,
  ...TRACE_COMMANDS,
};

/** The entry points to which `main.ts` forwards VS Code's calls. */
export interface Features {
  diagrams: DiagramManager;
  boards: BoardManager;
  explorers: ExplorerManager;
  traces: TraceManager;
  executeCommand(command: string, target: unknown): Promise<void>;
  handleChatRequest: vscode.ChatRequestHandler;
  readMergeInput(uri: vscode.Uri): Promise<Uint8Array>;
  stop(): Promise<unknown>;
}

/** Creates the features and connects them. Yields to the event loop between steps, so other extensions are not blocked. */
export async function startFeatures(context: vscode.ExtensionContext): Promise<Features> {
  void runWithErrorReporting(undefined, () => installTerminalCommand(context));
  await yieldToEventLoop();
  const projects = new ProjectRegistry();
  await iterateInTimeSlices(projects.listProjects(), (project) => project.config);
  await yieldToEventLoop();
  const monitor = new RunMonitor(projects);
  const diagrams = new DiagramManager(context.extensionUri, projects, monitor);
  const attentionView = new AttentionView(monitor, context.workspaceState);
  const diagnostics = new DiagnosticsManager(context.extensionUri, projects);
  const engine = new WorkerClient('engine', createEngineHost(projects, monitor, diagrams));
  const boards = new BoardManager(context.extensionUri, projects, engine);
  const graphWatcher = new GraphWatcher(projects);
  const explorers = new ExplorerManager(context.extensionUri, projects, graphWatcher);
  const graphDiagnostics = new GraphDiagnostics(context.extensionUri, projects, graphWatcher);
  const traces = new TraceManager(context.extensionUri, projects);
  const services: CommandServices = {
    projects,
    monitor,
    diagrams,
    traces,
    attentionView,
    boards,
    engine,
    explorers,
    graphDiagnostics,
    initializeProject: async (project, hosts) => describeInit(await initializeProject(services, project, hosts)),
  };
  context.subscriptions.push(
    projects,
    monitor,
    diagrams,
    traces,
    attentionView,
    boards,
    graphWatcher,
    explorers,
    graphDiagnostics,
    scheduleQueuedCards(services),
    new RunsTree(projects, monitor),
    trackWorkflowPresence(projects),
    createRunsStatusItem(monitor, attentionView),
    registerResumePrompt(monitor, context.workspaceState),
    registerCodeLensProvider(projects),
    registerRevisionProvider(),
    registerReadOnlyTextProvider(),
    diagnostics,
    registerCodeActionProvider(context.extensionUri, projects),
    registerNavigationProviders(projects),
    createAgentsStatusItem(projects, graphWatcher),
    registerMcpServerProvider(context.extensionUri, projects, graphWatcher),
  );
  return {
    diagrams,
    boards,
    explorers,
    traces,
    handleChatRequest: createChatHandler(services),
    readMergeInput,
    stop: () => Promise.all([engine, languageWorker, projectWorker].map((worker) => worker.stop())),
    executeCommand: (command, target) =>
      runWithErrorReporting(undefined, () => COMMANDS[command.replace('batuta.', '')]?.(services, target)),
  };
}
