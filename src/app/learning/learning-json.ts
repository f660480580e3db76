import type { OptimizeResult, PromptProposal } from './optimize';
import { serializeUsage, type UsageJson } from '../runs/run-json';
import type { TraceExportResult } from '../traces/export';

// The public JSON format of `optimize` and `send`. Scripts read these keys, so no internal type may appear in an output type.

interface ProposalJson {
  file: string;
  path: string;
  patch: string;
  before: string;
  after: string;
}

function serializeProposal(proposal: PromptProposal): ProposalJson {
  return {
    file: proposal.file,
    path: proposal.path,
    patch: proposal.patch,
    before: proposal.before,
    after: proposal.after,
  };
}

interface OptimizeResultJson {
  tried: number;
  /** The scores on the training set. */
  practice?: { before: number; after: number };
  /** The scores on the holdout set. */
  heldApart?: { before: number; after: number };
  runs: number;
  usage?: UsageJson;
  problem?: string;
  proposal?: ProposalJson;
}

export function serializeOptimizeResult(result: OptimizeResult): OptimizeResultJson {
  return {
    tried: result.tried,
    practice: result.trainingScores && { before: result.trainingScores.before, after: result.trainingScores.after },
    heldApart: result.holdoutScores && { before: result.holdoutScores.before, after: result.holdoutScores.after },
    runs: result.runs,
    usage: result.usage && serializeUsage(result.usage),
    problem: result.problem,
    proposal: result.proposal && serializeProposal(result.proposal),
  };
}

interface DeliveryJson {
  url: string;
  sent: number;
  /** The number of runs that remain queued. */
  kept: number;
  problem?: string;
}

export function serializeDelivery(delivery: TraceExportResult): DeliveryJson {
  return {
    url: delivery.url,
    sent: delivery.sentCount,
    kept: delivery.queuedCount,
    problem: delivery.errorMessage,
  };
}
