import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { CardSummary } from '../../src/core/board/overview';
import { getCardStatusLabel } from '../../src/protocol/labels';
import { Icon } from '../shared/controls';
import { t } from '../shared/l10n';
import { GROUP_ICONS } from './groups';
import { host, moveCard } from './host';
import './menu.css';

export interface MenuTarget {
  card: CardSummary;
  anchorRect: DOMRect;
}

/** A menu with every move of `card`, as the keyboard alternative to dragging. */
export function MoveMenu({ card, anchorRect, onClose }: MenuTarget & { onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const menu = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    // The dialog covers the page but is not modal, because opening or closing a modal restyles every card.
    dialog.current?.show();
    if (!menu.current) return;
    const { style, offsetWidth, offsetHeight } = menu.current;
    style.left = `${Math.max(4, Math.min(anchorRect.right, window.innerWidth) - offsetWidth - 4)}px`;
    style.top = `${Math.max(4, Math.min(anchorRect.top + 26, window.innerHeight - offsetHeight - 4))}px`;
  }, [anchorRect]);
  const close = (): void => {
    dialog.current?.close();
    onClose();
  };
  useLayoutEffect(() => {
    const abortController = new AbortController();
    for (const event of ['blur', 'resize']) window.addEventListener(event, close, { signal: abortController.signal });
    return () => abortController.abort();
  });
  const handleKeyDown = (event: KeyboardEvent): void => {
    const items = [...(menu.current?.querySelectorAll('button') ?? [])];
    const currentIndex = items.findIndex((item) => item === document.activeElement);
    const nextIndex = {
      ArrowDown: (currentIndex + 1) % items.length,
      ArrowUp: currentIndex - 1,
      Home: 0,
      PageUp: 0,
      End: -1,
      PageDown: -1,
    }[event.key];
    if (nextIndex !== undefined) items.at(nextIndex)?.focus();
    else if (event.key === 'Escape' || event.key === 'Tab') close();
    else return;
    event.preventDefault();
  };
  const handleContextMenu = (event: Event): void => {
    event.preventDefault();
    close();
  };
  const focusHoveredItem = ({ target }: PointerEvent): void => (target as Element).closest('button')?.focus();
  return (
    <dialog ref={dialog} class="menu-layer" onClick={close} onContextMenu={handleContextMenu} onKeyDown={handleKeyDown}>
      <div ref={menu} class="menu" role="menu" onPointerMove={focusHoveredItem} aria-label={t('Move {0}', card.title)}>
        {card.targets.map((to) => (
          <button key={to} role="menuitem" onClick={() => moveCard(card, to)}>
            <Icon name={GROUP_ICONS[to]} />
            {to === 'accepted'
              ? t('Accept…')
              : to === 'doing' && card.status === 'todo'
                ? t('Start')
                : t('Move to {0}', getCardStatusLabel(to, t))}
          </button>
        ))}
        {card.integrityErrorKind && (
          <button role="menuitem" onClick={() => host.post({ type: 'resolve', card: card.id })}>
            <Icon name="tools" />
            {t('Resolve…')}
          </button>
        )}
      </div>
    </dialog>
  );
}
