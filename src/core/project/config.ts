import * as z from 'zod/mini';
import { type BoardSettings, boardShapes, readBoardSettings } from './board-settings';
import { type GraphSettings, graphShapes, readGraphSettings } from './graph-settings';
import { DEFAULT_RULE_SEVERITIES } from './lint-rules';
import type { Diagnostic, Severity } from '../base/diagnostic';
import {
  commandSchema,
  commandListSchema,
  createIntegerSchema,
  durationSchema,
  FieldReader,
  booleanSchema,
  scalarOrListSchema,
  textSchema,
} from '../base/fields';
import { toNameKey } from '../base/name-key';
import { normalizeUserPath } from '../base/paths';
import type { YamlFile } from '../base/yaml';
import { readTestSettings, type TestStack, testsShape } from './related-tests';

export const CONFIG_FILE = '.batuta/config.yaml';
export const DEFAULT_RUNNER = 'default';

export const RUNNER_TYPES = ['claude', 'codex', 'acp', 'vscode-lm', 'command'] as const;
export type RunnerType = (typeof RUNNER_TYPES)[number];

export const PRESET_NAMES = ['gemini', 'opencode', 'copilot'] as const;
export type PresetName = (typeof PRESET_NAMES)[number];

export interface RunnerConfig {
  type: RunnerType;
  /** For `acp`, the name of a built-in launch configuration. */
  preset?: PresetName;
  /** The program that runs the agent. For `claude`, `codex` and a preset, it overrides the program on PATH. */
  command?: string | string[];
  model?: string;
}

export interface RunBudget {
  usd: number;
  /** The sum of uncached input tokens and output tokens. */
  tokens: number;
}

export const isolationSchema = z.enum(['worktree', 'none']);
type IsolationMode = z.infer<typeof isolationSchema>;

interface RunLimits {
  /** The maximum number of commands and agents that run at once. */
  parallel: number;
  /** The timeout of one attempt. */
  stageTimeoutMs: number;
  /** The number of further attempts after a failure. */
  retries: number;
  /** The maximum number of iterations of a loop. */
  loopTurns: number;
  /** How many times a failed check is sent back to the agent. */
  repairs: number;
  /** The maximum number of branches that an organizer agent may create in a fork. */
  workers: number;
  /** How long an agent may print nothing before it is flagged as idle. */
  silenceMs: number;
  /** How long a permission request waits for the user before it is denied. */
  permissionWaitMs: number;
  /** What a run may spend before it asks the user to continue. */
  budget: RunBudget;
}

export interface ProjectConfig {
  runners: Map<string, RunnerConfig>;
  /** The runner's name for each agent that does not use the default. */
  agentRunners: Map<string, string>;
  /** The model of each agent that does not use its runner's. */
  agentModels: Map<string, string>;
  /** Commands that an agent may run, in addition to its stage's checks. */
  allow: string[];
  /** Additional directories that contain `workflows/`, `tasks/` and `agents/`. The YAML key is `folders`. */
  resourceRoots: string[];
  limits: RunLimits;
  /** Applies to workflows that do not set their own. */
  isolation?: IsolationMode;
  /** Commands that install git-ignored dependencies in a new worktree. */
  setup: (string | string[])[];
  /** Globs of ignored files to copy into each worktree. */
  carry: string[];
  /** Checks share no port, database or other resource, so they may run at the same time. */
  independentChecks: boolean;
  /** Severity overrides, by lint rule. */
  rules: Map<string, Severity | 'off' | undefined>;
  board: BoardSettings;
  tests: Partial<TestStack>;
  graph: GraphSettings;
  /** The URL of the OTLP/HTTP collector that receives each run's trace. */
  otlpEndpoint?: string;
}

