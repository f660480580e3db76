import fs from 'node:fs';
import path from 'node:path';

/**
 * Registers a language pack that translates nothing. That is enough for VS Code to switch language and load each
 * extension's own translations, while its built-in commands keep the names that the tests look for.
 */
export function addLanguagePack(userData: string, locale: string): void {
  const vscode = path.join(userData, 'main.i18n.json');
  fs.writeFileSync(vscode, JSON.stringify({ version: '1.0.0', contents: {} }));
  const extensions = [{ extensionIdentifier: { id: 'batuta-test.language' }, version: '1.0.0' }];
  const packs = { [locale]: { hash: 'test', label: locale, extensions, translations: { vscode } } };
  fs.writeFileSync(path.join(userData, 'languagepacks.json'), JSON.stringify(packs));
}
