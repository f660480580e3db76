import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { createExhaustiveMasker, createMasker } from '../../../src/app/project/secrets';
import { findAddedSecrets } from '../../../src/app/board/secret-scan';
import { isUsageLimit } from '../../../src/core/agent/usage-limit';
import { listSecretVariables } from '../../../src/core/base/secret-variables';
import { SecretMasker } from '../../../src/core/base/secrets';
import { Git } from '../../../src/system/git/git';
import { Sandbox } from '../../support/sandbox';

const createBody = (length: number): string => 'Q7mZ2xK9pL4v'.repeat(20).slice(0, length);
const createPemLine = (word: string): string => `-----${word} RSA PRIVATE ${'KEY'}-----`;
const createTestMasker = (...values: string[]): SecretMasker =>
  new SecretMasker(values.map((value) => ({ name: 'KEY', value })));

const PASSWORD = createBody(14);
const GITHUB_TOKEN = `ghp_${createBody(36)}`;
const PEM_KEY = [createPemLine('BEGIN'), createBody(64), createBody(64), 'Zz==', createPemLine('END')].join('\n');
const CREDENTIALS = [
  GITHUB_TOKEN,
  PEM_KEY,
  `github_pat_${createBody(82)}`,
  `AKIA${createBody(16).toUpperCase()}`,
  `sk_live_${createBody(24)}`,
  `sk-ant-api03-${createBody(95)}`,
  `sk-proj-${createBody(120)}`,
  `xoxb-1234-${createBody(30)}`,
  `AIza${createBody(35)}`,
  `npm_${createBody(36)}`,
];

describe('secret variables', () => {
  it('are recognized by name, or as the password in a URL or connection string', () => {
    const variables = {
      GITHUB_TOKEN: PASSWORD,
      openai_api_key: PASSWORD,
      clientSecret: PASSWORD,
      STRIPE_KEY: PASSWORD,
      AUTH_HEADER: `Bearer ${PASSWORD}`,
      DATABASE_URL: `pg://me:${PASSWORD}@host/db`,
      HOOK_URL: `https://host/?page=1&token=${PASSWORD}`,
      CONNECTION: `Server=db;Password=${PASSWORD};Encrypt=true`,
    };
    assert.deepEqual(listSecretVariables({ ...variables, DB_PASSWORD: 'correcthorse' }), [
      ...Object.keys(variables).map((name) => ({ name, value: PASSWORD })),
      { name: 'DB_PASSWORD', value: 'correcthorse' },
    ]);
  });

  it('exclude settings, defaults and placeholders', () => {
    const variables = {
      NODE_ENV: 'production',
      OLDPWD: PASSWORD,
      SSH_AUTH_SOCK: PASSWORD,
      GIT_AUTHOR_NAME: PASSWORD,
      KEYBOARD: PASSWORD,
      STRIPE_PUBLISHABLE_KEY: PASSWORD,
      PASSWORD: 'password',
      AUTH_ENABLED: 'disabled',
      AUTH_PROVIDER: 'keycloak',
      TOKEN_URL: 'https://login.test/token',
      SORT_KEY: 'created_at',
      GOOGLE_APPLICATION_CREDENTIALS: './service-account.json',
      DATABASE_URL: 'postgres://postgres:postgres@localhost/app',
      POSTGRES_USER: 'storefront',
      POSTGRES_PASSWORD: 'storefront',
      API_KEY: 'your-openai-key-here',
      JWT_SECRET: 'change-me-in-production',
      NPM_TOKEN: '${CI_NPM_TOKEN}',
    };
    assert.deepEqual(listSecretVariables(variables), []);
  });

  it("are read from a package's env file, except dependencies and the values of a tracked template", () => {
    const sandbox = new Sandbox({ '.env.example': 'DB_PASSWORD=published-1\n' }).commit().write({
      '.env': 'DB_PASSWORD=published-1\nAPI_TOKEN=copied-22\n',
      '.env.sample': 'API_TOKEN=copied-22\n',
      'packages/api/.env.local': Buffer.from('# caf\xe9\nAPI_TOKEN=package-333\n', 'latin1'),
      'node_modules/library/.env': 'API_TOKEN=library-4444\n',
    });
    for (const maskerFactory of [createMasker, createExhaustiveMasker])
      assert.equal(
        maskerFactory(sandbox.resolvePath('packages')).maskText('published-1 copied-22 package-333 library-4444'),
        'published-1 *** *** library-4444',
      );
  });
});

