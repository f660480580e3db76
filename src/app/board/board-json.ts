import { type Card, getAssignee, getCardLevel, type CardHistoryEntry, getCardTier } from '../../core/board/card';
import type { ChangedFile, RequiredReview, CheckRecord, ReviewVerdict } from '../../core/board/event';
import type { CardReadiness } from '../../core/board/readiness';
import type { BoardAlert } from '../../core/board/health';
import type { CardProgress, CardSummary } from '../../core/board/overview';
import type { GateCheck } from '../../core/board/sprint';
import type { OperationError } from '../../core/base/errors/operation-error';
import { getSubagentName } from '../../core/gateway/subagents';
import { hasSubagent } from '../project/export-roles';
import { type RunStatusJson, serializeUsage, type UsageJson } from '../runs/run-json';
import type { CardDispatch } from './dispatch';
import type { importBoard, syncBoard } from './share';
import type { BoardStatus } from './status';

// The public JSON format of cards and the board. Scripts read these keys, so no internal type may appear in an output type.

type CardStatusJson = 'todo' | 'doing' | 'review' | 'test' | 'done' | 'accepted' | 'returned' | 'blocked' | 'cancelled';
type IntegrityErrorJson = 'rival' | 'damaged' | 'newer';

interface ChangedFileJson {
  path: string;
  blob: string;
  added: number;
  removed: number;
}

function serializeChangedFile(file: ChangedFile): ChangedFileJson {
  return {
    path: file.path,
    blob: file.blob,
    added: file.added,
    removed: file.removed,
  };
}

interface CheckResultJson {
  command: string;
  exitCode: number;
  tree: string;
  failsOnTarget?: boolean;
}

function serializeCheckResult(check: CheckRecord): CheckResultJson {
  return {
    command: check.command,
    exitCode: check.exitCode,
    tree: check.tree,
    failsOnTarget: check.failsOnTarget,
  };
}

interface RequiredReviewJson {
  name: string;
  askedBy: { rule: string; glob: string; path: string }[];
}

function serializeRequiredReview(review: RequiredReview): RequiredReviewJson {
  return {
    name: review.name,
    askedBy: review.askedBy.map((match) => ({ rule: match.rule, glob: match.glob, path: match.path })),
  };
}

interface VerdictJson {
  by: string;
  agrees: boolean;
  text: string;
}

function serializeVerdict(verdict: ReviewVerdict): VerdictJson {
  return {
    by: verdict.by,
    agrees: verdict.agrees,
    text: verdict.text,
  };
}

interface SubmissionJson {
  trees?: { from: string; to: string };
  files: ChangedFileJson[];
  drift: string[];
  evidence: CheckResultJson[];
  report?: string;
  run?: { commit: string; target: string; consults: RequiredReviewJson[] };
  summary: string;
  verdicts?: VerdictJson[];
}

function serializeSubmission(submission: NonNullable<Card['submission']>): SubmissionJson {
  return {
    trees: submission.trees && { from: submission.trees.from, to: submission.trees.to },
    files: submission.files.map(serializeChangedFile),
    drift: submission.drift,
    evidence: submission.evidence.map(serializeCheckResult),
    report: submission.report,
    run: submission.run && {
      commit: submission.run.commit,
      target: submission.run.target,
      consults: submission.run.consults.map(serializeRequiredReview),
    },
    summary: submission.summary,
    verdicts: submission.verdicts?.map(serializeVerdict),
  };
}

interface HistoryEntryJson {
  at: number;
  by: string;
  type: 'created' | 'edited' | 'noted' | 'dispatched' | 'moved' | 'resolved';
  from?: CardStatusJson;
  to?: CardStatusJson;
  text?: string;
  stage?: string;
  disputed?: boolean;
  imported?: boolean;
}

function serializeHistoryEntry(entry: CardHistoryEntry): HistoryEntryJson {
  return {
    at: entry.at,
    by: entry.by,
    type: entry.type,
    from: entry.from,
    to: entry.to,
    text: entry.text,
    stage: entry.stage,
    disputed: entry.isUnapplied,
    imported: entry.imported,
  };
}

export interface CardJson {
  id: string;
  title: string;
  type: string;
  owner: string;
  criteria: string[];
  inScope: string[];
  outOfScope: string[];
  questions: string[];
  status: CardStatusJson;
  needs: string[];
  createdAt: number;
  since: number;
  defects: { id: string; text: string }[];
  history: HistoryEntryJson[];
  description?: string;
  contract?: string;
  sprint?: string;
  hours?: number;
  block?: { from: CardStatusJson; reason: string; byBreaker: boolean };
  startedAt?: number;
  finishedAt?: number;
  dispatch?: { role: string; at: number };
  submission?: SubmissionJson;
  imported?: boolean;
  trouble?: { kind: IntegrityErrorJson; message: string };
  holder: string;
  level: 'L1' | 'L2';
  tier: 1 | 2 | 3;
}

