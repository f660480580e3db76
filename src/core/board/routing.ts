import { type Card, parseScopePath } from './card';
import type { RequiredReview } from './event';
import { createDocMatcher } from '../project/board-settings';
import { compileGlob } from '../graph/glob';
import { isGraphSource, type RuleEntry, type GraphSources } from '../graph/sources';
import { listNames } from '../base/lists';
import type { Project } from '../project/project';
import { createGlobMatcher } from '../base/globs';
import { formatTruncatedList } from '../base/truncate';
import type { RequiredReviewItem } from '../compiler/read-card';

// Applies the agent graph's rules to a card's diff. Paths are relative to the project root.

/** An agent or domain that a rule activates, with the glob and path that matched. */
interface RuleActivation {
  entry: RuleEntry;
  trigger: RequiredReview['askedBy'][number];
}

/** Returns the rule entries that `paths` trigger. A card counts as a pull request, so rules limited to those apply. */
function listActivations({ rules }: GraphSources, paths: string[]): RuleActivation[] {
  return rules.flatMap(({ name: rule, paths: globs, entries }) => {
    const [trigger] = listNames(globs).flatMap((glob) => {
      const globPattern = compileGlob(glob);
      const path = paths.find((candidate) => globPattern.test(candidate));
      return path === undefined ? [] : { rule, glob, path };
    });
    return trigger ? entries.map((entry) => ({ entry, trigger })) : [];
  });
}

/**
 * Returns the domains and skills that must review a change to `paths`, deduplicated and limited by each rule's
 * `autonomy`.
 */
export function listRequiredReviews(
  project: Project,
  sources: GraphSources,
  paths: string[],
): (RequiredReview & RequiredReviewItem)[] {
  const reviews = listActivations(sources, paths).flatMap(
    ({ entry: { name: agent, type, autonomy, skills }, trigger }) => {
      const isAllowed = (capability: string): boolean => listNames(autonomy).includes(capability);
      // `autonomy` lists the capabilities of an entry. `consult_post` lets a domain review a change after it is made.
      const isDomainReview = type === 'domain' && (autonomy.length === 0 || isAllowed('consult_post'));
      const skillReviews = (isAllowed('invoke_skill') ? skills : []).map(({ name }) => {
        const skill =
          sources.skills.find((candidate) => candidate.name === name) ??
          sources.skills.find(({ stem }) => stem === name);
        return { name: `skill ${skill?.name ?? name}`, agent, trigger, file: skill?.file };
      });
      const file = sources.agents.find(({ name }) => name === agent)?.file;
      return [...(isDomainReview ? [{ name: `domain ${agent}`, agent, trigger, file }] : []), ...skillReviews];
    },
  );
  return [...Map.groupBy(reviews, ({ name }) => name)].map(([name, group]) => {
    const { agent = '', file } = group[0] ?? {};
    const askedBy = [...new Map(group.map(({ trigger }) => [trigger.rule, trigger])).values()];
    return {
      name,
      agent,
      askedBy,
      about: file === undefined ? 'It has no manifest: go by its name.' : project.readText(file),
    };
  });
}

/**
 * Returns a message for each guardrail or scope, of the card's owner or of a triggered agent, that a change to `paths`
 * violates.
 */
export function findGuardrailViolations(
  project: Project,
  sources: GraphSources,
  card: Card,
  paths: string[],
): string[] {
  const activatedNames = listActivations(sources, paths).flatMap(({ entry: { name, type } }) =>
    type === 'domain' ? [] : name,
  );
  const agents = sources.agents.filter(({ name }) => name === card.owner || activatedNames.includes(name));
  const isDoc = createDocMatcher(project.config.board);
  const isSpec = (path: string): boolean => isGraphSource(project, path) && /\.spec\.ya?ml$/i.test(path);
  const codePaths = paths.filter((path) => !isDoc(path) && !isSpec(path));
  // A card names a spec if the spec's name or file is one of these words.
  const words = [card.title, card.description, card.contract, ...card.criteria]
    .join(' ')
    .split(/[\s,;:()"'`]+/)
    .map((word) => word.replace(/\.$/, ''));
  const hasSpec =
    paths.some(isSpec) || sources.specs.some(({ name, file }) => words.includes(name) || words.includes(file));

  return agents.flatMap(({ name, file, scope, guardrails }) => {
    const getGuardrailValue = (guardrail: string): unknown =>
      guardrails.find((candidate) => candidate.name.replaceAll('-', '_') === guardrail)?.value;
    const maxFileCount = Number(getGuardrailValue('max_diff_files') ?? Infinity);
    const globs = listNames(scope).map(compileGlob);
    const pathsOutsideScope =
      name === card.owner && globs.length > 0 ? codePaths.filter((path) => !globs.some((glob) => glob.test(path))) : [];
    const needsSpec = String(getGuardrailValue('spec_before_code')) === 'true' && codePaths.length > 0 && !hasSpec;
    return [
      paths.length > maxFileCount &&
        `max_diff_files: it changes ${paths.length} files, and ${name} may change ${maxFileCount}`,
      pathsOutsideScope.length > 0 &&
        `scope: ${formatTruncatedList(pathsOutsideScope, 8)} is outside the paths of ${name}`,
      needsSpec && `spec_before_code: ${name} changes code only by a spec, and the card names none and changes none`,
    ].flatMap((violation) => (violation ? `${violation} (${file}).` : []));
  });
}

/** Returns a message if any of `paths`, which are relative to the repository root, matches the card's `outOfScope`. */
export function findScopeViolations({ outOfScope }: Card, paths: string[]): string[] {
  const isOutOfScope = createGlobMatcher(outOfScope.map(parseScopePath));
  const pathsOutsideScope = paths.filter((path) => isOutOfScope(path));
  return pathsOutsideScope.length > 0
    ? [`scope: the card puts ${formatTruncatedList(pathsOutsideScope, 8)} out of scope.`]
    : [];
}
