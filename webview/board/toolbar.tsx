import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { CardSummary } from '../../src/core/board/overview';
import { isFinalStatus } from '../../src/core/project/card-enums';
import { Button, IconButton } from '../shared/controls';
import { t } from '../shared/l10n';
import { type CardFilter, listSprintNames } from './groups';
import { host } from './host';
import type { BoardState } from './state';

interface SelectProps {
  label: string;
  value: string;
  options: [value: string, label: string][];
  onChange: (value: string) => void;
}

export function Select({ label, value, options, onChange }: SelectProps): VNode {
  return (
    <select aria-label={label} value={value} onChange={({ currentTarget }) => onChange(currentTarget.value)}>
      {options.map(([optionValue, text]) => (
        <option key={optionValue} value={optionValue}>
          {text}
        </option>
      ))}
    </select>
  );
}

export const toOptions = (names: string[]): SelectProps['options'] => names.map((name) => [name, name]);

interface ToolbarProps {
  state: BoardState;
  filter: CardFilter;
  onFilter: (filter: CardFilter) => void;
  onCreate: () => void;
  onFlow: () => void;
}

export function Toolbar({
  state: { cards, roles, projects, root },
  filter,
  onFilter,
  onCreate,
  onFlow,
}: ToolbarProps): VNode {
  const sprints = useMemo(() => listSprintNames(cards.values()), [cards]);
  return (
    <header class="toolbar">
      {projects.length > 1 && (
        <Select
          label={t('Project')}
          value={root ?? ''}
          options={projects.map((project) => [project.root, project.name])}
          onChange={(selectedRoot) => host.post({ type: 'ready', root: selectedRoot })}
        />
      )}
      {cards.size > 0 && (
        <>
          <div class="search">
            <input
              type="search"
              aria-label={t('Search cards')}
              placeholder={t('Search cards')}
              value={filter.text}
              onInput={({ currentTarget }) => onFilter({ ...filter, text: currentTarget.value })}
            />
            <IconButton icon="add" label={t('New Card')} onClick={onCreate} />
            <IconButton icon="graph" label={t('Flow Chart')} onClick={onFlow} />
          </div>
          <div class="filters">
            <Select
              label={t('Role')}
              value={filter.role}
              options={[['', t('All roles')], ...toOptions(roles)]}
              onChange={(role) => onFilter({ ...filter, role })}
            />
            <Select
              label={t('Sprint')}
              value={filter.sprint}
              options={[['', t('All sprints')], ...toOptions(sprints)]}
              onChange={(sprint) => onFilter({ ...filter, sprint })}
            />
          </div>
        </>
      )}
    </header>
  );
}

export function SelectionBar({ cards, onClear }: { cards: CardSummary[]; onClear: () => void }): VNode {
  const ids = cards.map(({ id }) => id);
  const isAcceptable = cards.every(({ targets }) => targets.includes('accepted'));
  const hasEnded = cards.some(({ status }) => status === 'done' || isFinalStatus(status));
  const createSendHandler = (type: 'start' | 'accept') => (): void => host.post({ type, cards: ids });
  return (
    <div class="chosen-bar" role="toolbar" aria-label={t('Selected cards')}>
      <span class="truncate">{t('{0} selected', cards.length)}</span>
      <Button
        icon="play"
        label={t('Start')}
        primary={!isAcceptable}
        disabledReason={hasEnded ? t('Some of these have ended') : undefined}
        onClick={createSendHandler('start')}
      />
      <Button
        icon="check"
        label={t('Accept')}
        primary={isAcceptable}
        disabledReason={isAcceptable ? undefined : t('Some of these are not done')}
        onClick={createSendHandler('accept')}
      />
      <IconButton icon="close" label={t('Clear Selection')} onClick={onClear} />
    </div>
  );
}