/** Includes the derived fields, and omits the dispatch token's hash. */
export function serializeCard(card: Card): CardJson {
  return {
    id: card.id,
    title: card.title,
    type: card.type,
    owner: card.owner,
    criteria: card.criteria,
    inScope: card.inScope,
    outOfScope: card.outOfScope,
    questions: card.questions,
    status: card.status,
    needs: card.needs,
    createdAt: card.createdAt,
    since: card.since,
    defects: card.defects.map((defect) => ({ id: defect.id, text: defect.text })),
    history: card.history.map(serializeHistoryEntry),
    description: card.description,
    contract: card.contract,
    sprint: card.sprint,
    hours: card.hours,
    block: card.block && {
      from: card.block.from,
      reason: card.block.reason,
      byBreaker: card.block.isReturnLimitReached,
    },
    startedAt: card.startedAt,
    finishedAt: card.finishedAt,
    dispatch: card.dispatch && { role: card.dispatch.role, at: card.dispatch.at },
    submission: card.submission && serializeSubmission(card.submission),
    imported: card.imported,
    trouble: card.integrityError && { kind: card.integrityError.kind, message: card.integrityError.message },
    holder: getAssignee(card),
    level: getCardLevel(card),
    tier: getCardTier(card),
  };
}

interface CardProgressJson {
  run?: string;
  status?: RunStatusJson;
  stage?: string;
  activity?: string;
  ms: number;
  usage?: UsageJson;
  due?: boolean;
  problem?: string;
  awaitsCheckDecision?: boolean;
}

function serializeCardProgress(progress: CardProgress): CardProgressJson {
  return {
    run: progress.run,
    status: progress.status,
    stage: progress.stage,
    activity: progress.activity,
    ms: progress.ms,
    usage: progress.usage && serializeUsage(progress.usage),
    due: progress.isQueued,
    problem: progress.startError,
    awaitsCheckDecision: progress.awaitsCheckDecision,
  };
}

interface CardDetailsJson extends CardJson {
  progress?: CardProgressJson;
  diff?: string;
  warnings?: string[];
}

export function serializeCardDetails(
  card: Card,
  details: { progress?: CardProgress; patch?: string; warnings?: string[] },
): CardDetailsJson {
  return {
    ...serializeCard(card),
    progress: details.progress && serializeCardProgress(details.progress),
    diff: details.patch,
    warnings: details.warnings,
  };
}

interface CardSummaryJson {
  id: string;
  title: string;
  status: CardStatusJson;
  type: string;
  owner: string;
  holder: string;
  tier: 1 | 2 | 3;
  sprint?: string;
  since: number;
  waitsFor: string[];
  blocked?: string;
  diff?: { files: number; added: number; removed: number };
  needsYou?: string;
  trouble?: IntegrityErrorJson;
  imported?: boolean;
  targets: CardStatusJson[];
  progress?: CardProgressJson;
}

export function serializeCardSummary(card: CardSummary): CardSummaryJson {
  return {
    id: card.id,
    title: card.title,
    status: card.status,
    type: card.type,
    owner: card.owner,
    holder: card.assignee,
    tier: card.tier,
    sprint: card.sprint,
    since: card.since,
    waitsFor: card.waitsFor,
    blocked: card.blocked,
    diff: card.diff && { files: card.diff.files, added: card.diff.added, removed: card.diff.removed },
    needsYou: card.attentionReason,
    trouble: card.integrityErrorKind,
    imported: card.imported,
    targets: card.targets,
    progress: card.progress && serializeCardProgress(card.progress),
  };
}

interface CardPageJson {
  cards: CardSummaryJson[];
  next?: string;
}

export function serializeCardPage(cards: CardSummary[], nextCardId: string | undefined): CardPageJson {
  return {
    cards: cards.map(serializeCardSummary),
    next: nextCardId,
  };
}

interface ReadinessJson {
  status: 'incomplete' | 'ambiguous' | 'conflicted' | 'ready';
  missing: string[];
  questions: string[];
  conflicts: string[];
}

export function serializeReadiness(readiness: CardReadiness): ReadinessJson {
  return {
    status: readiness.status,
    missing: readiness.missing,
    questions: readiness.questions,
    conflicts: readiness.conflicts,
  };
}

interface McpDispatchJson {
  id: string;
  status: CardStatusJson;
  role: string;
  token: string;
  prompt: string;
  moves: CardStatusJson[];
}

export function serializeMcpDispatch(dispatch: CardDispatch): McpDispatchJson {
  return {
    id: dispatch.card.id,
    status: dispatch.card.status,
    role: dispatch.role,
    token: dispatch.token,
    prompt: dispatch.prompt,
    moves: dispatch.exits.map((exit) => exit.to),
  };
}

