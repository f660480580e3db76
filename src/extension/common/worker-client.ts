import { join } from 'node:path';
import { MessageChannel, SHARE_ENV, Worker } from 'node:worker_threads';
import { expose, type Remote, wrap } from 'comlink';
import * as vscode from 'vscode';
import type { Project } from '../../core/project/project';
import type { EngineHost } from '../workers/engine-host';
import type { ServiceEndpoint, WorkerServices } from '../workers/main';
import '../workers/transfer-handlers';
import type { WorkerData } from '../workers/worker-data';

/** `Service` as the extension host sees it: every method is asynchronous, including those of nested services. */
type RemoteService<Service> = {
  readonly [Key in keyof Service]: Service[Key] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : RemoteService<Service[Key]>;
};

interface Connection {
  worker: Worker;
  endpoint: Remote<ServiceEndpoint>;
  /** The projects whose edits are already forwarded to this worker's copy of the model. */
  mirroredProjects: WeakSet<Project>;
}

/** Calls one service in its worker thread. The thread starts on the first call, and on the first call after a crash. */
export class WorkerClient<Name extends keyof WorkerServices> {
  private connection?: Connection;
  private readonly pendingRejections = new Set<(error: unknown) => void>();

  /** `host` has the callbacks that the engine service needs. */
  constructor(
    private readonly serviceName: Name,
    private readonly host?: EngineHost,
  ) {}

  /**
   * Returns a proxy that forwards each method call, such as `runs.listRuns()`, to the worker's service for `project`.
   */
  getService(project: Project): RemoteService<WorkerServices[Name]> {
    const createProxy = (methodPath: string[]): unknown =>
      new Proxy(() => undefined, {
        // Without `then`, a proxy is not mistaken for a promise.
        get: (_target, key) =>
          typeof key === 'string' && key !== 'then' ? createProxy([...methodPath, key]) : undefined,
        apply: (_target, _receiver, args: unknown[]) => this.callMethod(project, methodPath, args),
      });
    return createProxy([]) as RemoteService<WorkerServices[Name]>;
  }

  /** Terminates the thread. Runs that it owns are left `interrupted`, with their processes terminated. */
  async stop(): Promise<void> {
    await this.connection?.endpoint.shutDown();
    await this.connection?.worker.terminate();
  }

  private callMethod(project: Project, methodPath: string[], args: unknown[]): Promise<unknown> {
    const { endpoint, mirroredProjects } = (this.connection ??= this.startWorker());
    const { root } = project;
    if (!mirroredProjects.has(project)) {
      mirroredProjects.add(project);
      project.addReplica({
        setUnsavedText: (file, text) => void endpoint.editFile(root, file, text),
        invalidatePath: (path) => void endpoint.invalidatePath(root, path),
      });
    }
    return new Promise((resolve, reject) => {
      this.pendingRejections.add(reject);
      void endpoint
        .callMethod(root, methodPath, ...args)
        .then(resolve, reject)
        .finally(() => this.pendingRejections.delete(reject));
    });
  }

  private startWorker(): Connection {
    const { port1: hostPort, port2: port } = new MessageChannel();
    const worker = new Worker(join(__dirname, 'worker.js'), {
      workerData: { serviceName: this.serviceName, port, l10nBundle: vscode.l10n.bundle } satisfies WorkerData,
      transferList: [port],
      env: SHARE_ENV,
      // A stage's output pipe is opened as a file and closed as a socket, which the tracking would not notice.
      trackUnmanagedFds: false,
      // With the default, an agent's output leaves 48 MB of garbage before any is collected.
      resourceLimits: { maxYoungGenerationSizeMb: 24 },
    });
    worker.on('error', (error) => {
      this.connection = undefined;
      for (const reject of this.pendingRejections) reject(error);
      this.pendingRejections.clear();
    });
    expose(this.host ?? {}, hostPort);
    return { worker, endpoint: wrap<ServiceEndpoint>(hostPort), mirroredProjects: new WeakSet() };
  }
}

export type EngineClient = WorkerClient<'engine'>;

export const languageWorker = new WorkerClient('language');
export const projectWorker = new WorkerClient('project');
