/** True for an environment file that may contain secrets, and false for a template such as `.env.example`. */
export function isEnvFile(path: string): boolean {
  return /(^|\/)(\.env(\.[^/]+)?|[^/]+\.env)$/.test(path) && !/\.(example|sample|template|dist)$/.test(path);
}

/** Patterns for the last segments of a path, by ecosystem. */
const DEPENDENCY_FILE_PATTERNS = [
  /package\.(json5?|yaml)|package-lock\.json|npm-shrinkwrap\.json|\.npmrc/,
  /pnpm-(lock|workspace)\.yaml|\.pnpmfile\.[cm]js|bun\.lockb?|bunfig\.toml|deno\.(jsonc?|lock)/,
  /yarn\.lock|\.yarnrc(\.yml)?|\.yarn\/(releases|plugins|patches)\/.+|patches\/.+\.patch/,
  /pyproject\.toml|setup\.(py|cfg)|(uv|poetry|pdm|pixi)\.(lock|toml)|pylock(\.[^/]+)?\.toml|Pipfile(\.lock)?/,
  /[^/]*(requirements|constraints)[^/]*\.(txt|in)|requirements\/.+\.(txt|in)|environment\.ya?ml/,
  /go\.(mod|sum|work|work\.sum)|Cargo\.(toml|lock)|\.cargo\/config(\.toml)?|rust-toolchain(\.toml)?/,
  /pom\.xml|\.mvn\/.+|[^/]+\.gradle(\.kts)?|gradle(-wrapper)?\.properties|[^/]+\.(versions\.toml|lockfile)/,
  /Gemfile(\.lock)?|gems\.(rb|locked)|[^/]+\.gemspec|\.bundle\/config|composer\.(json|lock)/,
  /mix\.(exs|lock)|pubspec\.(yaml|lock)|Package\.(swift|resolved)/,
  /[^/]+\.(cs|fs|vb)proj|packages\.lock\.json|Directory\.Packages\.props/,
  /\.(nvmrc|tool-versions|(node|python|ruby)-version)|\.?mise\.toml/,
];
const DEPENDENCY_FILE = new RegExp(`(^|/)(${DEPENDENCY_FILE_PATTERNS.map(({ source }) => source).join('|')})$`);

/** Whether `path` is a lockfile, manifest or package manager config, so that `setup` must run again if it changes. */
export function isDependencyFile(path: string): boolean {
  return DEPENDENCY_FILE.test(path);
}
