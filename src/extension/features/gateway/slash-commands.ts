import * as vscode from 'vscode';
import { RunStore } from '../../../app/runs/cancel';
import { describeMetrics } from '../../../core/board/health';
import { HOST_NAMES, type HostName } from '../../../core/gateway/hosts';
import { escapeMarkdownLine } from '../../../core/gateway/escape-markdown';
import type { Project } from '../../../core/project/project';
import { getHealthLabel } from '../../../protocol/labels';
import { requireTrust } from '../../common/messages';
import { pickBoard, pickProject } from '../../common/pickers';
import type { FeatureServices } from '../../common/services';
import { projectWorker } from '../../common/worker-client';

const { t } = vscode.l10n;

export interface GatewayServices extends FeatureServices {
  /** Prompts for the project's settings, writes its starter files, and returns a summary for the user. */
  initializeProject(project: Project, hosts: HostName[]): Promise<string>;
}

/** Resolves to the reply in Markdown. `argumentText` is the text after the slash command. */
type SlashCommandHandler = (services: GatewayServices, argumentText: string) => string | Promise<string>;

export const formatBulletList = (lines: string[]): string =>
  lines.map((line) => `- ${escapeMarkdownLine(line)}`).join('\n');

export function formatHelp(): string {
  return [
    t('Tell me what you want. I answer a question, and turn work into cards that wait for you to start them.'),
    formatBulletList([
      t('A card id, such as `T0007`, goes straight to that card.'),
      t('`/auto` classifies a request, as I do with no command.'),
      t('`/start` sets the project up. Add `claude`, `codex` or `copilot` to export the roles for it.'),
      t("`/status` reports the board's health."),
      t('`/kanban` opens the board.'),
      t('`/trace` opens the trace of the latest run, or of the one that you name.'),
    ]),
  ].join('\n\n');
}

/** The slash commands that call no model. */
export const SLASH_COMMANDS: Record<string, SlashCommandHandler> = {
  help: formatHelp,

  async start(services, argumentText) {
    const hosts = HOST_NAMES.filter((host) => argumentText.toLowerCase().includes(host));
    const summary = await services.initializeProject(await pickProject(services), hosts);
    return `${escapeMarkdownLine(summary)} ${t('No card was started.')}`;
  },

  async status(services) {
    requireTrust();
    const status = await projectWorker.getService(await pickBoard(services, undefined)).board.checkStatus();
    const alerts = status.alerts.map(({ card, code, message }) => `${card ?? code}: ${message}`);
    return `**${t('Board health: {0}', getHealthLabel(status.health, t))}**\n\n${formatBulletList([...describeMetrics(status, t), ...alerts])}`;
  },

  async kanban(services) {
    await services.boards.showTab(await pickProject(services));
    return t('The board is open.');
  },

  async trace(services, argumentText) {
    const { root } = await pickProject(services);
    await services.monitor.refresh();
    const run = argumentText
      ? RunStore.getInstance(root).find(argumentText).id
      : services.monitor.runs.find((candidate) => candidate.root === root)?.id;
    if (run === undefined) return t('There are no runs yet.');
    await services.traces.show({ root, run });
    return escapeMarkdownLine(t('The trace of {0} is open.', run));
  },
};
