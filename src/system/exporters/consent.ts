import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { appendJsonLine, JsonLinesReader } from '../fs/json-lines';
import { normalizeDriveLetter } from '../fs/paths';
import { getStateDirectory } from '../fs/state-directory';

interface ExportConsent {
  root: string;
  origin: string;
}

const LOOPBACK_HOSTNAME = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** Consents are stored in the user's state directory, so that a commit cannot grant one. */
const getConsentsPath = (): string => join(getStateDirectory(), 'consents.jsonl');

/**
 * Whether the project at `root` may export traces to `url`: the host is loopback, or the user has consented to the
 * origin.
 */
export function isExportAllowed(root: string, url: string): boolean {
  const { hostname, origin } = new URL(url);
  return (
    LOOPBACK_HOSTNAME.test(hostname) ||
    new JsonLinesReader<ExportConsent>(getConsentsPath())
      .read()
      .some((record) => normalizeDriveLetter(record.root) === normalizeDriveLetter(root) && record.origin === origin)
  );
}

export function recordExportConsent(root: string, url: string): void {
  mkdirSync(getStateDirectory(), { recursive: true });
  appendJsonLine(getConsentsPath(), { root, origin: new URL(url).origin } satisfies ExportConsent);
}
