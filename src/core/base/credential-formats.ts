import { isPlaceholder, MIN_SECRET_LENGTH } from './secret-variables';

/** One occurrence of a secret in a text. */
export interface SecretMatch {
  start: number;
  end: number;
  /** The range that had to be read to recognize it, if wider than the secret. */
  context?: { start: number; end: number };
  /** A noun phrase that names the variable or the credential format, and never contains the value. */
  description: string;
  source: 'variable' | 'format';
}

interface TokenFormat {
  description: string;
  prefixes: string[];
  /** A regular expression for what follows the prefix. It matches no whitespace. */
  body: string;
}

const TOKEN_FORMATS: TokenFormat[] = [
  { description: 'a GitHub token', prefixes: ['ghp_', 'gho_', 'ghu_', 'ghs_', 'ghr_'], body: '[A-Za-z0-9]{36,}' },
  { description: 'a GitHub token', prefixes: ['github_pat_'], body: '\\w{60,}' },
  { description: 'a GitLab token', prefixes: ['glpat-', 'glrt-', 'gldt-'], body: '[\\w-]{20,}(?:\\.\\w+\\.\\w+)?' },
  { description: 'an AWS access key', prefixes: ['AKIA', 'ASIA'], body: '[A-Z0-9]{16}(?![A-Za-z0-9])' },
  {
    description: 'a Stripe key',
    prefixes: ['sk_live_', 'sk_test_', 'rk_live_', 'rk_test_', 'whsec_'],
    body: '[A-Za-z0-9]{20,}',
  },
  { description: 'an Anthropic key', prefixes: ['sk-ant-'], body: '[a-z]+\\d\\d-[\\w-]{32,}' },
  { description: 'an OpenAI key', prefixes: ['sk-proj-', 'sk-svcacct-', 'sk-admin-'], body: '[\\w-]{40,}' },
  { description: 'an OpenRouter key', prefixes: ['sk-or-v1-'], body: '[a-f0-9]{64}' },
  { description: 'an OpenAI key', prefixes: ['sk-'], body: '[A-Za-z0-9]{32,}' },
  {
    description: 'a Slack token',
    prefixes: ['xoxb-', 'xoxp-', 'xoxa-', 'xoxr-', 'xoxs-', 'xoxe-', 'xapp-'],
    body: '\\d+-[A-Za-z0-9-]{20,}',
  },
  { description: 'a Slack webhook', prefixes: ['hooks.slack.com/services/'], body: 'T\\w+/B\\w+/\\w{20,}' },
  { description: 'a Google API key', prefixes: ['AIza'], body: '[\\w-]{35}(?![\\w-])' },
  { description: 'a Google OAuth secret', prefixes: ['GOCSPX-'], body: '[\\w-]{28,}' },
  { description: 'a Google OAuth token', prefixes: ['ya29.'], body: '(?:c\\.)?[\\w-]{50,}' },
  { description: 'an npm token', prefixes: ['npm_'], body: '[A-Za-z0-9]{36,}' },
  { description: 'a PyPI token', prefixes: ['pypi-AgE'], body: '[\\w-]{50,}' },
  { description: 'a Hugging Face token', prefixes: ['hf_'], body: '[A-Za-z0-9]{34,}' },
  { description: 'a SendGrid key', prefixes: ['SG.'], body: '[\\w-]{22}\\.[\\w-]{43}' },
  { description: 'a Docker Hub token', prefixes: ['dckr_pat_'], body: '[\\w-]{27,}' },
  { description: 'a DigitalOcean token', prefixes: ['dop_v1_', 'doo_v1_'], body: '[a-f0-9]{64}' },
  { description: 'a Shopify token', prefixes: ['shpat_', 'shpss_'], body: '[a-fA-F0-9]{32}' },
  { description: 'an age private key', prefixes: ['AGE-SECRET-KEY-1'], body: '[A-Z0-9]{58}' },
];

/** The maximum length of a match. A windowed scan must overlap its windows by this many characters. */
export const MAX_CREDENTIAL_LENGTH = 20_000;
const MAX_TOKEN_LENGTH = 2048;
/** How much of the preceding text decides whether a token can start at an offset. */
export const LOOKBEHIND_LENGTH = 16;

const joinPrefixes = (prefixes: string[]): string => prefixes.map((prefix) => prefix.replaceAll('.', '\\.')).join('|');
/** An unbounded repetition overflows the regular expression stack on a long enough input. */
const limitRepetition = (body: string): string => body.replace(/\{(\d+),\}/g, `{$1,${MAX_TOKEN_LENGTH / 2}}`);

const PEM_PREFIX = '-----BEGIN ';
const PEM_HEADER = `${PEM_PREFIX}[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----`;
/** Matches one character that does not start a `-----` delimiter. */
const PEM_TEXT = '(?:(?!-----)[^])';
const BASE64 = '[A-Za-z0-9+/=]';
/** A header with no key material after it is source code that parses keys. A truncated key has no footer. */
const PEM_KEY = `${PEM_HEADER}${PEM_TEXT}{0,160}?${BASE64}{40}(?:${PEM_TEXT}{0,16000}-----END [A-Z0-9 ]{1,40}-----|${BASE64}{0,8000}(?:(?:\\s|\\\\[nr]){1,20}${BASE64}{16,80}){0,100})`;
const URL_PREFIX = '://';
/** Groups: the user, the password and the host. */
const URL_CREDENTIALS = `${URL_PREFIX}([^\\s/:@"'\`]{0,200}):([^\\s/@"'\`]{1,500})@([\\w.-]{0,250})`;
/** Reserved for documentation by RFC 2606. */
const EXAMPLE_HOST = /(^|\.)(example\.(com|org|net)|example|invalid)$/i;

