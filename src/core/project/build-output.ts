import { createGlobMatcher } from '../base/globs';

/** Directories that package managers fill, at any depth. */
export const DEPENDENCY_DIRECTORIES = [
  'node_modules',
  '.pnpm-store',
  '.yarn',
  '.venv',
  'venv',
  '.tox',
  '.nox',
  '.bundle',
  '.gradle',
  'Pods',
];

export function isDependencyPath(path: string): boolean {
  return path.split('/').some((name) => DEPENDENCY_DIRECTORIES.includes(name));
}

/** Directories that tools rewrite as they run, at any depth. */
export const CACHE_DIRECTORIES = [
  '__pycache__',
  '.cache',
  '.tmp',
  '.vite',
  '.vite-temp',
  '.vitest',
  '.turbo',
  '.parcel-cache',
  '.pytest_cache',
  '.mypy_cache',
  '.ruff_cache',
  '.hypothesis',
  '.nyc_output',
  '.tap',
];

const matchesGeneratedGlob = createGlobMatcher([
  `**/{${[...DEPENDENCY_DIRECTORIES, ...CACHE_DIRECTORIES].join(',')}}/**`,
  '**/{.next,.nuxt,.svelte-kit,.angular,*.egg-info,CMakeFiles,.batuta/io}/**',
  '**/*.{pyc,pyo,o,obj,a,so,dylib,dll,exe,class,log,tsbuildinfo,gcda,gcno}',
  '**/{.DS_Store,.eslintcache,.coverage,coverage.xml,lcov.info,junit*.xml,.pnp.cjs,.pnp.loader.mjs}',
]);

/** Names of output directories at the root of a package. Elsewhere, as in `src/build/`, they may hold sources. */
const OUTPUT_DIRECTORIES = new Set([
  'dist',
  'build',
  '_build',
  'out',
  'obj',
  'target',
  'coverage',
  'htmlcov',
  'test-results',
  'playwright-report',
]);

/**
 * Whether `path`, relative to the repository, is a dependency, a cache or a build product. A directory ends with `/`.
 * `packageDirectories` are the directories that have a manifest.
 */
export function isBuildOutput(path: string, packageDirectories: ReadonlySet<string> = new Set()): boolean {
  const directories = path.split('/').slice(0, -1);
  return (
    matchesGeneratedGlob(path.endsWith('/') ? `${path}file` : path) ||
    directories.some(
      (name, index) =>
        OUTPUT_DIRECTORIES.has(name) && (index === 0 || packageDirectories.has(directories.slice(0, index).join('/'))),
    )
  );
}
