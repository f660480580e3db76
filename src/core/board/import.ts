import { isValid } from 'date-fns/isValid';
import { parseISO } from 'date-fns/parseISO';
import type { Diagnostic } from '../base/diagnostic';
import { FieldReader, isRecord } from '../base/fields';
import type { YamlPath, YamlFile } from '../base/yaml';
import { BOARD_VERSION, type CardEvent, type CardContent, type HistoryRecord } from './event';
import { hashText } from './log';
import { type BoardSettings, getRoleAliases } from '../project/board-settings';
import {
  CARD_TYPES,
  type CardType,
  parseRole,
  parseCardStatus,
  parseCardType,
  type CardStatus,
  CARD_STATUSES,
} from '../project/card-enums';

/**
 * Matches an entry of a card's history in FY-Flow, the Chinese-language board tool that this file imports from:
 * "[T1-N2] [date] status updated from【A】to【B】, role: R, operator: O". Captures the date, A, B, the optional R, and O.
 */
const HISTORY_ENTRY_PATTERN =
  /\[T\d+-N\d+\]\s+\[([^\]]*)\]\s+状态由【([^】]*)】更新至【([^】]*)】[，,]\s*(?:角色[:：]\s*([^，,]*)[，,]\s*)?操作人[:：][ \t]*(.*)/g;
/** FY-Flow's spellings of an unset field. "无" means "none". */
const EMPTY_VALUES = ['', '-', '无'];

/**
 * Converts FY-Flow's board.json, or one of its later YAML files, to `created` events. The caller must import nothing if
 * there are diagnostics.
 */
export function readFyFlow(
  yaml: YamlFile,
  settings: BoardSettings,
  now: number,
): { events: CardEvent[]; diagnostics: Diagnostic[] } {
  if (yaml.syntaxError) return { events: [], diagnostics: [yaml.syntaxError] };
  const reader = new FieldReader(yaml);
  const { data } = yaml;
  const key = isRecord(data) ? ['cards', 'tasks'].find((name) => name in data) : undefined;
  const rawCards = isRecord(data) ? data[key ?? ''] : data;
  if (!Array.isArray(rawCards))
    reader.report(yaml.getRange([]), 'bad-value', 'Expected a list of cards, alone or under "cards" or "tasks".');
  const cards = (Array.isArray(rawCards) ? rawCards : []).map(
    (raw: unknown, i) => new FyFlowCard(reader, key ? [key, i] : [i], normalizeKeys(raw)),
  );
  const ids = new Map<string, string>();
  for (const card of cards) {
    if (ids.has(card.number)) card.reportError('id', `Another card has the id ${card.number}.`);
    ids.set(card.number, card.id);
  }
  return { events: cards.map((card) => card.toCreatedEvent(ids, settings, now)), diagnostics: reader.diagnostics };
}

/** One card of an FY-Flow file. Reports its invalid fields to `reader`. */
class FyFlowCard {
  readonly number: string;
  /** Deterministic, so that a repeated import adds no card. */
  readonly id: string;

  constructor(
    private readonly reader: FieldReader,
    private readonly path: YamlPath,
    private readonly raw: Record<string, unknown>,
  ) {
    this.number = this.readText('id')?.toUpperCase() ?? '';
    if (!/^T\d{4,9}$/.test(this.number)) this.reportError('id', 'A card needs an "id" such as T0001.');
    if (!this.readText('name')) this.reportError('name', 'A card needs a "name".');
    this.id = `${this.number}-${hashText(this.number + (this.readText('name') ?? '')).slice(0, 4)}`;
  }

  reportError(key: string, message: string): void {
    this.reader.report(this.reader.yaml.getRange([...this.path, key]), 'bad-value', message);
  }

  /** `ids` maps card numbers to ids. A dependency that is not in `ids` stays a bare number in `needs`. */
  toCreatedEvent(ids: Map<string, string>, settings: BoardSettings, now: number): CardEvent {
    const resolveRole = (name: string): string => parseRole(name, getRoleAliases(settings)) ?? name;
    const [startedAt, endedAt] = ['start_date', 'end_date'].map((key) => this.parseDate(key, this.readText(key)));
    const steps = this.parseHistory(resolveRole);
    const at = Math.min(startedAt ?? now, endedAt ?? now, steps[0]?.at ?? now);
    const status = this.parseStatus('status', this.readText('status') ?? 'todo');
    // The free text before the first history entry.
    const preface = this.historyText.split(/\[T\d+-N\d+\]/)[0]?.trim();
    const remarks =
      this.readText('remarks')
        ?.split(/\n\n| \| /)
        .filter((remark) => !this.historyText.includes(remark.trim())) ?? [];
    const notes = [...(preface ? [preface] : []), ...remarks].map((text): HistoryRecord => ({
      at,
      by: this.readText('creator') ?? 'unknown',
      text,
    }));
    // Without a history, derive the moves from the start and end dates.
    const datedSteps: HistoryRecord[] =
      steps.length > 0 || !startedAt ? [] : [{ at: startedAt, by: 'unknown', from: 'todo', to: 'doing' }];
    if (steps.length === 0 && endedAt) datedSteps.push({ at: endedAt, by: 'unknown', to: status });
    const needs = (this.readText('pretask') ?? '')
      .split(/[\s,;，；、]+/)
      .filter(Boolean)
      .map((number) => ids.get(number.toUpperCase()) ?? number);
    const imported = { status, history: [...notes, ...datedSteps, ...steps] };
    return {
      version: BOARD_VERSION,
      card: this.id,
      parents: [],
      at,
      by: 'import',
      change: { type: 'created', content: this.parseContent(resolveRole, steps), needs, imported },
    };
  }