const TOKEN_PREFIXES = TOKEN_FORMATS.flatMap(({ prefixes }) => prefixes);
const ALL_PREFIXES = [...TOKEN_PREFIXES, PEM_PREFIX, URL_PREFIX];
const ANY_PREFIX = new RegExp(joinPrefixes(ALL_PREFIXES), 'g');
const PEM_PATTERN = new RegExp(PEM_KEY, 'y');
const UNFINISHED_PEM_PATTERN = new RegExp(
  `${PEM_PREFIX}[A-Z0-9 -]{0,45}$|${PEM_HEADER}(?:${PEM_TEXT}{0,200}|${PEM_TEXT}{0,160}?${BASE64}{40}${PEM_TEXT}{0,16000}(?:-----[A-Z0-9 ]{0,44}-{0,4})?)$`,
);
const URL_PATTERN = new RegExp(URL_CREDENTIALS, 'y');
const TOKEN_PATTERNS = TOKEN_FORMATS.map(({ description, prefixes, body }) => ({
  description,
  pattern: new RegExp(`(?:${joinPrefixes(prefixes)})(${limitRepetition(body)})`, 'y'),
}));

/** True unless `offset` is inside a word. A JSON, URL or terminal escape sequence ends in a letter, but is no word. */
function isTokenBoundary(text: string, offset: number): boolean {
  const precedingText = text.slice(Math.max(0, offset - LOOKBEHIND_LENGTH), offset);
  return /(^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[\d;]*[mK])$/.test(precedingText);
}

/** Documentation fills a format with `xxxx`, `EXAMPLE` or lowercase words. */
function isExampleToken(body: string): boolean {
  return /(.)\1{9}|EXAMPLE|example|^[a-z]+([_-][a-z]+)+$/.test(body);
}

function matchFromOffset(pattern: RegExp, text: string, offset: number): RegExpExecArray | null {
  pattern.lastIndex = offset;
  return pattern.exec(text);
}

function matchCredential(text: string, start: number, prefix: string): SecretMatch | undefined {
  const source = 'format';
  if (prefix === PEM_PREFIX) {
    const key = matchFromOffset(PEM_PATTERN, text, start)?.[0];
    return key ? { start, end: start + key.length, description: 'a private key', source } : undefined;
  }
  if (prefix === URL_PREFIX) {
    const [url = '', user = '', password = '', host = ''] = matchFromOffset(URL_PATTERN, text, start) ?? [];
    if (password.length < MIN_SECRET_LENGTH || password === user || isPlaceholder(password) || EXAMPLE_HOST.test(host))
      return undefined;
    const end = start + url.length - host.length - 1;
    const context = { start, end: start + url.length };
    return { start: end - password.length, end, context, description: "a URL's password", source };
  }
  if (!isTokenBoundary(text, start)) return undefined;
  for (const { description, pattern } of TOKEN_PATTERNS) {
    const [token, body = ''] = matchFromOffset(pattern, text, start) ?? [];
    if (token && !isExampleToken(body)) return { start, end: start + token.length, description, source };
  }
  return undefined;
}

/** Finds the credentials of a known format that start at or after `offset`, in order. */
export function findCredentials(text: string, offset = 0): SecretMatch[] {
  const matches: SecretMatch[] = [];
  for (
    let prefix = matchFromOffset(ANY_PREFIX, text, offset);
    prefix;
    prefix = matchFromOffset(ANY_PREFIX, text, offset)
  ) {
    const match = matchCredential(text, prefix.index, prefix[0]);
    if (match) matches.push(match);
    offset = match?.end ?? prefix.index + 1;
  }
  return matches;
}

/** Returns the first offset at which a credential could start and continue past the end of `text`, else its length. */
export function findUnfinishedCredential(text: string): number {
  const windowStart = Math.max(0, text.length - MAX_CREDENTIAL_LENGTH);
  const pemOffset = text.slice(windowStart).search(UNFINISHED_PEM_PATTERN);
  const limit = pemOffset < 0 ? text.length : windowStart + pemOffset;
  let wordStart = text.length;
  while (wordStart > Math.max(0, text.length - MAX_TOKEN_LENGTH) && text.charCodeAt(wordStart - 1) > 0x20) wordStart--;
  for (let offset = wordStart; offset < limit; offset++) {
    const startsHere = (prefix: string): boolean =>
      prefix[0] === text[offset] &&
      prefix.startsWith(text.slice(offset, offset + prefix.length)) &&
      (prefix === PEM_PREFIX || prefix === URL_PREFIX || isTokenBoundary(text, offset));
    if (ALL_PREFIXES.some(startsHere)) return offset;
  }
  return limit;
}