const AMOUNT_DESCRIPTION = 'a number of dollars above 0';
const URL_DESCRIPTION = 'a URL, such as http://localhost:4318';
const httpUrlSchema = z
  .string(URL_DESCRIPTION)
  .check(z.refine((url) => /^https?:\/\//i.test(url) && URL.canParse(url), URL_DESCRIPTION));
const severitySchema = z.enum(['off', 'hint', 'warning', 'error']);
const sectionSchema = z.record(z.string(), z.unknown(), 'a map of names');
export const configShapes = {
  config: {
    version: z.literal(1),
    runners: sectionSchema,
    agents: sectionSchema,
    allow: scalarOrListSchema,
    folders: scalarOrListSchema,
    limits: sectionSchema,
    isolation: isolationSchema,
    setup: commandListSchema,
    carry: scalarOrListSchema,
    independent_checks: booleanSchema,
    rules: sectionSchema,
    board: sectionSchema,
    tests: sectionSchema,
    graph: sectionSchema,
    otlp_endpoint: httpUrlSchema,
  },
  runner: { type: z.enum(RUNNER_TYPES), preset: z.enum(PRESET_NAMES), command: commandSchema, model: textSchema },
  agent: { runner: textSchema, model: textSchema },
  ...boardShapes,
  ...graphShapes,
  tests: testsShape,
  rules: Object.fromEntries(Object.keys(DEFAULT_RULE_SEVERITIES).map((rule) => [rule, severitySchema])),
  limits: {
    parallel: createIntegerSchema(1),
    stage_timeout: durationSchema,
    retries: createIntegerSchema(0),
    loop_turns: createIntegerSchema(1),
    repairs: createIntegerSchema(0),
    workers: createIntegerSchema(1),
    silence: durationSchema,
    permission_wait: durationSchema,
    budget_usd: z.number(AMOUNT_DESCRIPTION).check(z.gt(0, AMOUNT_DESCRIPTION)),
    budget_tokens: createIntegerSchema(1),
  },
};

/** Returns the config of a stage's runner: the stage's `runner`, else that of its `agent`, else the default runner. */
export function resolveRunnerConfig(
  config: ProjectConfig,
  { agent = '', runner, model }: { agent?: string; runner?: string; model?: string },
): RunnerConfig | undefined {
  const agentRunnerName = config.agentRunners.get(toNameKey(agent)) ?? DEFAULT_RUNNER;
  const runnerConfig = config.runners.get(runner ?? agentRunnerName);
  // An agent's configured model is specific to its configured runner, so it does not apply to another runner.
  model ??= (runner ?? agentRunnerName) === agentRunnerName ? config.agentModels.get(toNameKey(agent)) : undefined;
  return runnerConfig && model !== undefined ? { ...runnerConfig, model } : runnerConfig;
}

export function readConfig(yaml: YamlFile): { config: ProjectConfig; diagnostics: Diagnostic[] } {
  const reader = new FieldReader(yaml);
  const rootFields = reader.readFields([], yaml.data ?? {}, configShapes.config, 'the config');

  const runners = new Map<string, RunnerConfig>();
  for (const [name, raw] of Object.entries(rootFields.runners ?? {})) {
    const path = ['runners', name];
    const { type, preset, command, model } = reader.readFields(path, raw, configShapes.runner, 'a runner', ['type']);
    if (type === 'command' && command === undefined) {
      reader.report(yaml.getRange(path), 'missing-key', 'Add "command": a runner of this type needs it.');
    }
    if (type === 'acp' && (command ?? preset) === undefined && !Object.hasOwn(Object(raw) as object, 'preset')) {
      reader.report(yaml.getRange(path), 'missing-key', `Add "preset" (${PRESET_NAMES.join(', ')}) or "command".`);
    }
    if (type && type !== 'acp' && preset) {
      reader.report(yaml.getRange([...path, 'preset']), 'bad-value', 'Only a runner of the type "acp" has a preset.');
    }
    if (type === 'vscode-lm' && command !== undefined) {
      reader.report(yaml.getRange([...path, 'command']), 'bad-value', 'VS Code language models need no command.');
    }
    const program = command === undefined ? undefined : reader.readCommand([...path, 'command'], command);
    if (type) runners.set(name, { type, ...(preset && { preset }), command: program, model });
  }

  const agentRunners = new Map<string, string>();
  const agentModels = new Map<string, string>();
  const runnerNames = Object.keys(rootFields.runners ?? {});
  for (const [name, raw] of Object.entries(rootFields.agents ?? {})) {
    const { runner, model } = reader.readFields(['agents', name], raw, configShapes.agent, 'an agent');
    if (model !== undefined) agentModels.set(toNameKey(name), model);
    if (runner === undefined) continue;
    agentRunners.set(toNameKey(name), runner);
    if (runnerNames.includes(runner)) continue;
    reader.reportUnknownName(
      yaml.getRange(['agents', name, 'runner']),
      'unknown-runner',
      `No runner is named "${runner}".`,
      runner,
      runnerNames,
    );
  }

  const limits = reader.readFields(['limits'], rootFields.limits ?? {}, configShapes.limits, 'the limits');
  const config: ProjectConfig = {
    runners,
    agentRunners,
    agentModels,
    allow: reader.readNames(['allow'], rootFields.allow).map(({ word }) => word),
    resourceRoots: reader.readNames(['folders'], rootFields.folders).map(({ word }) => normalizeUserPath(word)),
    limits: {
      parallel: limits.parallel ?? 4,
      stageTimeoutMs: limits.stage_timeout ?? 3_600_000,
      retries: limits.retries ?? 0,
      loopTurns: limits.loop_turns ?? 5,
      repairs: limits.repairs ?? 2,
      workers: limits.workers ?? 8,
      silenceMs: limits.silence ?? 600_000,
      permissionWaitMs: limits.permission_wait ?? 600_000,
      budget: { usd: limits.budget_usd ?? 20, tokens: limits.budget_tokens ?? 5_000_000 },
    },
    // A misspelled rule is reported, and must not disable the rule that it resembles.
    rules: new Map(
      Object.entries(reader.readFields(['rules'], rootFields.rules ?? {}, configShapes.rules, 'the rules')).filter(
        ([rule]) => Object.hasOwn(rootFields.rules ?? {}, rule),
      ),
    ),
    board: readBoardSettings(reader, rootFields.board),
    tests: readTestSettings(reader, rootFields.tests),
    graph: readGraphSettings(reader, rootFields.graph),
    otlpEndpoint: rootFields.otlp_endpoint,
    isolation: rootFields.isolation,
    setup: reader.readCommands(['setup'], rootFields.setup),
    carry: reader.readNames(['carry'], rootFields.carry).map(({ word }) => word),
    independentChecks: rootFields.independent_checks ?? false,
  };
  return { config, diagnostics: yaml.syntaxError ? [yaml.syntaxError] : reader.diagnostics };
}
