import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CARD_TYPES, type CardType } from '../../src/core/project/card-enums';
import type { CardDetails, CardDraft } from '../../src/protocol/board';
import { getCardTypeLabel } from '../../src/protocol/labels';
import { Button } from '../shared/controls';
import { t } from '../shared/l10n';
import { host, persistValue, useOutcomes, usePersistedState } from './host';
import { toOptions, Select } from './toolbar';

type Field = keyof CardDraft;
/** The text of only the modified fields, so that saving does not overwrite concurrent edits to other fields. */
type RawFieldValues = Partial<Record<Field, string>>;

function parseDraft(rawValues: RawFieldValues): CardDraft {
  const parseField = (field: string, text: string): unknown => {
    if (field === 'hours' || field === 'tier') return Number(text);
    if (field === 'needs') return text.split(/[\s,]+/).filter(Boolean);
    return ['criteria', 'inScope', 'outOfScope', 'questions'].includes(field) ? text.split('\n') : text;
  };
  return Object.fromEntries(Object.entries(rawValues).map(([field, text]) => [field, parseField(field, text)]));
}

interface FormProps {
  /** Absent for a new card. */
  card?: CardDetails['card'];
  roles: string[];
  onCancel: () => void;
}

export function CardForm({ card, roles, onCancel }: FormProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  const [rawValues, setRawValues] = usePersistedState<RawFieldValues>('form', {});
  const [isSaving, setSaving] = useState(false);
  useOutcomes(() => setSaving(false));
  useLayoutEffect(() => form.current?.querySelector('input')?.focus(), []);
  useEffect(() => () => persistValue('form', undefined), []);

  const getFieldValue = (field: Field): string =>
    rawValues[field] ?? [card?.[field] ?? ''].flat().join(field === 'needs' ? ' ' : '\n');
  const bindField = (field: Field): { value: string; onInput: (event: Event) => void } => ({
    value: getFieldValue(field),
    onInput: ({ target }) => setRawValues({ ...rawValues, [field]: (target as HTMLInputElement).value }),
  });
  const renderTextField = (field: Field, label: string, hint = '', rows = 2): VNode => (
    <label class="field wide">
      {label}
      <textarea rows={rows} placeholder={hint} {...bindField(field)} />
    </label>
  );
  const renderSelectField = (field: Field, label: string, options: [string, string][], isOptional = true): VNode => (
    <label class="field">
      {label}
      <Select
        label={label}
        value={getFieldValue(field)}
        options={isOptional ? [['', t('Automatic')], ...options] : options}
        onChange={(value) => setRawValues({ ...rawValues, [field]: value })}
      />
    </label>
  );
  const save = (event: Event): void => {
    event.preventDefault();
    if (!isSaving) host.post({ type: 'save', card: card?.id, draft: parseDraft(rawValues) });
    setSaving(true);
  };

  return (
    <form ref={form} class="form" onSubmit={save}>
      <label class="field wide">
        {t('Title')}
        <input placeholder={t('One deliverable')} {...bindField('title')} />
      </label>
      {renderTextField('criteria', t('Criteria'), t('What must be true when it is done, one a line'))}
      {renderTextField('inScope', t('In scope'), t('Files, folders or globs, one a line'))}
      {renderTextField('description', t('Description'), t('What to do, and why'), 3)}
      {renderSelectField(
        'type',
        t('Type'),
        Object.keys(CARD_TYPES).map((key) => [key, `${key}: ${getCardTypeLabel(key as CardType, t)}`]),
        !card,
      )}
      {renderSelectField('owner', t('Owner'), toOptions(roles), !card)}
      <label class="field">
        {t('Sprint')}
        <input {...bindField('sprint')} />
      </label>
      <label class="field">
        {t('Hours')}
        <input type="number" min={0} step="any" {...bindField('hours')} />
      </label>
      <label class="field wide">
        {t('Needs')}
        <input placeholder={t('Cards to accept first: T0003 T0007')} {...bindField('needs')} />
      </label>
      <details class="wide">
        <summary>{t('More fields')}</summary>
        <div class="form">
          {renderTextField('outOfScope', t('Out of scope'))}
          {renderTextField('contract', t('Contract'), t('An interface or preconditions to honor'))}
          {renderTextField('questions', t('Open questions'), t('Each blocks assignment to an agent'))}
          {renderSelectField('level', t('Level'), toOptions(['L1', 'L2']))}
          {renderSelectField('tier', t('Tier'), toOptions(['1', '2', '3']))}
        </div>
      </details>
      <div class="buttons wide">
        <Button icon="close" label={t('Cancel')} onClick={onCancel} />
        <button class="button primary plain">{card ? t('Save') : t('Create')}</button>
      </div>
    </form>
  );
}
