import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { transferHandlers } from 'comlink';
import { getStatusLabel } from '../../src/core/project/card-enums';
import { ERROR_CATALOG } from '../../src/core/base/errors/catalog';
import { OperationError } from '../../src/core/base/errors/operation-error';
import { formatEnglish, type Translate } from '../../src/core/base/translate';
import { formatEditorError } from '../../src/protocol/error-advice';
import '../../src/extension/workers/transfer-handlers';
import { BoardFixture } from '../support/board';
import { REPOSITORY_ROOT, Sandbox } from '../support/sandbox';
import { extractSourceStrings } from '../support/strings';

const readRepositoryFile = (file: string) => fs.readFileSync(path.join(REPOSITORY_ROOT, file), 'utf8');
const readBundle = (file: string): Record<string, string> => JSON.parse(readRepositoryFile(file));

/** Returns the parts of `text` that a translation must preserve: placeholders, command link targets and code spans. */
const extractInvariantParts = (text: string) =>
  (text.match(/\{\w+\}|\(command:[^)]*\)|`[^`]*`/g) ?? []).sort().join(' ');

function assertNoErrors(errors: string[]) {
  assert.ok(errors.length === 0, `\n${errors.join('\n')}`);
}

function assertTranslates(file: string, originals: Map<string, { text: string; place: string }>) {
  const bundle = readBundle(file);
  assertNoErrors([
    ...[...originals].flatMap(([key, { text, place }]) => {
      if (!bundle[key]) return `${file} lacks ${JSON.stringify(key)}, from ${place}`;
      if (extractInvariantParts(bundle[key]) === extractInvariantParts(text)) return [];
      return `${file}: ${JSON.stringify(key)} should have "${extractInvariantParts(text)}", not "${extractInvariantParts(bundle[key])}"`;
    }),
    ...Object.keys(bundle).flatMap((key) => (originals.has(key) ? [] : `${file}: nothing uses ${JSON.stringify(key)}`)),
  ]);
}

describe('translations', () => {
  let source: ReturnType<typeof extractSourceStrings>;
  const manifest = readBundle('package.nls.json');
  before(() => (source = extractSourceStrings()));

  it('can reach every text of the pages', () => assertNoErrors(source.untranslatable));

  it('have an English text for each key of the manifest, and no other', () => {
    const keys = new Set([...readRepositoryFile('package.json').matchAll(/"%([^"]+)%"/g)].map(([, key]) => key));
    assert.deepEqual(Object.keys(manifest).sort(), [...keys].sort());
  });

  for (const language of ['pt-br', 'es']) {
    it(`into ${language} cover the source`, () => {
      const originals = new Map([...source.strings].map(([text, location]) => [text, { text, place: location }]));
      assertTranslates(`l10n/bundle.l10n.${language}.json`, originals);
    });

    it(`into ${language} cover the manifest`, () => {
      const location = 'package.nls.json';
      const originals = new Map(Object.entries(manifest).map(([key, text]) => [key, { text, place: location }]));
      assertTranslates(`package.nls.${language}.json`, originals);
    });
  }
});

describe('an error in the editor', () => {
  it("names the editor's command, not the CLI's", async () => {
    const boardFixture = new BoardFixture(new Sandbox().commit());
    const assertAdvice = (expectedAdvice: RegExp, operation: () => Promise<unknown>) =>
      assert.rejects(operation, (error: OperationError) => {
        assert.match(formatEditorError(error, formatEnglish), expectedAdvice);
        assert.doesNotMatch(formatEditorError(error, formatEnglish), /batuta |--/);
        return true;
      });
    await assertAdvice(/"Open Board" lists/, () => boardFixture.dispatchCard('T9'));
    await assertAdvice(/To start it manually, use "Start Cards Manually"/, async () =>
      boardFixture.dispatchCard(await boardFixture.create()),
    );
    await assertAdvice(/to fix that\.$/, async () =>
      boardFixture.dispatchCard(await boardFixture.start({ criteria: [] })),
    );
    const id = await boardFixture.start();
    await boardFixture.dispatchCard(id);
    await assertAdvice(/assign the card again\./, () => boardFixture.dispatchCard(id));
    boardFixture.corruptLog(id, (text) => text.replace('"to":"doing"', '"to":"done"'));
    await assertAdvice(/Resolve it with "Resolve Card"/, () => boardFixture.dispatchCard(id));
  });

  it('is translated, with its state labels, cause and advice, after crossing the worker boundary', () => {
    const bundle = readBundle('l10n/bundle.l10n.es.json');
    const translate: Translate = (text, ...values) => formatEnglish(bundle[text] ?? text, ...values);
    const formatTransferredError = (error: OperationError) => {
      const handler = transferHandlers.get('throw')!;
      try {
        handler.deserialize(structuredClone(handler.serialize({ value: error })[0]));
      } catch (received) {
        assert.deepEqual(received, error);
        return formatEditorError(received as OperationError, translate);
      }
      assert.fail('The transferred error was not thrown.');
    };
    const cause = { code: 'changes-outside-scope', parameters: { paths: ['a.js'] } } as const;
    const parameters = { cardId: 'T1', cause, testState: getStatusLabel('test') };
    assert.equal(
      formatTransferredError(new OperationError('qa-required', parameters, { who: ['person', 'qa'] })),
      `T1 no puede omitir QA. Cambió a.js fuera de su alcance. Muévala a ${bundle[getStatusLabel('test')]}. Roles permitidos: person, qa.`,
    );
    assert.equal(
      formatTransferredError(new OperationError('card-not-found', { id: '{0}' })),
      'Ninguna tarjeta tiene el id "{0}". "Abrir tablero" muestra las tarjetas.',
    );
  });

  it('has a template that names no CLI command or flag', () => {
    const entries = Object.entries(ERROR_CATALOG);
    const cliPattern = /batuta [a-z]|(?<!git [^|"]*) --[a-z]/;
    assertNoErrors(entries.filter(([, { template }]) => cliPattern.test(template)).map(([code]) => code));
  });
});
