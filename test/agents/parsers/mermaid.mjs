// Reads a flowchart from stdin with Mermaid itself, and prints what it drew as JSON.
import { text } from 'node:stream/consumers';
import { JSDOM } from 'jsdom';
import mermaid from 'mermaid';

// Disable wrapping, so that a label has only its source's line breaks.
mermaid.initialize({ flowchart: { wrappingWidth: 2000 } });

function getLabelText(group) {
  const lines = [...(group?.querySelectorAll('text > tspan, text:not(:has(tspan))') ?? [])];
  return lines.map((line) => line.textContent).join('\n');
}

async function renderDiagram(source) {
  try {
    await mermaid.parse(source);
  } catch (error) {
    return { errors: [error.message], nodes: [], edges: [] };
  }
  const drawing = JSDOM.fragment((await mermaid.render('drawing', source)).svg);
  const labels = new Map([...drawing.querySelectorAll('.node')].map((node) => [node.dataset.id, getLabelText(node)]));
  const edges = [...drawing.querySelectorAll('.edge')].map(({ dataset: { id, ast } }) => {
    const [, from, to] = /^e:(\w+)>(\w+)/.exec(ast);
    return [labels.get(from), labels.get(to), getLabelText(drawing.querySelector(`.edgeLabel[data-id="${id}"]`))];
  });
  return { errors: [], nodes: [...labels.values()], edges };
}

console.log(JSON.stringify(await renderDiagram(await text(process.stdin))));
