import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { describeVerdicts } from '../../src/core/board/acceptance';
import { getCardLevel } from '../../src/core/board/card';
import type { CardSummary } from '../../src/core/board/overview';
import { USER_ROLE, type CardStatus, CARD_STATUSES } from '../../src/core/project/card-enums';
import type { CardDetails } from '../../src/protocol/board';
import { getReadinessLabel, getCardStatusLabel, getCardTypeLabel } from '../../src/protocol/labels';
import { Button, Icon, LinkButton } from '../shared/controls';
import { t } from '../shared/l10n';
import { DiffSize } from './card';
import { GROUP_ICONS } from './groups';
import { History } from './history';
import { host } from './host';
import { RunSection } from './run';
import { Select } from './toolbar';

const MAX_FILE_COUNT = 100;

type Card = CardDetails['card'];

interface DetailsProps {
  details: CardDetails;
  summary: CardSummary;
  onEdit: () => void;
  onMenu: (anchorRect: DOMRect) => void;
}

export function Details({ details: { card, handoff, dispatchedTo }, summary, onEdit, onMenu }: DetailsProps): VNode {
  const { id, status, integrityError, block } = card;
  const { progress } = summary;
  const awaitsCheckDecision = block !== undefined && progress?.awaitsCheckDecision === true;
  // Unless it is queued, a card can be started if it is new, or if it is automated and either failed to start or is
  // blocked below the return limit.
  const canRun =
    !progress?.isQueued &&
    (status === 'todo' ||
      (progress !== undefined && (block?.isReturnLimitReached === false || progress.startError !== undefined)));
  const attributes = [
    t('{0} card', getCardTypeLabel(card.type, t)),
    t('owned by {0}', card.owner),
    getCardLevel(card),
    t('tier {0}', summary.tier),
    card.sprint,
  ];
  const openMenu = (): void => onMenu((document.activeElement ?? document.body).getBoundingClientRect());
  return (
    <article class="details">
      <h1 class="prose">{card.title}</h1>
      <p class="line">
        <span class={`state-icon ${status}`}>
          <Icon name={GROUP_ICONS[status]} />
        </span>
        {getCardStatusLabel(status, t)}
        {dispatchedTo && `, ${t('assigned to {0}', dispatchedTo)}`}
      </p>
      <p class="muted">
        {[...attributes, card.hours && `${card.hours} h`, card.imported && t('imported')].filter(Boolean).join(' · ')}
      </p>
      {block && <BlockReason reason={block.reason} />}
      {integrityError ? (
        <IntegrityErrorPanel card={card} />
      ) : (
        <div class="actions">
          {canRun && (
            <Button
              icon="play"
              label={status === 'todo' ? t('Start') : awaitsCheckDecision ? t('Review Anyway') : t('Continue')}
              primary
              onClick={() => host.post({ type: 'start', cards: [id] })}
            />
          )}
          {status === 'todo' && card.type !== 'E' && (
            <Button
              icon="terminal"
              label={t('Start Manually')}
              onClick={() => host.post({ type: 'start', cards: [id], manual: true })}
            />
          )}
          {summary.targets.includes('accepted') && (
            <Button
              icon="check"
              label={t('Accept…')}
              primary
              onClick={() => host.post({ type: 'accept', cards: [id] })}
            />
          )}
          {(status === 'done' || awaitsCheckDecision) && (
            <Button
              icon="reply"
              label={t('Request Changes…')}
              onClick={() => host.post({ type: 'move', card: id, to: 'returned' })}
            />
          )}
          {summary.assignee !== USER_ROLE && !progress && (
            <Button
              icon="copy"
              label={t('Assign to Agent')}
              onClick={() => host.post({ type: 'dispatch', card: id })}
            />
          )}
          <Button icon="arrow-right" label={t('Move…')} onClick={openMenu} />
          <Button icon="edit" label={t('Edit')} onClick={onEdit} />
        </div>
      )}
      <RunSection card={summary} />
      {handoff && (
        <List
          heading={t('Readiness check: {0}', getReadinessLabel(handoff.status, t))}
          items={handoff.lines}
          evenIfEmpty
        />
      )}
      <Prose heading={t('Description')} text={card.description} />
      <Prose heading={t('Contract')} text={card.contract} />
      <List heading={t('Criteria')} items={card.criteria} />
      <List heading={t('In scope')} items={card.inScope} />
      <List heading={t('Out of scope')} items={card.outOfScope} />
      <List heading={t('Open questions')} items={card.questions} />
      <List
        heading={t('Needs')}
        items={card.needs.map(
          (dependencyId) =>
            `${dependencyId}: ${summary.waitsFor.includes(dependencyId) ? t('not accepted yet') : t('accepted')}`,
        )}
      />
      <List heading={t('Defects')} items={card.defects.map((defect) => `${defect.id}: ${defect.text}`)} />
      {card.submission && <SubmissionSection id={id} submission={card.submission} />}
      <List heading={t('Verdicts')} items={describeVerdicts(card)} />
      <Section heading={t('History')}>
        <History id={id} steps={card.history} />
      </Section>
    </article>
  );
}

