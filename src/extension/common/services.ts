import type { Project } from '../../core/project/project';
import type { TraceAddress } from '../../protocol/trace';
import type { DiagramSource } from '../workers/diagram-service';
import type { ProjectFile, ProjectRegistry } from './project-registry';
import type { RunMonitor } from './run-monitor';
import type { EngineClient } from './worker-client';

// Features do not import each other. One opens another's view through these interfaces.

export interface DiagramViewer {
  /** The workflow whose diagram has the focus. */
  readonly active: ProjectFile | undefined;
  show(workflow: ProjectFile, source?: DiagramSource): void;
}

interface TraceViewer {
  /** The trace that has the focus. */
  readonly active: TraceAddress | undefined;
  show(address: TraceAddress): Promise<void>;
}

interface BoardViewer {
  showTab(project: Project, cardId?: string): Promise<void>;
}

/** The dependencies that are available to every feature's commands. */
export interface FeatureServices {
  projects: ProjectRegistry;
  monitor: RunMonitor;
  engine: EngineClient;
  diagrams: DiagramViewer;
  traces: TraceViewer;
  boards: BoardViewer;
}

/** `target` is the argument from a menu item or a link. */
export type CommandHandler<Dependencies = FeatureServices> = (services: Dependencies, target: unknown) => Promise<void>;
