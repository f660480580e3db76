import { type Command, Option } from '@commander-js/extra-typings';
import { version } from '../../../package.json';
import { lintProject, writeWorkflowDoc } from '../../app/lint/lint';
import { findWorkflow, loadWorkflow } from '../../app/workflows/load';
import type { Project } from '../../core/project/project';
import { type LocatedDiagnostic, type Severity } from '../../core/base/diagnostic';
import { setExitCode, openCurrentProject, jsonOption } from '../common/options';
import {
  EXIT_CODES,
  stripControlCharacters,
  printToStdout,
  printDiagnostics,
  printJson,
  printToStderr,
  printDiagnosticsToStderr,
} from '../common/terminal';
import { convertWorkflow } from '../../app/workflows/convert';
import { serializeConvertResult, serializeDiagnostic, serializeDocResult } from '../../app/workflows/workflow-json';
import { lintFile } from '../../core/lint/lint';

const LINT_FORMATS = ['text', 'json', 'sarif', 'github'] as const;
type LintFormat = (typeof LINT_FORMATS)[number];

const PRINTERS: Record<LintFormat, (findings: LocatedDiagnostic[]) => void> = {
  json: (findings) => printJson(findings.map(serializeDiagnostic)),
  sarif: (findings) => printJson(createSarifLog(findings)),
  text: printDiagnostics,
  github: (findings) => printLines(findings.map(formatGitHubAnnotation)),
};

interface LintFlags {
  fix?: boolean;
  json?: boolean;
  format?: LintFormat;
  strict?: boolean;
}

function runLintCommand(
  paths: string[],
  { fix = false, json, format = json ? 'json' : 'text', strict }: LintFlags,
): number {
  const { findings, checked, fixed, skippedPaths } = lintProject(process.cwd(), paths, fix);
  PRINTERS[format](findings);
  const countFindings = (severity: Severity): number =>
    findings.filter((finding) => finding.severity === severity).length;
  const formatCountedNoun = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
  for (const path of skippedPaths)
    printToStderr(
      stripControlCharacters(
        `Nothing to lint in ${path}: it holds no workflow, task, agent or story in a folder that Batuta reads.`,
      ),
    );
  for (const file of fixed) printToStderr(stripControlCharacters(`Fixed ${file}`));
  printToStderr(
    `${formatCountedNoun(checked, 'file')}: ${(['error', 'warning', 'hint'] as const).map((severity) => formatCountedNoun(countFindings(severity), severity)).join(', ')}`,
  );
  return countFindings('error') + (strict ? countFindings('warning') : 0) > 0 ? EXIT_CODES.failed : EXIT_CODES.done;
}

function runDocCommand(project: Project, target: string, { json }: { json?: boolean }): number {
  const file = writeWorkflowDoc(loadWorkflow(project, findWorkflow(project, target, process.cwd())));
  if (json) printJson(serializeDocResult(file));
  else printToStdout(`wrote ${file}`);
  return EXIT_CODES.done;
}

function printLines(lines: string[]): void {
  if (lines.length > 0) printToStdout(lines.join('\n'));
}

function formatGitHubAnnotation({
  file,
  line,
  column,
  endLine,
  endColumn,
  rule,
  severity,
  message,
}: LocatedDiagnostic): string {
  const escapeCharacters = (text: string, pattern: RegExp): string =>
    text.replace(pattern, (char) => encodeURIComponent(char));
  // GitHub takes columns only within one line.
  const columns = line === endLine ? `,col=${column},endColumn=${endColumn}` : '';
  const properties = `file=${escapeCharacters(file, /[%\r\n:,]/g)},line=${line},endLine=${endLine}${columns},title=${rule}`;
  return `::${severity === 'hint' ? 'notice' : severity} ${properties}::${escapeCharacters(message, /[%\r\n]/g)}`;
}

function createSarifLog(findings: LocatedDiagnostic[]): object {
  const rules = [...new Set(findings.map(({ rule }) => rule))].sort().map((id) => ({ id }));
  const results = findings.map(({ file, line, column, endLine, endColumn, rule, severity, message }) => ({
    ruleId: rule,
    level: severity === 'hint' ? 'note' : severity,
    message: { text: message },
    locations: [
      {
        physicalLocation: {
          artifactLocation: { uri: file.split('/').map(encodeURIComponent).join('/') },
          region: { startLine: line, startColumn: column, endLine, endColumn },
        },
      },
    ],
  }));
  return {
    version: '2.1.0',
    runs: [{ tool: { driver: { name: 'batuta', version, rules } }, columnKind: 'utf16CodeUnits', results }],
  };
}

export function addLintCommands(program: Command): void {
  program
    .command('convert')
    .description("write an AIOS or BMAD workflow in Batuta's dialect, beside the original")
    .argument('<workflow>', "the workflow's id or file")
    .addOption(jsonOption)
    .action((target, flags) => {
      const project = openCurrentProject();
      const file = convertWorkflow(project, findWorkflow(project, target, process.cwd()));
      const forkHints = lintFile(project, file)
        .filter(({ rule }) => rule === 'could-fork')
        .map((diagnostic) => project.locateDiagnostic(diagnostic));
      if (flags.json) printJson(serializeConvertResult(file, forkHints));
      else printToStdout(stripControlCharacters(`wrote ${file}`));
      if (!flags.json) printDiagnosticsToStderr(forkHints);
    });

  program
    .command('lint')
    .description('check tasks, stories, workflows and the config')
    .argument('[paths...]', 'files or folders; by default, the whole project')
    .option('--fix', 'make the fixes that are safe')
    .option('--strict', 'exit 1 on warnings too')
    .addOption(new Option('--format <format>', 'how to print the findings').choices(LINT_FORMATS).conflicts('json'))
    .addOption(jsonOption)
    .action((paths, flags) => setExitCode(runLintCommand(paths, flags)));

  program
    .command('doc')
    .description("write a workflow's page, with a Mermaid diagram, in docs/workflows")
    .argument('<workflow>', "the workflow's id or file")
    .addOption(jsonOption)
    .action((target, flags) => setExitCode(runDocCommand(openCurrentProject(), target, flags)));
}
