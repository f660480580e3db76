import type { SecretMasker } from '../../base/secrets';
import { truncateText } from '../../base/truncate';
import { MAIN_LANE, type TraceSpan, type Trace } from '../trace';
import { ClaudeSessionReader } from './claude';
import { CodexSessionReader } from './codex';
import type { SessionReader, SessionTurn } from './turn';

const MAX_UNKNOWN_SAMPLE_COUNT = 3;
const MAX_NAME_LENGTH = 80;

/**
 * Folds a Claude Code or Codex transcript into spans. The first record that a reader recognizes determines the format.
 */
export class SessionTracer {
  private readers: SessionReader[] = [new ClaudeSessionReader(), new CodexSessionReader()];
  private corruptLineCount = 0;
  private unknownRecordCount = 0;
  /** The first record of each unknown type, as masked and truncated JSON. */
  private readonly samplesByUnknownType = new Map<unknown, string>();

  constructor(private readonly masker: SecretMasker) {}

  get isFormatDetected(): boolean {
    return this.readers.length === 1;
  }

  /** Processes one transcript line. `record` is undefined if the line is not a JSON object. */
  read(record: object | undefined): void {
    if (!record) return void (this.corruptLineCount += 1);
    const fields = record as Record<string, unknown>;
    const reader = this.readers.find((candidate) => candidate.read(fields));
    if (reader) return void (this.readers = [reader]);
    this.unknownRecordCount++;
    if (this.samplesByUnknownType.size < MAX_UNKNOWN_SAMPLE_COUNT && !this.samplesByUnknownType.has(fields.type))
      this.samplesByUnknownType.set(fields.type, truncateText(this.masker.maskText(JSON.stringify(fields)), 160));
  }

  /** Builds the trace, or returns undefined if there was no turn. Must be called once, after the last record. */
  buildTrace(id: string): Trace | undefined {
    const [reader] = this.readers;
    if (!reader) return undefined;
    const { turns, notices } = reader.finish();
    const spans = this.createSpans(
      turns.toSorted((a, b) => a.start - b.start),
      reader.runner,
    );
    const [firstSpan] = spans;
    if (!firstSpan) return undefined;
    const lastStageSpan = spans.findLast(({ stage, lane }) => stage && lane === firstSpan.lane) ?? firstSpan;
    const end = spans.reduce((latest, span) => Math.max(latest, span.end), firstSpan.end);
    const title = `${reader.runner}: ${this.formatTurnName(turns[0]) || id}`;
    return {
      id,
      title,
      status: lastStageSpan.status,
      start: firstSpan.start,
      end,
      spans,
      notices: [...this.listSkipNotices(), ...notices],
    };
  }

  /**
   * Creates a stage, an attempt and tool spans for each turn, and a waiting span between the primary lane's turns. A
   * subagent's turn is nested in the primary turn during which it started.
   */
  private createSpans(turns: SessionTurn[], runner: string): TraceSpan[] {
    const spans: TraceSpan[] = [];
    const mask = (text?: string): string | undefined => this.masker.maskData(text);
    // A subagent's transcript can be opened alone, in which case there is no main lane.
    const primaryLane = turns.some(({ lane }) => lane === MAIN_LANE) ? MAIN_LANE : turns[0]?.lane;
    const turnCountByLane = new Map<string, number>();
    let previous: { index: number; end: number } | undefined;
    for (const turn of turns) {
      const { lane, start, end, usage, model } = turn;
      const critical = lane === primaryLane;
      const turnNumber = (turnCountByLane.get(lane) ?? 0) + 1;
      turnCountByLane.set(lane, turnNumber);
      if (critical && previous && start > previous.end) {
        const waitInterval = { start: previous.end, end: start };
        spans.push({ kind: 'waiting', name: 'next prompt', lane, ...waitInterval, status: 'succeeded', critical });
      }
      const hasUnfinishedCall = [...turn.calls.values()].some((call) => call.status === 'running');
      const status = turn.status ?? (hasUnfinishedCall ? 'interrupted' : 'succeeded');
      const sharedFields = { lane, start, end, status, critical, usage, detail: mask(turn.reason) };
      const id = critical ? `turn ${turnNumber}` : lane;
      const prompt = mask(turn.prompt);
      const index = spans.length;
      spans.push(
        {
          ...sharedFields,
          kind: 'stage',
          name: [id, this.formatTurnName(turn)].filter(Boolean).join(': '),
          parent: !critical && previous && start <= previous.end ? previous.index : undefined,
          stage: {
            id,
            key: `${lane}#${turnNumber}`,
            kind: 'agent',
            inputs: prompt ? { prompt } : undefined,
            summary: mask(turn.summary),
          },
        },
        { ...sharedFields, kind: 'attempt', name: model ?? runner, parent: index, runner, model },
      );
      for (const [call, tool] of turn.calls) {
        const interruption = tool.status === 'running' && ({ end, status: 'interrupted' } as const);
        spans.push({
          ...tool,
          ...interruption,
          kind: 'tool',
          detail: mask(tool.detail),
          call,
          lane,
          parent: index + 1,
        });
      }
      if (critical) previous = { index, end };
    }
    return spans;
  }

  private formatTurnName(turn: SessionTurn | undefined): string {
    // A slash command is recorded inside tags.
    const prompt = this.masker.maskText(turn?.prompt ?? '').replace(/<command-message>[^<]*|<\/?command-\w+>/g, ' ');
    return truncateText(prompt.replace(/\s+/g, ' ').trim(), MAX_NAME_LENGTH);
  }

  private listSkipNotices(): string[] {
    const types = [...this.samplesByUnknownType.values()].join(' ');
    return [
      ...(this.corruptLineCount > 0 ? [`Corrupted lines are left out: ${this.corruptLineCount} in all.`] : []),
      ...(this.unknownRecordCount > 0
        ? [`Unknown records have no span: ${this.unknownRecordCount} in all, such as ${types}`]
        : []),
    ];
  }
}
