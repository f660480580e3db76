import { readFile, writeFile } from 'node:fs/promises';
import { context } from 'esbuild';

const watch = process.argv.includes('--watch');
const shared = { bundle: true, outdir: 'dist', minify: !watch, sourcemap: true, logLevel: watch ? 'info' : 'warning' };

/** With a plain external, esbuild copies the editor's whole API for every file that imports it. */
const vscodeOnce = {
  name: 'vscode-once',
  setup(build) {
    build.onResolve({ filter: /^vscode$/ }, ({ path, namespace }) =>
      namespace === 'once' ? { path, external: true } : { path, namespace: 'once' },
    );
    build.onLoad({ filter: /./, namespace: 'once' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

const builds = [
  {
    ...shared,
    entryPoints: {
      extension: 'src/extension/main.ts',
      worker: 'src/extension/workers/main.ts',
      cli: 'src/cli/main.ts',
      'cli-program': 'src/cli/program.ts',
      mcp: 'src/mcp/main.ts',
      watchdog: 'src/system/process/watchdog-main.ts',
      'watchdog-checkout': 'src/system/git/checkout-recovery-main.ts',
    },
    platform: 'node',
    // The extension, and the `batuta` of its terminals, run on the editor's own Node.
    target: 'node22',
    plugins: [vscodeOnce],
    // Its Node build reads process.env for every token, and cannot be tree-shaken.
    alias: { yaml: './node_modules/yaml/browser/index.js' },
  },
  {
    ...shared,
    entryPoints: {
      diagram: 'webview/diagram/main.tsx',
      board: 'webview/board/main.tsx',
      explorer: 'webview/explorer/main.tsx',
      trace: 'webview/trace/main.tsx',
    },
    target: 'es2024',
    loader: { '.ttf': 'file' },
  },
  // An exported trace is one file, so its font is inside its styles.
  {
    ...shared,
    entryPoints: { 'trace-export': 'webview/trace/export.tsx' },
    target: 'es2024',
    loader: { '.ttf': 'dataurl' },
    sourcemap: false,
  },
];

await Promise.all(
  builds.map(async (options) => {
    const build = await context(options);
    if (watch) return build.watch();
    await build.rebuild().finally(() => build.dispose());
  }),
);

// The editor's page for an extension loads only pictures that are on the web.
await writeFile('dist/README.md', (await readFile('README.md', 'utf8')).replace(/^!\[.*\n\n/gm, ''));
