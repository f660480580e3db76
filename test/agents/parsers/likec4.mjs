// Reads a model from stdin with LikeC4 itself, and prints what it found as JSON.
import { text } from 'node:stream/consumers';
import { LikeC4 } from 'likec4';

async function readModel(likec4) {
  const errors = likec4.getErrors().map(({ line, message }) => `${line + 1}: ${message}`);
  if (errors.length > 0) return { errors, nodes: [], edges: [], views: [] };
  const model = await likec4.computedModel();
  const formatElementName = ({ kind, title }) => `${kind}:${title}`;
  return {
    errors,
    nodes: [...model.elements()].map(formatElementName),
    edges: [...model.relationships()].map(({ source, target, kind }) => [
      formatElementName(source),
      formatElementName(target),
      kind,
    ]),
    views: [...model.views()].map((view) => ({ id: view.id, title: view.title, size: [...view.nodes()].length })),
  };
}

const likec4 = await LikeC4.fromSource(await text(process.stdin), { printErrors: false, logger: false });
console.log(JSON.stringify(await readModel(likec4)));
await likec4.dispose();
