import { getBaseName } from '../base/paths';

const MAX_AFFECTED_FILE_COUNT = 100;
/** Extensions of languages in which an import statement contains the module's name. */
const MODULE_EXTENSION_PATTERN = /\.([cm]?[jt]s|[jt]sx|py)$/;
/** Modules that are loaded without being named. */
const IMPLICIT_MODULE_PATTERN = /^(index|__init__|__main__|conftest)$|\.(config|setup|d)$/;
/** Code that can load or run a file whose name it does not contain. */
const DYNAMIC_LOADING_PATTERN =
  /\b(import|require)\s*\((?!\s*(['"])[^'"]*\2\s*\))|import\.meta\.glob|require\.context|\b(child_process|execa|readdir|readdirSync|glob|globSync|subprocess|importlib|__import__|pkgutil|runpy|listdir|os\.(system|walk))\b|Bun\.(spawn|\$)/;

/**
 * Returns every test that can load one of `changedPaths`, directly or through other modules, or undefined if that is
 * not certain. A file counts as an importer if it contains the module's name, so the result errs towards more tests.
 */
export function findAffectedTests(
  changedPaths: string[],
  textByPath: Map<string, string>,
  isTest: (path: string) => boolean,
): string[] | undefined {
  const files = [...textByPath];
  if (files.some(([path, text]) => MODULE_EXTENSION_PATTERN.test(path) && DYNAMIC_LOADING_PATTERN.test(text)))
    return undefined;
  const affectedPaths = new Set(changedPaths);
  // The iterator also visits the importers that are added in the loop.
  for (const path of affectedPaths) {
    const moduleName = getBaseName(path).replace(MODULE_EXTENSION_PATTERN, '');
    const isTraceable =
      textByPath.has(path) && MODULE_EXTENSION_PATTERN.test(path) && !IMPLICIT_MODULE_PATTERN.test(moduleName);
    if (!isTraceable || affectedPaths.size > MAX_AFFECTED_FILE_COUNT) return undefined;
    const reference = new RegExp(`(?<!\\w)${moduleName.replace(/[^\w-]/g, '.')}(?!\\w)`, 'i');
    const importers = files.filter(([otherPath, text]) => otherPath !== path && reference.test(text));
    // An entry point, which a test may reach through a server or a build, or a test that `isTest` does not know.
    if (!isTest(path) && (importers.length === 0 || /test|spec/i.test(path))) return undefined;
    for (const [importer] of importers) affectedPaths.add(importer);
  }
  const tests = [...affectedPaths].filter((path) => isTest(path));
  return tests.length > 0 ? tests : undefined;
}
