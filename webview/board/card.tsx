import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { getCardNumber } from '../../src/core/board/card';
import { type CardSummary, describeCardProgress } from '../../src/core/board/overview';
import { getCardStatusLabel } from '../../src/protocol/labels';
import { Icon } from '../shared/controls';
import './card.css';
import { LOCALE, t } from '../shared/l10n';
import { GROUP_ICONS } from './groups';
import { listRunActions } from './run';

interface CardBadge {
  icon: string;
  text: string;
  tone: 'error' | 'warning' | 'good' | 'muted';
}

/** Returns at most three badges: the attention reason or run progress, what the card waits for, and "Imported". */
export function listCardBadges({
  attentionReason,
  integrityErrorKind,
  blocked,
  status,
  waitsFor,
  imported,
  progress,
}: CardSummary): CardBadge[] {
  const badges: CardBadge[] = [];
  if (integrityErrorKind)
    badges.push({
      icon: integrityErrorKind === 'rival' ? 'git-compare' : 'error',
      text: attentionReason ?? '',
      tone: 'error',
    });
  else if (attentionReason && status === 'done') badges.push({ icon: 'check', text: attentionReason, tone: 'good' });
  else if (attentionReason)
    badges.push({
      icon: 'warning',
      text: blocked ? `${attentionReason}: ${blocked}` : attentionReason,
      tone: 'warning',
    });
  else if (progress?.stage) badges.push({ icon: 'sync', text: describeCardProgress(progress, t), tone: 'muted' });
  const dependencyNumbers = waitsFor.map(getCardNumber).join(', ');
  if (progress?.isQueued)
    badges.push({
      icon: 'watch',
      text: dependencyNumbers ? t('Starts after {0}', dependencyNumbers) : t('Queued (WIP limit reached)'),
      tone: 'muted',
    });
  else if (dependencyNumbers) badges.push({ icon: 'lock', text: t('Waits for {0}', dependencyNumbers), tone: 'muted' });
  if (imported) badges.push({ icon: 'cloud-download', text: t('Imported'), tone: 'muted' });
  return badges;
}

/** Formats the time from `since` to `now`. Returns an empty string if `since` is 0, as in a corrupted card. */
function formatAge(since: number, now: number): string {
  if (since === 0) return '';
  const ms = now - since;
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 60) return minutes < 1 ? t('now') : `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
}

/** Returns the accessible label of `card`. */
export function describeCard(card: CardSummary, now: number): string {
  const { id, title, status, owner, tier, since, diff } = card;
  const diffSize = diff ? [`+${diff.added} −${diff.removed}`] : [];
  const badges = listCardBadges(card).map(({ text }) => text);
  // The order matches the visible text, for voice control.
  return [
    title,
    getCardNumber(id),
    owner,
    t('tier {0}', tier),
    formatAge(since, now),
    ...badges,
    ...diffSize,
    getCardStatusLabel(status, t),
  ]
    .filter(Boolean)
    .join(', ');
}

export function DiffSize({ added, removed }: { added: number; removed: number }): VNode {
  return (
    <span class="diff-size">
      <span class="added">+{added}</span> <span class="removed">−{removed}</span>
    </span>
  );
}

/** A card's contents. The enclosing row handles clicks, and identifies their target by `data-action`. */
export function CardBody({ card, now, isSelected }: { card: CardSummary; now: number; isSelected: boolean }): VNode {
  // Memoized, because every board change renders all visible rows again.
  return useMemo(() => renderCardBody(card, now, isSelected), [card, now, isSelected]);
}

function renderCardBody(card: CardSummary, now: number, isSelected: boolean): VNode {
  const { id, title, status, owner, tier, since, diff } = card;
  const badges = listCardBadges(card);
  return (
    <div class="face">
      <span class="lead" data-action="choose" title={t('Select (Space)')}>
        <span class={`state-icon ${status}`}>
          <Icon name={GROUP_ICONS[status]} />
        </span>
        <span class="checkbox">{isSelected && <Icon name="check" />}</span>
      </span>
      <div class="title" title={title}>
        {title}{' '}
      </div>
      <span class="more">
        {listRunActions(card).map(({ action, icon, label }) => (
          <span key={action} class="icon-button" data-action={action} title={label}>
            <Icon name={icon} />
          </span>
        ))}
        <span class="icon-button" data-action="menu" title={t('Move… (M)')}>
          <Icon name="ellipsis" />
        </span>
      </span>
      <div class="facts">
        <span class="truncate">
          {getCardNumber(id)} · {owner} · {t('tier {0}', tier)}{' '}
        </span>
        <span
          class="age"
          title={t('{0} since {1}', getCardStatusLabel(status, t), new Date(since).toLocaleString(LOCALE))}
        >
          {formatAge(since, now)}{' '}
        </span>
      </div>
      {(badges.length > 0 || diff) && (
        <div class="marks">
          {badges.map(({ icon, text, tone }) => (
            <span key={icon} class={`mark ${tone}`} title={text}>
              <Icon name={icon} />
              <span class="truncate">{text} </span>
            </span>
          ))}
          {diff && <DiffSize {...diff} />}
        </div>
      )}
    </div>
  );
}
