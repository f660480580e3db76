import * as vscode from 'vscode';
import { version } from '../../../../package.json';
import { hasChoreography } from '../../../core/graph/sources';
import type { Project } from '../../../core/project/project';
import { getProjectLabel, type ProjectRegistry } from '../../common/project-registry';
import type { GraphWatcher } from './graph-watcher';
import { hasSubagent } from '../../../app/project/export-roles';

const hasGraph = (project: Project): boolean =>
  hasChoreography(project) || project.listResources('workflows').length + project.listResources('tasks').length > 0;

/** Copilot's reviewer has no shell, so it moves cards through the server. */
const hasRoles = (root: string): boolean => hasSubagent(root, 'copilot', 'reviewer');

/** Registers an MCP server with VS Code's agent mode for each project that has a graph or exported roles. */
export function registerMcpServerProvider(
  extensionUri: vscode.Uri,
  projects: ProjectRegistry,
  graphWatcher: GraphWatcher,
): vscode.Disposable {
  const changeEmitter = new vscode.EventEmitter<void>();
  const listServerDefinitions = (): vscode.McpStdioServerDefinition[] =>
    projects
      .listProjects()
      .filter((project) => hasGraph(project) || hasRoles(project.root))
      .map(({ root, config }, _i, eligibleProjects) => {
        const label =
          eligibleProjects.length > 1
            ? `${config.graph.serverName} (${getProjectLabel(root)})`
            : config.graph.serverName;
        // Runs on the editor's own Node, so that the user needs no installation.
        const server = new vscode.McpStdioServerDefinition(
          label,
          process.execPath,
          [vscode.Uri.joinPath(extensionUri, 'dist', 'mcp.js').fsPath, ...(hasRoles(root) ? ['--board'] : [])],
          { ELECTRON_RUN_AS_NODE: '1' },
          version,
        );
        server.cwd = vscode.Uri.file(root);
        return server;
      });
  return vscode.Disposable.from(
    changeEmitter,
    vscode.workspace.onDidChangeWorkspaceFolders(() => changeEmitter.fire()),
    graphWatcher.onDidChange(() => changeEmitter.fire()),
    projects.onDidChange(
      ({ file, isCreatedOrDeleted }) => isCreatedOrDeleted && file.startsWith('.github') && changeEmitter.fire(),
    ),
    vscode.lm.registerMcpServerDefinitionProvider('batuta.graph', {
      onDidChangeMcpServerDefinitions: changeEmitter.event,
      provideMcpServerDefinitions: listServerDefinitions,
    }),
  );
}
