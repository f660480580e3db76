import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isMap, parseDocument } from 'yaml';
import { CONFIG_FILE, DEFAULT_RUNNER, type RunnerConfig } from '../../core/project/config';
import { listAllowedCommands, listSetupCommands } from '../../core/project/packages';
import { type Project, RESOURCE_KINDS } from '../../core/project/project';
import { isEnvFile } from '../../core/project/setup';
import { listPackages } from '../project/packages';
import { assertValidConfig } from '../project/open';
import type { HostName } from '../../core/gateway/hosts';
import { type RoleExportResult, exportRoles } from '../project/export-roles';

const TEMPLATES_DIRECTORY = join(__dirname, '..', 'templates');

export interface InitRequest {
  /** Without a runner, command stages still run, and agent stages report that they need one. */
  runner?: RunnerConfig;
  /** Commands that the user has confirmed agents may run. */
  allow: string[];
  /** Hosts to export the roles for, in addition to those that the project uses. */
  hosts?: HostName[];
}

/** Returns the project's test and lint commands, as a suggestion for the agents' allow-list. */
export function suggestAllowedCommands(project: Project): string[] {
  return listAllowedCommands(listPackages(project, 'workspace'));
}

/** Adds the starter files that the project lacks, and exports the roles. Overwrites none of the user's files. */
export function initProject(project: Project, request: InitRequest): RoleExportResult {
  const config = createConfigText(project, request);
  const files = new Map<string, string>(config === project.readText(CONFIG_FILE) ? [] : [[CONFIG_FILE, config]]);
  for (const resourceKind of RESOURCE_KINDS) {
    for (const name of readdirSync(join(TEMPLATES_DIRECTORY, resourceKind))) {
      // A starter file must not shadow a task or agent of the same name in another resource directory.
      const existingResource =
        resourceKind === 'workflows'
          ? project.findWorkflows(name.replace('.yaml', ''))[0]
          : project.findResource(resourceKind, name, '');
      if (!existingResource)
        files.set(
          `.aios-core/${resourceKind}/${name}`,
          readFileSync(join(TEMPLATES_DIRECTORY, resourceKind, name), 'utf8'),
        );
    }
  }
  for (const [file, text] of files) {
    const path = join(project.root, file);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
  for (const file of files.keys()) project.invalidatePath(file);
  const { writtenFiles, preservedFiles } = exportRoles(project, request.hosts);
  return { writtenFiles: [...files.keys(), ...writtenFiles], preservedFiles };
}

/** Returns the `setup` and `carry` settings that a new worktree needs to run the project's tests. */
export function deriveWorktreeSetup(project: Project): { setup: string[]; carry: string[] } {
  return {
    setup: listSetupCommands(listPackages(project, 'workspace')),
    carry: readdirSync(project.root).filter(isEnvFile),
  };
}

/**
 * Returns the config with the requested runner and commands, and any missing derived settings. Preserves existing
 * comments and settings.
 */
function createConfigText(project: Project, { runner, allow }: InitRequest): string {
  assertValidConfig(project);
  const text = project.readText(CONFIG_FILE) || readFileSync(join(TEMPLATES_DIRECTORY, 'config.yaml'), 'utf8');
  const addedCommands = allow.filter((command) => !project.config.allow.includes(command));
  const currentRunner = project.config.runners.get(DEFAULT_RUNNER);
  const isRunnerChanged =
    runner &&
    (runner.type !== currentRunner?.type || runner.preset !== currentRunner.preset || runner.command !== undefined);
  const derivedSettings = Object.entries(deriveWorktreeSetup(project)).filter(
    ([key, items]) => items.length > 0 && !Object.hasOwn(project.readYaml(CONFIG_FILE).data ?? {}, key),
  );
  if (!isRunnerChanged && addedCommands.length + derivedSettings.length === 0) return text;
  const document = parseDocument(text);
  if (isRunnerChanged) {
    if (!isMap(document.get('runners'))) document.set('runners', document.createNode({}));
    document.setIn(['runners', DEFAULT_RUNNER], document.createNode(runner, { flow: true }));
  }
  if (addedCommands.length > 0) document.set('allow', [...project.config.allow, ...addedCommands]);
  for (const [key, items] of derivedSettings) document.set(key, items);
  return document.toString({ lineWidth: 0 });
}
