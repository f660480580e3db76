import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { ERROR_CATALOG } from '../../src/core/base/errors/catalog';
import { listCoreLabels } from '../../src/protocol/labels';
import { REPOSITORY_ROOT } from './sandbox';

/** Files that pass non-literal strings to `t`. The core's label list and `ERROR_CATALOG` enumerate those strings. */
const DYNAMIC_TRANSLATION_FILES = [
  'src/protocol/labels.ts',
  'src/core/board/health.ts',
  'src/core/base/errors/operation-error.ts',
];
const VISIBLE_ATTRIBUTE_PATTERN = /^(label|title|placeholder|aria-label|heading)$/;

/** Returns each string that the source passes to `t` with its location, and the locations of untranslatable text. */
export function extractSourceStrings() {
  const strings = new Map(listCoreLabels().map((word) => [word, DYNAMIC_TRANSLATION_FILES[0]]));
  for (const [code, { template }] of Object.entries(ERROR_CATALOG)) strings.set(template, `the error ${code}`);
  const untranslatable: string[] = [];
  const files = ['src', 'webview'].flatMap((directory) =>
    ts.sys.readDirectory(path.join(REPOSITORY_ROOT, directory), ['.ts', '.tsx']),
  );
  for (const file of files) {
    const text = fs.readFileSync(file, 'utf8');
    if (!file.endsWith('.tsx') && !/\bt\(/.test(text)) continue;
    const name = path.relative(REPOSITORY_ROOT, file).replaceAll('\\', '/');
    const source = ts.createSourceFile(name, text, ts.ScriptTarget.Latest, true);
    const formatLocation = (node: ts.Node) =>
      `${name}:${source.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
    const visit = (node: ts.Node) => {
      if (ts.isCallExpression(node) && /^(.*l10n\.)?t$/.test(node.expression.getText())) {
        const [firstArgument] = node.arguments;
        if (ts.isStringLiteralLike(firstArgument)) strings.set(firstArgument.text, formatLocation(node));
        else if (!DYNAMIC_TRANSLATION_FILES.includes(name))
          untranslatable.push(`${formatLocation(node)}: give t a literal`);
      }
      if (isUntranslatedJsxText(node))
        untranslatable.push(`${formatLocation(node)}: put ${node.getText().trim()} through t`);
      ts.forEachChild(node, visit);
    };
    visit(source);
  }
  return { strings, untranslatable };
}

function isUntranslatedJsxText(node: ts.Node) {
  if (ts.isJsxText(node)) return /\p{L}/u.test(node.text);
  return (
    ts.isStringLiteral(node) &&
    ts.isJsxAttribute(node.parent) &&
    VISIBLE_ATTRIBUTE_PATTERN.test(node.parent.name.getText())
  );
}
