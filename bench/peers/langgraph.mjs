import { Annotation, Send, START, StateGraph } from '@langchain/langgraph';
import { SqliteSaver } from '@langchain/langgraph-checkpoint-sqlite';

const createLastValueChannel = () => Annotation({ reducer: (_, next) => next, default: () => 0 });
// Appends in place: `concat` would make a wide fan-out quadratic, through no fault of the engine.
const createListChannel = () => Annotation({ reducer: (all, more) => (all.push(...more), all), default: () => [] });

export function createEngine() {
  const checkpointer = SqliteSaver.fromConnString('run.db');
  // Otherwise the tables would be made within the timed run.
  checkpointer.setup();
  const config = { configurable: { thread_id: 'run' }, durability: 'sync', recursionLimit: 1e6 };
  const createInvoker = (graph, input = { value: 0 }) => {
    const app = graph.compile({ checkpointer });
    return async () => (await app.invoke(input, config)).value;
  };
  const buildChain = (tasks) =>
    tasks.reduce(
      (graph, task, i) =>
        graph
          .addNode(`s${i}`, async ({ value }) => ({ value: (await task(value)) ?? value }))
          .addEdge(i === 0 ? START : `s${i - 1}`, `s${i}`),
      new StateGraph(Annotation.Root({ value: createLastValueChannel() })),
    );

  return {
    chain: (tasks) => createInvoker(buildChain(tasks)),
    fanOut: (items, task, join) =>
      createInvoker(
        new StateGraph(
          Annotation.Root({
            items: createLastValueChannel(),
            results: createListChannel(),
            value: createLastValueChannel(),
          }),
        )
          .addNode('each', async ({ item }) => ({ results: [await task(item)] }))
          .addNode('join', async ({ results }) => ({ value: await join(results) }))
          .addConditionalEdges(START, (state) => state.items.map((item) => new Send('each', { item })))
          .addEdge('each', 'join'),
        { items },
      ),
    // A subgraph for each branch is its faster layout: in one graph, every step waits for the slowest branch.
    branches: (branches) =>
      createInvoker(
        branches.reduce(
          (graph, tasks, i) => graph.addNode(`b${i}`, buildChain(tasks).compile()).addEdge(START, `b${i}`),
          new StateGraph(Annotation.Root({ value: createLastValueChannel() })),
        ),
      ),
  };
}
