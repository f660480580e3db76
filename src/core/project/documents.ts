import { CONFIG_FILE } from './config';
import type { Project } from './project';

/** `stray` is a Markdown file in a workflow directory, or a YAML file in a task directory. */
export type DocumentKind = 'workflow' | 'task' | 'agent' | 'story' | 'task-doc' | 'workflow-doc' | 'stray' | 'config';

const KIND_BY_DOC_DIRECTORY = {
  'docs/stories': 'story',
  'docs/tasks': 'task-doc',
  'docs/workflows': 'workflow-doc',
} as const;
const KIND_BY_RESOURCE = { workflows: 'workflow', tasks: 'task', agents: 'agent' } as const;

const listWorkflowAndTaskDirectories = (project: Project): string[] => [
  ...project.listResourceDirectories('workflows'),
  ...project.listResourceDirectories('tasks'),
];

/** Classifies `file` by its path. Returns undefined for a file that Batuta ignores. */
export function getDocumentKind(project: Project, file: string): DocumentKind | undefined {
  if (file === CONFIG_FILE) return 'config';
  if (!/\.(md|ya?ml)$/i.test(file)) return undefined;
  const resourceKind = project.getResourceKind(file);
  if (resourceKind) return KIND_BY_RESOURCE[resourceKind];
  const docEntry = /\.md$/i.test(file)
    ? Object.entries(KIND_BY_DOC_DIRECTORY).find(([directory]) => file.startsWith(`${directory}/`))
    : undefined;
  return (
    docEntry?.[1] ??
    (listWorkflowAndTaskDirectories(project).some((directory) => file.startsWith(`${directory}/`))
      ? 'stray'
      : undefined)
  );
}

/** Lists every file that has a `DocumentKind`, sorted. */
export function listDocuments(project: Project): string[] {
  const candidateFiles = [...listWorkflowAndTaskDirectories(project), ...Object.keys(KIND_BY_DOC_DIRECTORY)].flatMap(
    (directory) => project.listFilesRecursively(directory),
  );
  const agentFiles = project.listResources('agents').map(({ file }) => file);
  const configFiles = project.readText(CONFIG_FILE) || project.getReadError(CONFIG_FILE) ? [CONFIG_FILE] : [];
  return [...new Set([...configFiles, ...candidateFiles, ...agentFiles])]
    .filter((file) => getDocumentKind(project, file))
    .sort();
}

/** True if `directory` is a source directory of the project, or a descendant or an ancestor of one. */
export function overlapsSourceDirectory(project: Project, directory: string): boolean {
  const sourceDirectories = [
    ...listWorkflowAndTaskDirectories(project),
    ...project.listResourceDirectories('agents'),
    ...Object.keys(KIND_BY_DOC_DIRECTORY),
    ...Object.values(project.config.graph.directories),
  ];
  return sourceDirectories.some(
    (sourceDirectory) =>
      `${sourceDirectory}/`.startsWith(`${directory}/`) || directory.startsWith(`${sourceDirectory}/`),
  );
}