export const DISPATCH_FORMATS = ['json', 'claude', 'codex'] as const;

type DispatchJson = { task_id: string; role: string; token: string } & (
  | { tool: 'Agent'; arguments: { description: string; subagent_type: string; prompt: string } }
  | { tool: 'collaboration.spawn_agent'; arguments: { task_name: string; agent_type?: string; message: string } }
  | {
      id: string;
      title: string;
      status: CardStatusJson;
      tier: 1 | 2 | 3;
      criteria: string[];
      inScope: string[];
      outOfScope: string[];
      prompt: string;
      exit_contract: {
        target_status?: CardStatusJson;
        required_cli?: string;
        exits: { to: CardStatusJson; command: string }[];
      };
    }
);

/** For `claude` and `codex`, `arguments` is the input of that host's tool for starting a subagent. */
export function serializeDispatch(
  dispatch: CardDispatch,
  format: (typeof DISPATCH_FORMATS)[number],
  projectRoot: string,
): DispatchJson {
  const { card, role, prompt, exits } = dispatch;
  const commonFields = { task_id: card.id, role, token: dispatch.token };
  const taskName = `${card.id} ${role}`;
  const subagent = format !== 'json' && hasSubagent(projectRoot, format, role) ? getSubagentName(role) : undefined;
  if (format === 'claude')
    return {
      tool: 'Agent',
      arguments: { description: taskName, subagent_type: subagent ?? 'general-purpose', prompt },
      ...commonFields,
    };
  if (format === 'codex')
    return {
      tool: 'collaboration.spawn_agent',
      arguments: { task_name: taskName.toLowerCase().replace(/\W/g, '_'), agent_type: subagent, message: prompt },
      ...commonFields,
    };
  return {
    id: card.id,
    title: card.title,
    status: card.status,
    ...commonFields,
    tier: getCardTier(card),
    criteria: card.criteria,
    inScope: card.inScope,
    outOfScope: card.outOfScope,
    prompt,
    exit_contract: {
      target_status: exits[0]?.to,
      required_cli: exits[0]?.command,
      exits: exits.map((exit) => ({ to: exit.to, command: exit.command })),
    },
  };
}

interface AlertJson {
  severity: 'critical' | 'warning' | 'info';
  code: string;
  card?: string;
  message: string;
}

function serializeAlert(alert: BoardAlert): AlertJson {
  return {
    severity: alert.severity,
    code: alert.code,
    card: alert.card,
    message: alert.message,
  };
}

interface BoardStatusJson {
  health: 'good' | 'warning' | 'critical';
  counts: Record<CardStatusJson, number>;
  leadTimeMs?: { mean: number; median: number };
  throughput: { week: number; month: number };
  alerts: AlertJson[];
}

export function serializeBoardStatus(status: BoardStatus): BoardStatusJson {
  return {
    health: status.health,
    counts: { ...status.counts },
    leadTimeMs: status.leadTimeMs && { mean: status.leadTimeMs.mean, median: status.leadTimeMs.median },
    throughput: { week: status.throughput.week, month: status.throughput.month },
    alerts: status.alerts.map(serializeAlert),
  };
}

interface SprintGateJson {
  sprint: string;
  gate: 'start' | 'close';
  passed: boolean;
  checks: { code: string; passed: boolean; detail: string }[];
}

export function serializeSprintGate(sprint: string, gate: 'start' | 'close', checks: GateCheck[]): SprintGateJson {
  return {
    sprint,
    gate,
    passed: checks.every((check) => check.passed),
    checks: checks.map((check) => ({ code: check.code, passed: check.passed, detail: check.detail })),
  };
}

interface SyncResultJson {
  remote?: string;
  received: number;
  sent: number;
  troubled: string[];
}

export function serializeSyncResult(
  result: Awaited<ReturnType<typeof syncBoard>>,
  unresolvedCardIds: string[],
): SyncResultJson {
  return {
    remote: result.remote,
    received: result.received,
    sent: result.sent,
    troubled: unresolvedCardIds,
  };
}

interface ImportResultJson {
  imported: string[];
  skipped: string[];
}

export function serializeImportResult(result: Awaited<ReturnType<typeof importBoard>>): ImportResultJson {
  return {
    imported: result.imported,
    skipped: result.skipped,
  };
}

interface BoardErrorJson {
  refused: string;
  message: string;
  who: string[];
}

/** `message` is the error's message with the front end's advice. */
export function serializeBoardError(error: OperationError & { refused: string }, message: string): BoardErrorJson {
  return {
    refused: error.refused,
    message,
    who: error.who,
  };
}
