import type { JournalEvent, PermissionSet } from './entry';

/** Returns the values of `permissions` that `baseline` lacks. */
export function subtractPermissions(permissions: PermissionSet, baseline: PermissionSet): PermissionSet {
  return Object.fromEntries(
    Object.entries(permissions)
      .map(([setting, values]) => [setting, values.filter((value) => !baseline[setting]?.includes(value))] as const)
      .filter(([, values]) => values.length > 0),
  );
}

/**
 * Folds a journal into the permissions of the run's latest owner, and the additions that its agents could have made. An
 * exposure is an interval in which an agent, or code that one wrote, could edit the config or the workflow.
 */
export class PermissionHistory {
  /** Agent-written code can also run in a later command stage, even after a resume. */
  hasAgentRun = false;
  /** Undefined if the journal predates recorded permissions. */
  private granted?: PermissionSet;
  /** One element for each closed exposure. `undefined` means that any addition could be an agent's. */
  private exposureAdditions: (PermissionSet | undefined)[] = [];
  private isExposureOpen = false;
  /** A card's run records no exposures, so the user confirms every addition since they started the card. */
  private isAlwaysExposed = false;

  apply(event: JournalEvent): void {
    if (event.type === 'run') {
      this.isAlwaysExposed = event.card !== undefined;
    } else if (event.type === 'session') {
      this.granted = event.permissions;
      this.exposureAdditions = [];
      this.isExposureOpen = false;
    } else if (event.type === 'exposureStarted') {
      this.hasAgentRun = this.isExposureOpen = true;
    } else if (event.type === 'exposureEnded') {
      this.exposureAdditions.push(event.added);
      this.isExposureOpen = false;
    } else if (event.type === 'usage') {
      // The only evidence of an agent in a journal that predates exposures.
      this.hasAgentRun = true;
    }
  }

  /**
   * Returns the diff from the latest owner's permissions to `requested`, as lines, if the user must confirm it. The
   * result is empty if `requested` adds nothing, or only what no agent of the run could have added.
   */
  listUnconfirmedChanges(requested: PermissionSet): string[] {
    if (!this.granted) return [];
    const added = subtractPermissions(requested, this.granted);
    const removed = subtractPermissions(this.granted, requested);
    const overlapsAdded = (additions: PermissionSet | undefined): boolean =>
      !additions ||
      Object.entries(added).some(([setting, values]) => values.some((value) => additions[setting]?.includes(value)));
    if (!this.isAlwaysExposed && !this.isExposureOpen && !this.exposureAdditions.some(overlapsAdded)) return [];
    return Object.entries(added).flatMap(([setting, values]) => [
      ...(removed[setting] ?? []).map((value) => `- ${setting}: ${value}`),
      ...values.map((value) => `+ ${setting}: ${value}`),
    ]);
  }
}
