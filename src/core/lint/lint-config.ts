import type { Project } from '../project/project';
import type { Diagnostic, Severity } from '../base/diagnostic';
import { getDefaultSeverity } from '../project/lint-rules';
import { removeSuppressedDiagnostics } from './suppress';

/**
 * Removes the suppressed and disabled `diagnostics` of `file`, applies the configured severities, and sorts by offset.
 */
export function applyLintConfig(project: Project, file: string, diagnostics: Diagnostic[]): Diagnostic[] {
  return removeSuppressedDiagnostics(project, file, diagnostics)
    .flatMap((diagnostic) => {
      const severity = resolveSeverity(project, diagnostic);
      return severity === 'off' ? [] : [{ ...diagnostic, severity }];
    })
    .sort((a, b) => a.start - b.start);
}

/**
 * The config's severity for `rule` overrides the diagnostic's own. A rule that defaults to `hint` gives hints unless
 * configured.
 */
function resolveSeverity({ config }: Project, { rule, severity }: Diagnostic): Severity | 'off' {
  const defaultSeverity = getDefaultSeverity(rule);
  const configuredSeverity = config.rules.get(rule) ?? (defaultSeverity === 'hint' ? defaultSeverity : severity);
  // Raising a rule's severity does not affect its uncertain matches, which remain hints.
  return severity === 'hint' && defaultSeverity !== 'hint' && configuredSeverity !== 'off'
    ? severity
    : configuredSeverity;
}
