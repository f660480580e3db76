import { distance } from 'fastest-levenshtein';
import { OperationError } from '../base/errors/operation-error';
import { type Card, parseScopePath } from './card';
import type { CardContent } from './event';
import type { BoardSettings } from '../project/board-settings';
import { USER_ROLE, normalizeLabel } from '../project/card-enums';

const MAX_TITLE_LENGTH = 200;

/** Throws if the card's title, estimate, owner or scope is invalid. Heuristic checks are in `getCardWarnings`. */
export function assertValidCard(
  { title, hours = 0, type, owner, inScope, outOfScope }: CardContent,
  { maxHours }: BoardSettings,
): void {
  if (!title.trim() || title.length > MAX_TITLE_LENGTH)
    throw new OperationError('card-title-invalid', { limit: MAX_TITLE_LENGTH });
  if (hours > maxHours) throw new OperationError('card-estimate-too-large', { hourCount: hours, limit: maxHours });
  // Type E is the user's own work, so no agent role but the project manager can own it.
  if (type === 'E' && owner !== USER_ROLE && owner !== 'pm')
    throw new OperationError('card-owner-invalid', { role: owner });
  // Finds a path that starts with "/", with ".." or with a Windows drive letter.
  const externalPath = [...inScope, ...outOfScope]
    .map(parseScopePath)
    .find((path) => /^(\/|\.\.(\/|$)|[a-z]:\/)/i.test(path));
  if (externalPath !== undefined) throw new OperationError('scope-outside-repository', { path: externalPath });
}

/** Regular expression alternatives: English, then Spanish, then Portuguese. */
const ACTION_VERBS =
  'add|build|create|delete|deploy|design|document|fix|implement|migrate|optimi[sz]e|refactor|remove|rename|rewrite|update|upgrade|write|' +
  'añadir|agregar|arreglar|crear|corregir|desplegar|diseñar|eliminar|escribir|actualizar|refactorizar|' +
  'adicionar|criar|corrigir|implantar|remover|escrever|atualizar|refatorar|documentar|implementar|migrar';
/** Matches a conjunction followed by a second action verb. "Import and export" has none of `ACTION_VERBS`. */
const SECOND_ACTION_PATTERN = new RegExp(
  `\\S(?:\\s+(?:and|then|plus|y|e|&|\\+)|[;,])\\s+(?:(?:also|then|también|também)\\s+)?(?:${ACTION_VERBS})\\s+\\S|.(?:并且?|同时|以及)(?:实现|修复|添加|编写|部署|重构|更新)`,
  'iu',
);
/** The keywords of four areas of work: back end, front end, deployment and documentation. */
const AREA_PATTERNS = [
  /\b(backend|back-end|endpoint|database)s?\b|后端/i,
  /\b(frontend|front-end|ui|css)\b|前端/i,
  /\b(deploy(ment)?|docker|kubernetes|pipeline)s?\b|部署/i,
  /\b(docs|documentation|readme|documentaci[oó]n|documenta[cç][aã]o)(?!\p{L})|文档/iu,
];

/** Warns if `title` seems to name several deliverables, or resembles the title of one of `recentCards`. */
export function getCardWarnings({ title }: CardContent, recentCards: Card[], { similarity }: BoardSettings): string[] {
  const hasMultipleAreas =
    /\s(and|y|e|&|\+)\s|[,和与]/.test(title) && AREA_PATTERNS.filter((area) => area.test(title)).length > 1;
  const normalizedTitle = normalizeLabel(title);
  // Two titles are similar if one contains the other, unless it is very short, or if their edit distance is small.
  const similarCard = recentCards.find((card) => {
    const otherTitle = normalizeLabel(card.title);
    const [shorter = '', longer = ''] = [normalizedTitle, otherTitle].sort((a, b) => a.length - b.length);
    return (
      (shorter.length >= 10 && longer.includes(shorter)) ||
      1 - distance(normalizedTitle, otherTitle) / longer.length >= similarity
    );
  });
  return [
    ...(SECOND_ACTION_PATTERN.test(title) || hasMultipleAreas
      ? ['The title seems to name more than one piece of work. If either could be merged alone, make two cards.']
      : []),
    ...(similarCard ? [`The title is much like that of ${similarCard.id}: "${similarCard.title}".`] : []),
  ];
}
