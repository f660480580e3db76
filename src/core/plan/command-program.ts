import type { ShellCommand } from './plan';

/** Keywords and builtins of sh and cmd.exe, and `batuta`, which a stage's PATH always has. */
const SHELL_BUILTINS = new Set(
  `. alias break builtin case cd command continue declare echo eval exec exit export false for function getopts hash if
  kill local printf pwd read readonly return select set shift shopt source test time times trap true type ulimit umask
  unalias unset until wait while call chdir cls copy del dir erase goto md mkdir mklink move popd pushd rd rem ren
  rename rmdir setlocal start ver batuta`.split(/\s+/),
);
/** Matches the `NAME=value` prefixes of a shell line, if their values run no command. It may match the empty string. */
const LEADING_ASSIGNMENTS = /^\s*(?:[A-Za-z_]\w*=(?:[^\s'"`\\;&|()<>]|'[^']*'|"[^"`\\(]*")*[ \t]+)*/;
/** Matches a first word that needs no shell expansion. Groups: 1, unquoted; 2, single-quoted; 3, double-quoted. */
const LITERAL_WORD = /^(?:([\w./@+-]+)|'([^']+)'|"([^"$`\\%]+)")(?=$|[\s;&|])/;
/** Matches `cd <directory> &&`, with the same groups as `LITERAL_WORD` for the directory. */
const LEADING_CD = /^\s*cd +(?:([\w./@+-]+)|'([^']+)'|"([^"$`\\%]+)") *&&/;

/** Splits `cd <directory> && <command>`. For any other command, `directory` is the empty string. */
export function splitWorkingDirectory(command: ShellCommand): { directory: string; command: ShellCommand } {
  const match = typeof command === 'string' ? LEADING_CD.exec(command) : null;
  if (!match) return { directory: '', command };
  return { directory: match[1] ?? match[2] ?? match[3] ?? '', command: match.input.slice(match[0].length) };
}

/** Returns the program that `command` certainly needs, or undefined for a shell builtin or when only the shell can know. */
export function getCommandProgram(command: ShellCommand): string | undefined {
  if (typeof command !== 'string') return command[0];
  const { directory, command: innerCommand } = splitWorkingDirectory(command);
  if (directory !== '') {
    // A path would be relative to `directory`, and may be one that an earlier command creates.
    const innerProgram = getCommandProgram(innerCommand);
    return innerProgram?.includes('/') ? undefined : innerProgram;
  }
  const assignments = LEADING_ASSIGNMENTS.exec(command)?.[0] ?? '';
  // The line changes where programs are found, has a fallback for a missing one, or defines a function.
  if (/\bPATH=/.test(assignments) || /\|\||^\s*\S+\s+\(\)/.test(command)) return undefined;
  const match = LITERAL_WORD.exec(command.slice(assignments.length));
  const program = match?.[1] ?? match?.[2] ?? match?.[3];
  return program === undefined || SHELL_BUILTINS.has(program) ? undefined : program;
}
