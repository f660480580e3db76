import { Mastra } from '@mastra/core/mastra';
import { createStep, createWorkflow } from '@mastra/core/workflows';
import { LibSQLStore } from '@mastra/libsql';
import { z } from 'zod';

const schemas = { inputSchema: z.any(), outputSchema: z.any() };
const createTaskStep = (id, task) => createStep({ id, ...schemas, execute: ({ inputData }) => task(inputData) });

/** `options` go to every workflow. `storageVersion: 2` stores each step apart; the default rewrites one snapshot. */
export async function createEngine(options) {
  const storage = new LibSQLStore({ id: 'store', url: 'file:run.db' });
  await storage.init();
  const createEmptyWorkflow = (id) => createWorkflow({ id, ...schemas, options });
  const createInvoker = (builder, inputData = 0) => {
    const main = new Mastra({ workflows: { main: builder.commit() }, storage, logger: false }).getWorkflow('main');
    return async () => {
      const { status, error, result } = await (await main.createRun()).start({ inputData });
      if (status !== 'success') throw new Error(`The run ended as ${status}: ${error?.message}`);
      return result;
    };
  };
  const buildChain = (id, tasks) =>
    tasks.reduce((builder, task, i) => builder.then(createTaskStep(`s${i}`, task)), createEmptyWorkflow(id));

  return {
    chain: (tasks) => createInvoker(buildChain('main', tasks)),
    fanOut: (items, task, join) =>
      createInvoker(
        createEmptyWorkflow('main')
          .foreach(createTaskStep('each', task), { concurrency: items.length })
          .then(createTaskStep('join', join)),
        items,
      ),
    // A nested workflow for each branch is its faster layout: a row of `parallel` blocks waits after each one.
    branches: (branches) =>
      createInvoker(
        createEmptyWorkflow('main').parallel(branches.map((tasks, i) => buildChain(`b${i}`, tasks).commit())),
      ),
  };
}
