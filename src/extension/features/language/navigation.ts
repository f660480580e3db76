import * as vscode from 'vscode';
import { isOperationError } from '../../../core/base/errors/operation-error';
import type { CompletionEntry } from '../../../core/language/complete';
import type { TaskStep } from '../../../core/markdown/steps';
import type { Project } from '../../../core/project/project';
import { formatEditorError } from '../../../protocol/error-advice';
import type { ProjectRegistry } from '../../common/project-registry';
import { toProjectUri } from '../../common/reveal';
import { languageWorker } from '../../common/worker-client';
import { DOCUMENT_SELECTOR, toEditorLocation, toEditorRange } from './ranges';

const { CompletionItemKind: Kind } = vscode;
const COMPLETION_KINDS: Record<CompletionEntry['kind'], vscode.CompletionItemKind> = {
  key: Kind.Property,
  choice: Kind.EnumMember,
  task: Kind.File,
  agent: Kind.User,
  workflow: Kind.Module,
  stage: Kind.Reference,
  value: Kind.Variable,
  snippet: Kind.Snippet,
};

/** Registers the providers for completion, hover, definitions, references, rename and a task's outline. */
export function registerNavigationProviders(projects: ProjectRegistry): vscode.Disposable {
  const adaptOffsetHandler =
    <T>(handler: (project: Project, file: string, offset: number) => T) =>
    (document: vscode.TextDocument, position: vscode.Position): T | undefined => {
      const projectFile = projects.syncDocument(document);
      return projectFile && handler(projectFile.project, projectFile.file, document.offsetAt(position));
    };

  const { languages } = vscode;
  return vscode.Disposable.from(
    languages.registerCompletionItemProvider(
      DOCUMENT_SELECTOR,
      { provideCompletionItems: adaptOffsetHandler(getCompletionItems) },
      '`',
      '[',
      '@',
    ),
    languages.registerHoverProvider(DOCUMENT_SELECTOR, { provideHover: adaptOffsetHandler(getHover) }),
    languages.registerDefinitionProvider(DOCUMENT_SELECTOR, {
      provideDefinition: adaptOffsetHandler(async (project, file, offset) => {
        const definitions = await languageWorker.getService(project).findDefinitions(file, offset);
        return definitions?.to.map((target) => ({
          originSelectionRange: toEditorRange(project, definitions.from),
          targetUri: toProjectUri(project.root, target.file),
          targetRange: toEditorRange(project, target),
        }));
      }),
    }),
    languages.registerReferenceProvider(DOCUMENT_SELECTOR, {
      provideReferences: (document, position, { includeDeclaration }) =>
        adaptOffsetHandler(async (project, file, offset) =>
          (await languageWorker.getService(project).findReferences(file, offset))?.flatMap(({ defines, range }) =>
            defines && !includeDeclaration ? [] : toEditorLocation(project, range),
          ),
        )(document, position),
    }),
    languages.registerRenameProvider(DOCUMENT_SELECTOR, {
      prepareRename: adaptOffsetHandler(async (project, file, offset) => {
        const reference = await languageWorker.getService(project).findReferenceAt(file, offset);
        return (
          reference && {
            range: toEditorRange(project, reference.range),
            placeholder: reference.name.replace(/^@|^.*\/|\.md$/g, ''),
          }
        );
      }),
      provideRenameEdits: (document, position, name) =>
        adaptOffsetHandler((project, file, offset) =>
          createRenameEdit(project, file, offset, name.trim()).catch(throwTranslated),
        )(document, position),
    }),
    languages.registerDocumentSymbolProvider(
      { scheme: 'file', pattern: '**/{tasks,Tasks,TASKS}/**/*.{md,MD}' },
      {
        async provideDocumentSymbols(document) {
          const { project, file = '' } = projects.syncDocument(document) ?? {};
          return (
            project &&
            (await languageWorker.getService(project).listTaskSteps(file))?.map((step) =>
              toDocumentSymbol(project, step),
            )
          );
        },
      },
      { label: vscode.l10n.t('Task steps') },
    ),
  );
}

async function getCompletionItems(
  project: Project,
  file: string,
  offset: number,
): Promise<vscode.CompletionItem[] | undefined> {
  const completions = await languageWorker.getService(project).getCompletions(file, offset);
  return completions?.items.map(({ kind, label, detail, snippet }) => {
    const item = new vscode.CompletionItem(
      { label, description: kind === 'key' ? undefined : detail },
      COMPLETION_KINDS[kind],
    );
    item.documentation = detail;
    item.range = toEditorRange(project, { file, ...completions });
    if (snippet) item.insertText = new vscode.SnippetString(snippet);
    if (snippet && kind === 'key') item.command = { title: '', command: 'editor.action.triggerSuggest' };
    return item;
  });
}

async function getHover(project: Project, file: string, offset: number): Promise<vscode.Hover | undefined> {
  const hover = await languageWorker.getService(project).getHover(file, offset);
  if (!hover) return undefined;
  const text = new vscode.MarkdownString('**').appendText(hover.title).appendMarkdown('**\n\n');
  for (const line of hover.lines) text.appendText(line).appendMarkdown('  \n');
  return new vscode.Hover(text, toEditorRange(project, hover.range));
}

async function createRenameEdit(
  project: Project,
  file: string,
  offset: number,
  name: string,
): Promise<vscode.WorkspaceEdit> {
  const { ranges = [], moves = [] } = (await languageWorker.getService(project).planRename(file, offset, name)) ?? {};
  const edit = new vscode.WorkspaceEdit();
  for (const range of ranges) edit.replace(toProjectUri(project.root, range.file), toEditorRange(project, range), name);
  for (const { from, to } of moves) edit.renameFile(toProjectUri(project.root, from), toProjectUri(project.root, to));
  return edit;
}

function toDocumentSymbol(
  project: Project,
  { title, number, headingRange, fullRange, children }: TaskStep,
): vscode.DocumentSymbol {
  const name = [number, title].filter(Boolean).join('. ') || '…';
  const symbol = new vscode.DocumentSymbol(
    name,
    '',
    vscode.SymbolKind.Event,
    toEditorRange(project, fullRange),
    toEditorRange(project, headingRange),
  );
  symbol.children = children.map((child) => toDocumentSymbol(project, child));
  return symbol;
}

/** VS Code itself shows the message of a provider's error, so it is translated here. */
function throwTranslated(error: unknown): never {
  throw isOperationError(error) ? new Error(formatEditorError(error, vscode.l10n.t), { cause: error }) : error;
}
