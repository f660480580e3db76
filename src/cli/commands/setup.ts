import { type Command, Option } from '@commander-js/extra-typings';
import { initProject, suggestAllowedCommands } from '../../app/setup/init';
import { openProject } from '../../app/project/open';
import { OperationError } from '../../core/base/errors/operation-error';
import {
  CONFIG_FILE,
  DEFAULT_RUNNER,
  PRESET_NAMES,
  type PresetName,
  RUNNER_TYPES,
  type RunnerConfig,
  type RunnerType,
} from '../../core/project/config';
import type { Project } from '../../core/project/project';
import { appendOptionValue, setExitCode, openCurrentProject, jsonOption } from '../common/options';
import {
  promptOrExit,
  confirmAtTerminal,
  EXIT_CODES,
  isInteractive,
  formatStatusIcon,
  stripControlCharacters,
  printToStdout,
  printJson,
  printToStderr,
} from '../common/terminal';
import { type HostName, HOST_NAMES } from '../../core/gateway/hosts';
import { findPossiblyMissingProgram, listRunnerChoices } from '../../app/project/runner-choices';
import { checkPrograms, checkFiles } from '../../app/setup/doctor';
import { serializeDoctorCheck, serializeInitResult } from '../../app/setup/setup-json';

interface InitFlags {
  runner?: RunnerType | PresetName | 'none';
  command?: string;
  allow?: string[];
  host?: HostName[];
  json?: boolean;
}

async function runInitCommand(project: Project, flags: InitFlags): Promise<number> {
  const shouldPrompt =
    isInteractive() &&
    flags.runner === undefined &&
    flags.command === undefined &&
    !project.config.runners.has(DEFAULT_RUNNER);
  const runner = shouldPrompt ? await promptForRunner(project) : createRunnerConfig(flags);
  const suggestedCommands = shouldPrompt && runner && !flags.allow ? suggestAllowedCommands(project) : [];
  const isConfirmed =
    suggestedCommands.length > 0 &&
    (await confirmAtTerminal(`May agents run these without asking: ${suggestedCommands.join(', ')}?`));
  const allow = isConfirmed ? suggestedCommands : (flags.allow ?? []);
  const { writtenFiles, preservedFiles } = initProject(project, { runner, allow, hosts: flags.host });
  if (flags.json) printJson(serializeInitResult({ writtenFiles, preservedFiles }));
  else
    printToStdout(writtenFiles.length > 0 ? writtenFiles.map((file) => `wrote ${file}`).join('\n') : 'Nothing to add.');
  for (const file of preservedFiles)
    printToStderr(`Left ${file} as it is, since it has your edits. To get Batuta's, delete it.`);
  if (project.root !== process.cwd())
    printToStderr(`That is in ${project.root}. For a project of its own here: batuta init --here`);
  const defaultRunner = project.config.runners.get(DEFAULT_RUNNER);
  const missingProgramName = defaultRunner && findPossiblyMissingProgram(defaultRunner, project.root);
  if (!defaultRunner)
    printToStderr('No runner is set. To run agents: batuta init --runner claude (see --help for the others).');
  else if (missingProgramName)
    printToStderr(`"${missingProgramName}" is not installed or not on PATH. Install it before you run agents.`);
  printToStderr('Next: "batuta run hello", which needs no agent, then "batuta run review".');
  printToStderr('For a first card, commit, then: batuta card create --title "…" --criteria "…" --in-scope src');
  return EXIT_CODES.done;
}

/** Defaults to the enclosing project, because messages that suggest `batuta init` can appear in any subdirectory. */
function selectProjectToInit(useWorkingDirectory: boolean | undefined): Project {
  const enclosingProject = openCurrentProject();
  return !useWorkingDirectory && enclosingProject.readText(CONFIG_FILE) ? enclosingProject : openProject(process.cwd());
}

const isPreset = (name: string): name is PresetName => PRESET_NAMES.some((preset) => preset === name);

function createRunnerConfig({
  command,
  runner = command === undefined ? 'none' : 'command',
}: InitFlags): RunnerConfig | undefined {
  if ((runner === 'command' || runner === 'acp') && !command)
    throw new OperationError('runner-command-required', { runnerType: runner });
  if (runner === 'vscode-lm' && command) throw new OperationError('runner-command-unexpected', { runnerType: runner });
  if (runner === 'none') return undefined;
  return isPreset(runner) ? { type: 'acp', preset: runner, command } : { type: runner, command };
}

async function promptForRunner({ root }: Project): Promise<RunnerConfig | undefined> {
  const choices = await listRunnerChoices(root);
  const labels = [
    ...choices.map(({ runner, label, isAvailable }) =>
      isAvailable
        ? label
        : `${label} (${runner.type === 'vscode-lm' ? 'only for runs that start in VS Code' : 'not installed'})`,
    ),
    'Another agent, which speaks the Agent Client Protocol',
    'Another program, which takes the prompt on stdin',
    'None for now',
  ];
  printToStderr(
    ['Select an agent runner:', ...labels.map((label, labelIndex) => `  ${labelIndex + 1}. ${label}`)].join('\n'),
  );
  let index = -1;
  while (!labels[index]) index = Number(await promptOrExit(`Choose 1-${labels.length}:`)) - 1;
  const runner = (['acp', 'command'] as const)[index - choices.length];
  return runner ? createRunnerConfig({ runner, command: await promptOrExit('Command:') }) : choices[index]?.runner;
}

async function runDoctorCommand(project: Project, { json }: { json?: boolean }): Promise<number> {
  const checks = [...(await checkPrograms(project)), ...checkFiles(project)];
  const iconStatuses = { ok: 'succeeded', warning: 'interrupted', error: 'failed' } as const;
  const lines = checks.map(
    ({ name, status, detail }) =>
      `${formatStatusIcon(iconStatuses[status], process.stdout)} ${stripControlCharacters(`${name}: ${detail}`).replaceAll('\n', '\n    ')}`,
  );
  if (json) printJson(checks.map(serializeDoctorCheck));
  else printToStdout(lines.join('\n'));
  return checks.some(({ status }) => status === 'error') ? EXIT_CODES.failed : EXIT_CODES.done;
}

export function addSetupCommands(program: Command): void {
  program
    .command('init')
    .description('add starter agents, tasks and workflows to this project, and choose a runner')
    .addOption(
      new Option('--runner <type>', 'the agent runner').choices([...RUNNER_TYPES, ...PRESET_NAMES, 'none'] as const),
    )
    .option('--command <line>', 'the program of a command or acp runner')
    .option('--allow <command>', 'a command that agents may run (repeatable)', appendOptionValue)
    .addOption(new Option('--host <hosts...>', 'export the roles as subagents for these too').choices(HOST_NAMES))
    .option('--here', 'make this folder a project of its own, inside another')
    .addOption(jsonOption)
    .action((flags) => setExitCode(runInitCommand(selectProjectToInit(flags.here), flags)));

  program
    .command('doctor')
    .description('check the runners, the config and every workflow')
    .addOption(jsonOption)
    .action((flags) => setExitCode(runDoctorCommand(openCurrentProject(), flags)));
}
