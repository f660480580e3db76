import { type CardJson, serializeCard } from '../board/board-json';
import type { RequestResult } from './triage';

// The public JSON format of `batuta request`.

interface RequestResultJson {
  level?: 'L0' | 'L1' | 'L2';
  labels?: string;
  answer?: string;
  cards: CardJson[];
  warnings: string[];
}

export function serializeRequestResult(result: RequestResult): RequestResultJson {
  return {
    level: result.level,
    labels: result.labels,
    answer: result.answer,
    cards: result.cards.map(serializeCard),
    warnings: result.warnings,
  };
}
