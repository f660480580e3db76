import type { EdgeSingular, StylesheetJson } from 'cytoscape';
import { resolveThemeColor } from '../theme';

/** Returns the cytoscape styles of nodes and edges in the current theme's colors. Their text is in the HTML overlay. */
export function createStylesheet(): StylesheetJson {
  const createLineStyle = (variable: string): object => {
    const color = resolveThemeColor(variable);
    return { 'line-color': color, 'target-arrow-color': color };
  };
  const createEndpointGetter = (name: 'start' | 'end') => (edge: EdgeSingular) =>
    (edge.data(name) as number[]).join(' ');
  const createBorderRule = (status: string, width: number): StyleRule => [
    `node[state = "${status}"]`,
    { 'border-color': resolveThemeColor(`--${status}`), 'border-width': width },
  ];

  const rules: StyleRule[] = [
    ['core', { 'active-bg-opacity': 0 }],
    [
      'node',
      {
        shape: 'round-rectangle',
        'corner-radius': 6,
        width: 'data(width)',
        height: 'data(height)',
        'background-color': resolveThemeColor('--card'),
        'border-color': resolveThemeColor('--card-border'),
        'border-width': 1,
        'overlay-opacity': 0,
        'z-index-compare': 'manual',
        'z-index': 'data(order)',
      },
    ],
    ['.fork, .join', { 'corner-radius': 15 }],
    ['.conditional', { shape: 'polygon', 'shape-polygon-points': '-1 0 -0.88 -1 0.88 -1 1 0 0.88 1 -0.88 1' }],
    ['.box', { 'background-color': resolveThemeColor('--box'), 'corner-radius': 8 }],
    ...['running', 'waiting', 'failed', 'interrupted'].map((status) => createBorderRule(status, 2)),
    createBorderRule('succeeded', 1),
    createBorderRule('lit', 2),
    ['.box', { 'border-width': 1 }],
    ['.box[state = "succeeded"]', { 'border-color': resolveThemeColor('--card-border') }],
    ['node[state = "skipped"]', { 'border-style': 'dashed', 'background-opacity': 0 }],
    [
      '.chosen',
      { 'outline-color': resolveThemeColor('--vscode-focusBorder'), 'outline-width': 2, 'outline-offset': 4 },
    ],
    [
      'edge',
      {
        ...createLineStyle('--arrow'),
        width: 1.25,
        'curve-style': 'straight',
        'source-endpoint': createEndpointGetter('start'),
        'target-endpoint': createEndpointGetter('end'),
        'target-arrow-shape': 'triangle',
        'arrow-scale': 0.8,
        events: 'no',
        'z-compound-depth': 'top',
        'z-index': 1,
      },
    ],
    [
      '.bent',
      {
        'curve-style': 'round-segments',
        'edge-distances': 'endpoints',
        'segment-weights': 'data(weights)',
        'segment-distances': 'data(distances)',
        'segment-radii': 7,
      },
    ],
    ['edge[state = "taken"]', { ...createLineStyle('--arrow-taken'), width: 2, 'z-index': 2 }],
    ['edge[state = "untaken"]', { ...createLineStyle('--arrow-untaken'), 'line-style': 'dashed', 'z-index': 0 }],
  ];
  return rules.map(([selector, style]) => ({ selector, style }));
}

type StyleRule = [selector: string, style: object];