  private parseContent(resolveRole: (name: string) => string, steps: HistoryRecord[]): CardContent {
    const rawOwner = this.readText('owner') ?? this.readText('assignee');
    // "未分配" means "unassigned".
    const owner = rawOwner === undefined || rawOwner === '未分配' ? undefined : resolveRole(rawOwner);
    // Early boards store no type. A card that went through review is a code card (type A).
    const defaultType = (Object.keys(CARD_TYPES) as CardType[]).find(
      (cardType) => CARD_TYPES[cardType].owner === owner,
    );
    const type =
      parseCardType(this.readText('type') ?? this.readText('task_type') ?? '') ??
      (steps.some(({ to }) => to === 'review') ? 'A' : (defaultType ?? 'A'));
    const contract = normalizeKeys(this.raw.contract);
    const scope = normalizeKeys(contract.scope);
    const hours = Number(this.readText('est_hours')?.replace(/\s*h$/i, '') ?? 0);
    if (!(hours >= 0 && Number.isFinite(hours)))
      this.reportError('est_hours', '"est_hours" must be a number, such as 1.5.');
    const references = ['wp', 'wbs', 'priority', 'requirement_id'].flatMap((key) =>
      this.readText(key) ? `${key}: ${this.readText(key) ?? ''}` : [],
    );
    return {
      title: this.readText('name') ?? '',
      type,
      owner: owner ?? CARD_TYPES[type].owner,
      criteria: toStringList(this.raw.acceptance_criteria),
      inScope: toStringList(scope.in_scope),
      outOfScope: toStringList(scope.out_of_scope),
      questions: [],
      description: [this.readText('target'), references.join(', ')].filter(Boolean).join('\n\n') || undefined,
      contract: [contract.interface_contract, contract.preconditions].flatMap(toStringList).join('\n') || undefined,
      sprint: this.readText('stage'),
      hours: hours || undefined,
      tier: ([1, 2, 3] as const).find((tier) => this.readText('tier')?.endsWith(String(tier))),
    };
  }

  private get historyText(): string {
    return toStringList(this.raw.process).join('\n').replaceAll('\r\n', '\n');
  }

  /** An entry's text is what follows it up to the next entry, without the label "操作说明" (description). */
  private parseHistory(resolveRole: (name: string) => string): HistoryRecord[] {
    const { historyText } = this;
    const matches = [...historyText.matchAll(HISTORY_ENTRY_PATTERN)];
    return matches.map(
      ({ 0: matchedText, 1: date, 2: from = '', 3: to = '', 4: role, 5: operator = '', index }, i) => ({
        at: this.parseDate('process', date) ?? 0,
        by: resolveRole((role ?? operator).trim()),
        from: parseCardStatus(from),
        to: this.parseStatus('process', to),
        text:
          historyText
            .slice(index + matchedText.length, matches[i + 1]?.index)
            .trim()
            .replace(/^操作说明[:：]\s*/, '') || undefined,
      }),
    );
  }

  private readText(key: string): string | undefined {
    const text = toStringList(this.raw[key]).join(', ');
    return EMPTY_VALUES.includes(text) ? undefined : text;
  }

  private parseStatus(key: string, rawValue: string): CardStatus {
    const state = parseCardStatus(rawValue);
    if (!state) this.reportError(key, `"${rawValue}" is not a state. Choose from: ${CARD_STATUSES.join(', ')}.`);
    return state ?? 'todo';
  }

  /** Parses an ISO date. A time with no zone is local time, as FY-Flow writes it. */
  private parseDate(key: string, rawValue: string | undefined): number | undefined {
    const date = rawValue === undefined ? undefined : parseISO(rawValue);
    if (date && !isValid(date))
      this.reportError(key, `"${rawValue ?? ''}" is not a date. Write it as 2027-01-31 14:05:00.`);
    return date && isValid(date) ? date.getTime() : undefined;
  }
}

/**
 * Converts the keys of `raw` to snake_case. Unknown keys are ignored, so `Status` would otherwise be dropped silently.
 */
function normalizeKeys(raw: unknown): Record<string, unknown> {
  const entries = Object.entries(isRecord(raw) ? raw : {});
  return Object.fromEntries(entries.map(([key, value]) => [key.trim().toLowerCase().replace(/[- ]/g, '_'), value]));
}

function toStringList(raw: unknown): string[] {
  return [raw ?? []]
    .flat()
    .map((item) => (typeof item === 'string' ? item.trim().normalize('NFC') : JSON.stringify(item)))
    .filter(Boolean);
}
