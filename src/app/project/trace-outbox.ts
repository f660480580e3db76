import { readLightningConfig } from '../../core/learning/lightning';
import { CONFIG_FILE } from '../../core/project/config';
import type { Project } from '../../core/project/project';
import type { RunView } from '../../core/journal/view';
import { type LocatedDiagnostic, type SourceRange, createWarning } from '../../core/base/diagnostic';
import { isExportAllowed } from '../../system/exporters/consent';
import { Outbox, type ExportService } from '../../system/storage/outbox';

export interface TraceDestination {
  service: ExportService;
  url: string;
  range: SourceRange;
}

/** Lists the trace destinations that the project's files configure. There is none by default. */
export function listTraceDestinations(project: Project): TraceDestination[] {
  const { server } = readLightningConfig(project);
  const { otlpEndpoint: url } = project.config;
  return [
    ...(server ? [{ service: 'lightning' as const, url: server.url, range: server.range }] : []),
    ...(url
      ? [{ service: 'otlp' as const, url, range: project.readYaml(CONFIG_FILE).getRange(['otlp_endpoint']) }]
      : []),
  ];
}

/** Returns a warning for each reason that a configured trace export will not happen. None of them blocks a run. */
export function listTraceExportWarnings(project: Project): LocatedDiagnostic[] {
  const configWarnings = readLightningConfig(project).diagnostics.map((diagnostic) =>
    createWarning(diagnostic, diagnostic.rule, `Nothing is sent to Agent Lightning. ${diagnostic.message}`),
  );
  const consentWarnings = listTraceDestinations(project)
    .filter(({ url }) => !isExportAllowed(project.root, url))
    .map(({ url, range }) =>
      createWarning(
        range,
        'no-consent',
        `Traces are queued, and go to ${new URL(url).origin} only once you agree: batuta send`,
      ),
    );
  return [...configWarnings, ...consentWarnings].map((diagnostic) => project.locateDiagnostic(diagnostic));
}

/** Adds an ended run to the outbox for each destination, and schedules the export if the user has consented to one. */
export function enqueueTraceExport(project: Project, { header, ended }: RunView): void {
  const destinations = listTraceDestinations(project);
  if (!ended || destinations.length === 0) return;
  const outbox = new Outbox(project.root);
  for (const { service } of destinations) outbox.enqueue(service, header.id, ended.at);
  if (destinations.some(({ url }) => isExportAllowed(project.root, url))) outbox.startBackgroundExport();
}