describe('Masker', () => {
  it('masks values from eight characters, by line, and inside JSON', () => {
    const masker = createTestMasker('1234567', 'pa$$(word)', 'first "line"\nsecond line');
    assert.equal(masker.maskText('1234567 pa$$(word) second line'), '1234567 *** ***');
    assert.equal(masker.maskText(JSON.stringify('first "line"\nsecond line')), '"***"');
    assert.deepEqual(masker.maskData({ list: ['x pa$$(word)', 1] }), { list: ['x ***', 1] });
  });

  it('masks known credential formats that no variable holds', () => {
    const masker = new SecretMasker();
    for (const credential of CREDENTIALS) {
      assert.equal(masker.maskText(`key=${credential};`), 'key=***;');
      assert.equal(masker.maskText(JSON.stringify(`key\n${credential}`)), '"key\\n***"');
    }
    assert.equal(masker.maskText(`redis://:${PASSWORD}@cache:6379`), 'redis://:***@cache:6379');
    assert.equal(masker.maskText(`${PEM_KEY.split('\nZz')[0]}\nTruncated.`), '***\nTruncated.');
  });

  it('leaves text that only resembles a credential unchanged', () => {
    const text = [
      `ghp_${'x'.repeat(36)}`,
      `AKIA${'IOSFODNN7'}EXAMPLE`,
      `task-${createBody(40)}`,
      'postgres://postgres:postgres@db postgres://app:${DB_PASSWORD}@db http://localhost:8080/@scope/name',
      `if (key.startsWith('${createPemLine('BEGIN')}')) return;`,
    ].join('\n');
    assert.equal(new SecretMasker().maskText(text), text);
  });

  it('masks a stream as it masks the whole text, at any chunk size', () => {
    const masker = createTestMasker('abababab', 'abababab-longer', 'b-longer-still');
    const parts = ['ab', 'abababab', '-longer', '-still', ' ', '\n', `pg://me:${PASSWORD}@db`, ...CREDENTIALS];
    const texts = fc.array(fc.constantFrom(...parts)).map((selectedParts) => selectedParts.join(''));
    const property = fc.property(texts, fc.integer({ min: 1, max: 40 }), (text, chunkSize) => {
      const maskChunk = masker.createStreamMasker();
      const chunks = text.match(new RegExp(`[^]{1,${chunkSize}}`, 'g')) ?? [];
      assert.equal(chunks.map((chunk) => maskChunk(chunk)).join('') + maskChunk('', true), masker.maskText(text));
    });
    fc.assert(property, { seed: 8, numRuns: 1000 });
  });
});

describe('findAddedSecrets', () => {
  /** Commits `files` to `sandbox`, scans the diff, and returns the first sentence of each message. */
  async function scanChange(sandbox: Sandbox, files: Record<string, string | Buffer>): Promise<string[]> {
    const from = sandbox.commit().runGit('rev-parse', 'HEAD');
    const to = sandbox.write(files).commit().runGit('rev-parse', 'HEAD^{tree}');
    const messages = await findAddedSecrets(sandbox.root, new Git(sandbox.root), from, to);
    return messages.map((message) => message.replace(/\. Remove it.*/, ''));
  }

  it('reports secrets in long, binary and UTF-16 files and in file names, without their values', async () => {
    const sandbox = new Sandbox({ '.gitignore': '.env\n', 'api/.env': `DB_PASSWORD=${PASSWORD}!\n` });
    const messages = await scanChange(sandbox, {
      '.env.example': `DB_PASSWORD=${PASSWORD}!\n`,
      'binary.dat': `\0\n${GITHUB_TOKEN}`,
      'long.txt': `${'fifteen letters\n'.repeat(2 ** 20 - 1)}${PEM_KEY}`,
      'utf16.txt': Buffer.from(`\uFEFF\n\n${GITHUB_TOKEN}`, 'utf16le'),
      [`${GITHUB_TOKEN}.txt`]: '',
    });
    assert.deepEqual(messages, [
      'The file name ***.txt contains a secret: a GitHub token',
      '.env.example:1 contains a secret: the value of DB_PASSWORD',
      'binary.dat:2 contains a secret: a GitHub token',
      `long.txt:${2 ** 20} contains a secret: a private key`,
      'utf16.txt:3 contains a secret: a GitHub token',
    ]);
  });

  it('ignores values that the target has in any file', async () => {
    const sandbox = new Sandbox({ 'é.txt': `${GITHUB_TOKEN}\n`, 'old.pem': PEM_KEY });
    const messages = await scanChange(sandbox, { 'copy.txt': `${GITHUB_TOKEN}\n${CREDENTIALS[3]}\n${PEM_KEY}` });
    assert.deepEqual(messages, ['copy.txt:2 contains a secret: an AWS access key']);
  });

  it("allows formats, but no variable's value, in the fixtures that the target's config lists", async () => {
    const sandbox = new Sandbox({ '.gitignore': '.env\n', '.env': `DB_PASSWORD=${PASSWORD}!\n` });
    const messages = await scanChange(sandbox.writeConfig({ board: { secret_fixtures: ['fixtures/**'] } }), {
      '.batuta/config.yaml': 'board: { secret_fixtures: [src] }\n',
      'fixtures/keys.txt': `${GITHUB_TOKEN}\n${PASSWORD}!`,
      'src/key.js': GITHUB_TOKEN,
    });
    assert.deepEqual(messages, [
      'fixtures/keys.txt:2 contains a secret: the value of DB_PASSWORD',
      'src/key.js:1 contains a secret: a GitHub token',
    ]);
  });
});

describe('a usage-limit notice', () => {
  it('is told from talk about limits', () => {
    const notices = [
      "You've hit your limit · resets 3pm",
      'Claude AI usage limit reached|1767366000',
      'API Error: 429 {}',
      'You’ve hit your usage limit.',
    ];
    const ordinaryTexts = [
      'Added a rate limit of 429 requests.',
      'The test for the usage limit passes.',
      'API Error: 400 bad request',
    ];
    assert.deepEqual([notices.filter((text) => !isUsageLimit(text)), ordinaryTexts.filter(isUsageLimit)], [[], []]);
  });
});
