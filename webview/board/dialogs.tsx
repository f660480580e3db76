import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ConfirmationRequest } from '../../src/protocol/board';
import { Button } from '../shared/controls';
import './dialogs.css';
import { t } from '../shared/l10n';
import { host } from './host';

/**
 * Matches the `index`, `---` and `+++` lines of a patch, which only repeat the `diff` line. File content cannot match,
 * because each of its lines has a prefix.
 */
const FILE_HEADER_PATTERN = /(?<=\n)index [^\n]*\n(--- [^\n]*\n\+\+\+ [^\n]*\n)?/g;

const PATCH_LINE_CLASSES = Object.entries({
  subject: /^diff /,
  muted: /^@@/,
  added: /^\+/,
  removed: /^-/,
});

export function QuestionDialog({ ask, onClose }: { ask: ConfirmationRequest; onClose: () => void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  // Closing a native dialog restores the previous focus.
  useLayoutEffect(() => dialog.current?.showModal(), []);
  const [text, setText] = useState('');
  const disabledReason = ask.field && !text.trim() ? t('Fill in "{0}" first.', ask.field) : undefined;
  const submitAnswer = (answerText?: string): void => {
    dialog.current?.close();
    host.post({ type: 'answer', text: answerText });
    onClose();
  };
  const submitOnEnter = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!disabledReason) submitAnswer(text);
  };
  return (
    <dialog
      ref={dialog}
      class={ask.patch ? 'ask wide' : 'ask'}
      aria-labelledby="question"
      aria-describedby="said"
      onCancel={() => submitAnswer()}
    >
      <h2 id="question">{ask.question}</h2>
      <div id="said">
        {ask.details.map((line, i) => (
          <p key={i} class={/^T\d{4,}-/.test(line) ? 'prose subject' : 'prose'}>
            {line}
          </p>
        ))}
      </div>
      {ask.patch && (
        <pre class="patch" tabIndex={0} aria-label={t('Diff')}>
          {ask.patch
            .replace(FILE_HEADER_PATTERN, '')
            .split('\n')
            .map((line, i) => (
              <span
                key={i}
                class={PATCH_LINE_CLASSES.find(([, pattern]) => pattern.test(line))?.[0]}
              >{`${line}\n`}</span>
            ))}
        </pre>
      )}
      {ask.field && (
        <label class="field">
          {ask.field}
          <textarea rows={3} value={text} onInput={(e) => setText(e.currentTarget.value)} onKeyDown={submitOnEnter} />
        </label>
      )}
      <div class="buttons">
        <Button icon="close" label={t('Cancel')} onClick={() => submitAnswer()} />
        <Button
          icon="check"
          label={ask.action}
          primary
          disabledReason={disabledReason}
          onClick={() => submitAnswer(text)}
        />
      </div>
    </dialog>
  );
}
