import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HOST_NAMES, type HostName, HOSTS, renderWithFrontMatter } from '../../core/gateway/hosts';
import { matchesDigestStamp, appendDigestStamp, normalizeLineEndings } from '../../core/gateway/digest-stamp';
import { buildGatewaySkill, getSubagentName, buildSubagents } from '../../core/gateway/subagents';
import { type TechStack, detectTechStack } from '../../core/gateway/tech-stack';
import type { Project } from '../../core/project/project';
import { readText, rewriteText } from '../../system/fs/text';
import { listSourceEntries } from '../../system/fs/walk';

export interface RoleExportResult {
  writtenFiles: string[];
  /** Files that the user edited or created, which are not overwritten. */
  preservedFiles: string[];
}

/** Writes the role subagents and the gateway skill for `requestedHosts`, and for the hosts that the project uses. */
export function exportRoles({ root, config }: Project, requestedHosts: HostName[] = []): RoleExportResult {
  const isInUse = (host: HostName): boolean =>
    [...config.runners.values()].some(({ type }) => type === host) ||
    HOSTS[host].markerPaths.some((path) => existsSync(join(root, path)));
  const agents = buildSubagents(config.board, detectTechStacks(root));
  const skill = buildGatewaySkill(config.board);
  const files = HOST_NAMES.filter((name) => requestedHosts.includes(name) || isInUse(name)).flatMap((name) => {
    const host = HOSTS[name];
    return [
      ...agents.map((agent) => ({
        file: host.getSubagentPath(agent.name),
        text: host.renderSubagent(agent, config.graph.serverName),
      })),
      { file: `${host.skillsDirectory}/${skill.name}/SKILL.md`, text: renderWithFrontMatter(skill) },
    ];
  });
  const result: RoleExportResult = { writtenFiles: [], preservedFiles: [] };
  for (const { file, text } of files) {
    const [currentText, newText] = [readText(join(root, file)), appendDigestStamp(file, text)];
    if (currentText && ('error' in currentText || !matchesDigestStamp(currentText.value))) {
      result.preservedFiles.push(file);
    } else if (!currentText || normalizeLineEndings(currentText.value) !== newText) {
      rewriteText(join(root, file), newText, { fsync: false });
      result.writtenFiles.push(file);
    }
  }
  return result;
}

export function hasSubagent(root: string, host: HostName, role: string): boolean {
  return existsSync(join(root, HOSTS[host].getSubagentPath(getSubagentName(role))));
}

function detectTechStacks(root: string): TechStack[] {
  const directories = listSourceEntries(root).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
  return ['.', ...directories.sort()].map((directory) =>
    detectTechStack(directory, (path) => {
      const text = readText(join(root, directory, path));
      return text && ('value' in text ? text.value : '');
    }),
  );
}
