import type { VNode } from 'preact';
import type { CardHistoryEntry } from '../../src/core/board/card';
import { getCardStatusLabel } from '../../src/protocol/labels';
import { Button } from '../shared/controls';
import { LOCALE, t } from '../shared/l10n';
import { host, useOutcomes, usePersistedState } from './host';

const DATE_FORMAT_OPTIONS = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' } as const;
const CURRENT_YEAR_FORMAT = new Intl.DateTimeFormat(LOCALE, DATE_FORMAT_OPTIONS);
const FULL_DATE_FORMAT = new Intl.DateTimeFormat(LOCALE, { ...DATE_FORMAT_OPTIONS, year: 'numeric' });

const ENTRY_LABELS: Record<CardHistoryEntry['type'], string> = {
  created: t('Created'),
  edited: t('Edited'),
  noted: t('Note'),
  dispatched: t('Assigned'),
  moved: t('Moved'),
  resolved: t('Resolved'),
};

export function formatTime(at: number): string {
  const year = new Date(at).getFullYear();
  return Number.isNaN(year)
    ? ''
    : (year === new Date().getFullYear() ? CURRENT_YEAR_FORMAT : FULL_DATE_FORMAT).format(at);
}

function describeEntry({ type, from, to }: CardHistoryEntry): string {
  if (type === 'moved' && to) return `${from ? `${getCardStatusLabel(from, t)} ` : ''}→ ${getCardStatusLabel(to, t)}`;
  if (type === 'resolved' && to) return t('Resolved as {0}', getCardStatusLabel(to, t));
  return ENTRY_LABELS[type];
}

/** Renders an input for a new note, then the card's history, newest first. */
export function History({ id, steps }: { id: string; steps: CardHistoryEntry[] }): VNode {
  const [note, setNote] = usePersistedState(`note ${id}`, '');
  useOutcomes(({ request, status }) => {
    if (request === 'note' && status === 'done') setNote('');
  });
  const addNote = (): void => host.post({ type: 'note', card: id, text: note });
  return (
    <>
      <textarea
        rows={2}
        aria-label={t('Note')}
        placeholder={t('Add a note')}
        value={note}
        onInput={(e) => setNote(e.currentTarget.value)}
      />
      {note.trim() && (
        <div class="buttons">
          <Button icon="comment" label={t('Add Note')} onClick={addNote} />
        </div>
      )}
      <ul class="history">
        {steps.toReversed().map((step, i) => (
          <li key={steps.length - i}>
            <p>{describeEntry(step)}</p>
            <p class="muted small">
              {[step.by, formatTime(step.at), step.imported && t('imported'), step.isUnapplied && t('conflicting')]
                .filter(Boolean)
                .join(' · ')}
            </p>
            {step.text && step.type !== 'dispatched' && <p class="prose">{step.text}</p>}
          </li>
        ))}
      </ul>
    </>
  );
}
