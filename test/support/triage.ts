/** Returns a card in the format of the triage model's reply. */
export function createPlannedCard(overrides: object = {}) {
  return { title: 'Write rows as CSV', type: 'A', criteria: ['It opens'], scope: ['src/a.js'], hours: 2, ...overrides };
}

/** Returns a triage reply that splits a broad request into `cards`. */
export function createBroadWorkReply(...cards: object[]): string {
  return JSON.stringify({ changes_files: true, needs_record: false, is_broad: true, cards });
}

export function createDirectAnswerReply(answer: string): string {
  return JSON.stringify({ changes_files: false, needs_record: false, answer });
}

export const TWO_CARD_REPLY = createBroadWorkReply(
  createPlannedCard(),
  createPlannedCard({ title: 'Offer an Export button', owner: 'frontend', scope: ['src/page.js'], needs: [1] }),
);
