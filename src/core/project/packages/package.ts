/** A directory with a manifest, and the commands to run in that directory. */
export interface DetectedPackage {
  ecosystem: 'node' | 'python' | 'go' | 'cargo' | 'maven' | 'gradle' | 'ruby' | 'php';
  /** Relative to the repository root. `detectPackages` converts it to be relative to the project. */
  directory: string;
  /** Commands that give a fresh checkout its own environment. */
  setup: string[][];
  /** Runs the whole suite, or builds what another package's suite imports. */
  check?: string[];
  /** Why a package that has a test script has no `check`. */
  skipReason?: string;
  /** Present only if appending a file that matches `globs` to `command` is known to be valid. */
  selection?: { command: string[]; globs: string[] };
  /** Commands besides `check` to suggest for the agents' allow-list. */
  otherCommands?: string[][];
}

export interface DetectionOptions {
  isWindows: boolean;
  /** Whether `path`, relative to the repository root, exists on disk. Omit it to assume that `setup` has run. */
  exists?: (path: string) => boolean;
}

export const SCRIPT_EXTENSIONS = '{js,jsx,mjs,cjs,ts,tsx,mts,cts}';

export const TEST_FILE_GLOBS: Record<DetectedPackage['ecosystem'], string[]> = {
  node: [
    `**/*.{test,spec}.${SCRIPT_EXTENSIONS}`,
    `**/__tests__/**/*.${SCRIPT_EXTENSIONS}`,
    `test/*.${SCRIPT_EXTENSIONS}`,
  ],
  python: ['**/test_*.py', '**/*_test.py'],
  go: ['**/*_test.go'],
  cargo: ['**/tests/**/*.rs'],
  maven: ['**/src/test/**'],
  gradle: ['**/src/test/**'],
  ruby: [],
  php: [],
};
