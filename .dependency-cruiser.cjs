const createForbiddenRule = (name, from, to) => ({ name, severity: 'error', from, to });
const FRONT_ENDS = 'extension|cli|mcp';

/** The modules of each layer, lowest first. A module may import only those before it. */
const MODULES_BY_LAYER = {
  core: 'base plan project markdown journal engine agent compiler trace learning lint graph board gateway language',
  system: 'fs process git storage workspaces runners exporters jobs',
  app: 'project workflows runs lint traces learning graph board card-runs gateway setup',
  cli: 'common commands',
};

const moduleOrderRules = Object.entries(MODULES_BY_LAYER).flatMap(([layer, moduleList]) =>
  moduleList
    .split(' ')
    .map((name, index, names) =>
      createForbiddenRule(
        `${layer}-${name}-imports-only-lower-modules`,
        { path: `^src/${layer}/${name}/` },
        { path: `^src/${layer}/`, pathNot: `^src/${layer}/(${names.slice(0, index + 1).join('|')})/` },
      ),
    ),
);

module.exports = {
  forbidden: [
    createForbiddenRule('no-cycles', {}, { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } }),
    { ...createForbiddenRule('no-directory-cycles', {}, { circular: true }), scope: 'folder' },
    ...moduleOrderRules,
    createForbiddenRule(
      'engine-imports-no-node',
      { path: '^src/core/(base|plan|journal|engine)/' },
      { dependencyTypes: ['core'] },
    ),
    createForbiddenRule('core-imports-only-core', { path: '^src/core/' }, { path: '^(src/(?!core/)|webview/)' }),
    createForbiddenRule(
      'core-does-no-io',
      { path: '^src/(core|protocol)/' },
      { dependencyTypes: ['core'], pathNot: 'crypto$' },
    ),
    createForbiddenRule('protocol-imports-only-core', { path: '^src/protocol/' }, { path: '^src/(?!core/|protocol/)' }),
    createForbiddenRule(
      'system-is-below-app',
      { path: '^src/system/' },
      { path: `^src/(app|protocol|${FRONT_ENDS})/` },
    ),
    createForbiddenRule('app-is-below-front-ends', { path: '^src/app/' }, { path: `^src/(protocol|${FRONT_ENDS})/` }),
    createForbiddenRule('front-ends-go-through-app', { path: `^src/(${FRONT_ENDS})/` }, { path: '^src/system/' }),
    createForbiddenRule(
      'front-ends-stand-apart',
      { path: `^src/(${FRONT_ENDS})/` },
      { path: `^src/(${FRONT_ENDS})/`, pathNot: '^src/$1/' },
    ),
    createForbiddenRule('vscode-only-in-extension', { pathNot: '^src/extension/' }, { path: '(^|@types/)vscode($|/)' }),
    createForbiddenRule(
      'no-vscode-in-workers',
      { path: '^src/extension/workers/' },
      { path: '(^|@types/)vscode($|/)' },
    ),
    createForbiddenRule(
      'workers-are-below-the-host',
      { path: '^src/extension/workers/' },
      { path: '^src/extension/(?!workers/)' },
    ),
    createForbiddenRule(
      'common-is-below-features',
      { path: '^src/extension/common/' },
      { path: '^src/extension/(?!common/|workers/)' },
    ),
    createForbiddenRule(
      'features-are-independent',
      { path: '^src/extension/features/([^/]+)/' },
      { path: '^src/extension/(?!common/|workers/)', pathNot: '^src/extension/features/$1/' },
    ),
    createForbiddenRule(
      'host-imports-only-worker-types',
      { path: '^src/extension/(?!workers/)' },
      { path: '^src/extension/workers/', pathNot: 'transfer-handlers', dependencyTypesNot: ['type-only'] },
    ),
    createForbiddenRule('webviews-know-core-and-protocol', { path: '^webview/' }, { path: '^src/(?!core/|protocol/)' }),
    createForbiddenRule('no-node-in-webviews', { path: '^webview/' }, { dependencyTypes: ['core'] }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
  },
};
