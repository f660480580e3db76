import { expose, wrap } from 'comlink';
import { openProject } from '../../app/project/open';
import type { Project } from '../../core/project/project';
import type { EngineHost } from './engine-host';
import { EngineService, registerHostModels } from './engine-service';
import { LanguageService } from './language-service';
import { ProjectService } from './project-service';
import './transfer-handlers';
import { port, serviceName, type WorkerData } from './worker-data';

/** The service that each worker thread provides. */
export interface WorkerServices {
  language: LanguageService;
  project: ProjectService;
  engine: EngineService;
}

type Service = WorkerServices[keyof WorkerServices];

/** A worker's RPC endpoint. Holds a mirror of the project model and one service instance for each project root. */
class ServiceEndpoint {
  private readonly instances = new Map<string, { project: Project; service: Service }>();

  constructor(private readonly createService: (project: Project) => Service) {}

  /** Overrides the content of `file` with unsaved `text`. Without `text`, the file on disk applies again. */
  editFile(root: string, file: string, text?: string): void {
    this.getInstance(root).project.setUnsavedText(file, text);
  }

  invalidatePath(root: string, path: string): void {
    this.getInstance(root).project.invalidatePath(path);
  }

  /** Calls the service method at `methodPath`, such as `['runs', 'listRuns']`. `WorkerClient` guarantees its type. */
  callMethod(root: string, methodPath: string[], ...args: unknown[]): unknown {
    let receiver: unknown;
    let member: unknown = this.getInstance(root).service;
    for (const key of methodPath) [receiver, member] = [member, (member as Record<string, unknown>)[key]];
    return Reflect.apply(member as () => unknown, receiver, args);
  }

  async shutDown(): Promise<void> {
    const services = [...this.instances.values()].map(({ service }) => service);
    await Promise.all(
      services.filter((service) => service instanceof EngineService).map((engine) => engine.abandonRuns()),
    );
  }

  private getInstance(root: string): { project: Project; service: Service } {
    let instance = this.instances.get(root);
    if (!instance) {
      const project = openProject(root);
      instance = { project, service: this.createService(project) };
      this.instances.set(root, instance);
    }
    return instance;
  }
}

export type { ServiceEndpoint };

function createEndpoint(name: WorkerData['serviceName']): ServiceEndpoint {
  switch (name) {
    case 'language':
      return new ServiceEndpoint((project) => new LanguageService(project));
    case 'project':
      return new ServiceEndpoint((project) => new ProjectService(project));
    case 'engine': {
      const host = wrap<EngineHost>(port);
      registerHostModels(host);
      return new ServiceEndpoint((project) => new EngineService(project, host));
    }
  }
}

// An uncaught error must not terminate every run in the window. The extension host has the same policy.
process.on('uncaughtException', (error) => console.error(error));
expose(createEndpoint(serviceName), port);
