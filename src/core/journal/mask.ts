import type { SecretMasker } from '../base/secrets';
import type { JournalEntry } from './entry';

const FREE_TEXT_FIELDS = ['reason', 'summary', 'detail', 'context'];

/** Masks secrets in the displayed text of `entry`, in place. Values that stages read, ids and commits stay intact. */
export function maskEntry(entry: JournalEntry, masker: SecretMasker): JournalEntry {
  const fields = entry as unknown as Record<string, unknown>;
  for (const name of FREE_TEXT_FIELDS)
    if (typeof fields[name] === 'string') fields[name] = masker.maskText(fields[name]);
  const values = 'outputs' in entry ? entry.outputs : entry.type === 'session' ? entry.inputs : undefined;
  const masked = masker.maskData(values);
  if (masked !== values) entry.masked = masked;
  if (entry.type === 'asked') {
    const { ask } = entry;
    entry.ask = {
      ...ask,
      message: masker.maskText(ask.message),
      ...('inputs' in ask && { inputs: masker.maskData(ask.inputs) }),
    };
  }
  return entry;
}
