import * as z from 'zod/mini';
import { toNameKey } from '../base/name-key';
import type { Project } from '../project/project';
import type { Diagnostic, SourceRange } from '../base/diagnostic';
import {
  createIntegerSchema,
  FieldReader,
  booleanSchema,
  isRecord,
  scalarOrListSchema,
  textSchema,
} from '../base/fields';

const CONFIG_KEY = 'agent_lightning';
const CORE_CONFIG_FILES = ['.aios-core', '.aiox-core', '.bmad-core'].map(
  (resourceRoot) => `${resourceRoot}/core-config.yaml`,
);

/** The name of the target that covers a workflow's orchestration, rather than one task. */
export const ORCHESTRATION_TARGET = 'workflow-orchestration';

export interface OptimizationTarget {
  /** A task, a stage with variants, or `ORCHESTRATION_TARGET`. */
  name: string;
  /** Reinforcement learning, or automatic prompt optimization. */
  algorithm?: 'RL' | 'APO';
  metrics: string[];
}

/**
 * The `agent_lightning` block of AIOS's core-config.yaml. Agent Lightning is a server that trains agents on their
 * traces.
 */
export interface LightningConfig {
  /** Absent unless the block is enabled and has no errors. */
  server?: { url: string; range: SourceRange };
  targets: OptimizationTarget[];
  diagnostics: Diagnostic[];
}

const shapes = {
  block: {
    enabled: booleanSchema,
    server_host: textSchema,
    server_port: createIntegerSchema(1),
    optimization: z.array(z.unknown(), 'a list of targets'),
  },
  target: { target: textSchema, algorithm: z.enum(['rl', 'apo']), metrics: scalarOrListSchema },
};

export function readLightningConfig(project: Project): LightningConfig {
  // The rest of the file belongs to another tool, so it is parsed only if it has this key.
  const file = CORE_CONFIG_FILES.find((candidate) =>
    new RegExp(`^${CONFIG_KEY}\\s*:`, 'm').test(project.readText(candidate)),
  );
  if (file === undefined) return { targets: [], diagnostics: [] };
  const yaml = project.readYaml(file);
  if (yaml.syntaxError) return { targets: [], diagnostics: [yaml.syntaxError] };
  const reader = new FieldReader(yaml);
  const block = reader.readFields(
    [CONFIG_KEY],
    (isRecord(yaml.data) && yaml.data[CONFIG_KEY]) || {},
    shapes.block,
    `"${CONFIG_KEY}"`,
  );
  const targets = (block.optimization ?? []).flatMap((raw, i): OptimizationTarget[] => {
    const path = [CONFIG_KEY, 'optimization', i];
    const { target, algorithm, metrics } = reader.readFields(path, raw, shapes.target, 'a target', ['target']);
    const metricNames = reader.readNames([...path, 'metrics'], metrics).map(({ word }) => word);
    return target
      ? [{ name: target, algorithm: algorithm && (algorithm === 'rl' ? 'RL' : 'APO'), metrics: metricNames }]
      : [];
  });
  const { server_host: host = 'localhost', server_port: port = 4747 } = block;
  const range = yaml.getRange([CONFIG_KEY, 'server_host']);
  const url = host.includes('://')
    ? `${host}:${port}`
    : `http://${/^[\da-f:]*::/i.test(host) ? `[${host}]` : host}:${port}`;
  if (!/^https?:/.test(url) || !URL.canParse(url) || new URL(url).pathname !== '/')
    reader.report(range, 'bad-value', `"${url}" is no address. Give a host alone, and its port in "server_port".`);
  const { diagnostics } = reader;
  return {
    server: block.enabled && diagnostics.length === 0 ? { url, range } : undefined,
    targets,
    diagnostics,
  };
}

export function findTarget(
  targets: OptimizationTarget[],
  ...names: (string | undefined)[]
): OptimizationTarget | undefined {
  return targets.find((target) =>
    names.some((name) => name !== undefined && toNameKey(name) === toNameKey(target.name)),
  );
}
