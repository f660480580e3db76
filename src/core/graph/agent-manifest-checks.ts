import { isRecord } from '../base/fields';
import { isTypo, type Manifest } from './manifest';

const TOP_LEVEL_KEYS = ['skills', 'consult', 'scope', 'guardrails'];
const SECTION_KEYS = { consult: ['domain', 'specialists'], scope: ['paths'] };
/** Matches the guardrails that must be booleans. Any other guardrail may be a limit or a setting. */
const BOOLEAN_GUARDRAIL_PATTERN = /^(no|never)[_-]|^spec.before.code$/;

/** Reports mistakes in an agent manifest that are valid YAML, but would cause a key to be silently ignored. */
export function checkAgentManifest(manifest: Manifest): void {
  const isMissing = (key: string): boolean => manifest.getValue(key) === undefined;
  manifest.checkKeySpelling([], ...TOP_LEVEL_KEYS);
  for (const [section, keys] of Object.entries(SECTION_KEYS)) {
    manifest.readSection(section);
    manifest.checkKeySpelling([section], ...keys);
    manifest.checkMisplacedKeys([section], TOP_LEVEL_KEYS.filter(isMissing), `Line it up with "${section}".`);
    if (manifest.data?.[section] === null) manifest.checkMisplacedKeys([], keys, `Indent it under "${section}".`);
  }
  checkGuardrails(manifest);
}

/** A guardrail is a named restriction on an agent. Reports values that look like `true` but would not enable it. */
function checkGuardrails(manifest: Manifest): void {
  const { data = {} } = manifest;
  if (data.guardrails === null) {
    const keys = Object.keys(data);
    const nextKey = keys[keys.indexOf('guardrails') + 1] ?? '';
    if (data[nextKey] === true) manifest.checkMisplacedKeys([], [nextKey], 'Indent it under "guardrails".');
  }
  if (typeof data.guardrails !== 'object' || Array.isArray(data.guardrails)) return;
  for (const [name, value] of Object.entries(data.guardrails ?? {})) {
    if (value === null && name.includes(':'))
      manifest.reportError(['guardrails', name], 'Put a space after ":".', 'key');
    else if (typeof value === 'string' && (isTypo('true', value) || /^(yes|on|sim|true[,;#].*)$/i.test(value)))
      manifest.reportError(['guardrails', name], `Write "${value}" as true: nothing else makes a guardrail block.`);
    else if (BOOLEAN_GUARDRAIL_PATTERN.test(name) && (value === 1 || isRecord(value)))
      manifest.reportError(['guardrails', name], `Write "${name}" as true: nothing else makes a guardrail block.`);
    else if (/^max.diff.files$/.test(name) && Number.isNaN(Number(value)))
      manifest.reportError(['guardrails', name], `Write "${name}" as a number: nothing else limits a card's files.`);
  }
}