function Section({ heading, children }: { heading: string; children: ComponentChildren }): VNode {
  return (
    <section>
      <h3>{heading}</h3>
      {children}
    </section>
  );
}

/** The lines after the first are usually a command's output, which scrolls so that the buttons stay in view. */
function BlockReason({ reason }: { reason: string }): VNode {
  const [firstLine, ...otherLines] = reason.split('\n');
  const output = otherLines.join('\n').trim();
  return (
    <div class="callout warning">
      <p class="prose">{firstLine}</p>
      {output && (
        <pre class="prose output" tabIndex={0}>
          {output}
        </pre>
      )}
    </div>
  );
}

function Prose({ heading, text }: { heading: string; text?: string }): VNode | null {
  return text ? (
    <Section heading={heading}>
      <p class="prose">{text}</p>
    </Section>
  ) : null;
}

function List({
  heading,
  items,
  evenIfEmpty,
}: {
  heading: string;
  items: string[];
  evenIfEmpty?: boolean;
}): VNode | null {
  return items.length > 0 || evenIfEmpty ? (
    <Section heading={heading}>
      <ul class="bullets">
        {items.map((item, i) => (
          <li key={i} class="prose">
            {item}
          </li>
        ))}
      </ul>
    </Section>
  ) : null;
}

function IntegrityErrorPanel({ card: { id, status, integrityError } }: { card: Card }): VNode {
  const [to, setTo] = useState(status);
  return (
    <>
      <p class="callout error prose">{integrityError?.message}</p>
      {integrityError?.kind !== 'newer' && (
        <div class="actions">
          <Select
            label={t('Resolve as')}
            value={to}
            options={CARD_STATUSES.map((state) => [state, getCardStatusLabel(state, t)])}
            onChange={(state) => setTo(state as CardStatus)}
          />
          <Button
            icon="tools"
            label={t('Resolve…')}
            primary
            onClick={() => host.post({ type: 'resolve', card: id, to })}
          />
        </div>
      )}
    </>
  );
}

function SubmissionSection({ id, submission }: { id: string; submission: NonNullable<Card['submission']> }): VNode {
  const { summary, report, files, drift, evidence, trees } = submission;
  const createOpenHandler = (path?: string) => (): void => host.post({ type: 'openChanges', card: id, path });
  return (
    <>
      <Prose heading={t('Submitted')} text={[summary, report && t('Report: {0}', report)].filter(Boolean).join('\n')} />
      <Section heading={t('Check Results')}>
        {evidence.length === 0 && <p class="muted">{t('No check was run.')}</p>}
        {evidence.map(({ command, exitCode, failsOnTarget }, i) => (
          <p key={i} class={`line mark ${exitCode === 0 ? 'good' : 'error'}`}>
            <Icon name={exitCode === 0 ? 'pass' : 'error'} />
            <span class="prose">
              {failsOnTarget
                ? t('{0}: exit {1} (failing before this change)', command, exitCode)
                : t('{0}: exit {1}', command, exitCode)}
            </span>
          </p>
        ))}
      </Section>
      {trees && files.length > 0 && (
        <Section heading={t('Changed files')}>
          {files.slice(0, MAX_FILE_COUNT).map((file) => (
            <p key={file.path} class="line file" title={file.path}>
              <LinkButton label={file.path} onClick={createOpenHandler(file.path)} />
              {drift.includes(file.path) && <span class="muted drift">{t('outside its scope')}</span>}
              <DiffSize {...file} />
            </p>
          ))}
          {files.length > 1 && (
            <LinkButton label={t('Open all {0} files', files.length)} onClick={createOpenHandler()} />
          )}
        </Section>
      )}
    </>
  );
}
