import type { VNode } from 'preact';

/** A decorative codicon, hidden from screen readers. The caller must provide its meaning as text. */
export function Icon({ name }: { name: string }): VNode {
  return <span class={`codicon codicon-${name}`} aria-hidden="true" />;
}

interface ButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
}

export function IconButton({ icon, label, onClick }: ButtonProps): VNode {
  return (
    <button type="button" class="icon-button" title={label} aria-label={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

interface TextButtonProps extends ButtonProps {
  primary?: boolean;
  /** If set, disables the button and is shown as its tooltip. */
  disabledReason?: string;
}

export function Button({ icon, label, onClick, primary, disabledReason }: TextButtonProps): VNode {
  return (
    <button
      type="button"
      class={primary ? 'button primary' : 'button'}
      disabled={disabledReason !== undefined}
      title={disabledReason ?? ''}
      onClick={onClick}
    >
      <Icon name={icon} />
      {label}
    </button>
  );
}

export function LinkButton({ label, onClick }: Omit<ButtonProps, 'icon'>): VNode {
  return (
    <button type="button" class="link-button truncate" onClick={onClick}>
      {label}
    </button>
  );
}
