import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { t } from './l10n';
import './details.css';

export function Section({
  title,
  link,
  children,
}: {
  title: string;
  link?: VNode;
  children: ComponentChildren;
}): VNode {
  return (
    <section>
      <div class="section-heading">
        <h3>{title}</h3>
        {link}
      </div>
      {children}
    </section>
  );
}

/** Preformatted text. It is focusable, so that it can be scrolled with the keyboard. */
export function Text({ label, text }: { label: string; text: string }): VNode {
  return (
    <pre tabIndex={0} role="group" aria-label={label}>
      {text}
    </pre>
  );
}

/** Shows `text` scrolled to its end as it grows, unless the user has scrolled up. */
export function LogTail({ text }: { text: string }): VNode {
  const element = useRef<HTMLPreElement>(null);
  const isFollowing = useRef(true);
  useLayoutEffect(() => {
    if (isFollowing.current) element.current?.scrollTo(0, element.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={element}
      tabIndex={0}
      role="group"
      aria-label={t('End of the log')}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        isFollowing.current = scrollHeight - scrollTop - clientHeight < 4;
      }}
    >
      {text}
    </pre>
  );
}
