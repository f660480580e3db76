/** A shorter value occurs in ordinary text too often to be masked. */
export const MIN_SECRET_LENGTH = 8;

export interface SecretVariable {
  name: string;
  value: string;
}

/** Matched against a name in UPPER_SNAKE_CASE, as are the next three. */
const SECRET_NAME =
  /SECRET(?!AR)|TOKEN(?!IZ)|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE|ENCRYPTION|SIGNING|MASTER|DEPLOY|LICENSE|ACCOUNT)_?KEY|(^|_)(PASS|PAT)(_|$)|._PWD$/;
/** Also used for settings, such as `SORT_KEY` and `AUTH_BACKEND`, so the value decides. */
const AMBIGUOUS_NAME = /AUTH(?!OR(S?(_|$)|ITY))|COOKIE|(^|_)(KEYS?|PRIVATE|SALT|DSN)(_|$)/;
/** Names a property or the location of a secret, and not the secret. */
const METADATA_NAME =
  /_(SOCK|FILE|PATH|DIR|ID|ARN|URL|URI|ENDPOINT|HOST|DOMAIN|PORT|REGION|NAME|USER|USERNAME|EMAIL|PROVIDER|BACKEND|DRIVER|HELPER|STORE|TYPE|MODE|METHOD|STRATEGY|ALGORITHM|ISSUER|AUDIENCE|SCOPES?|PREFIX|VERSION|ENABLED|DISABLED|REQUIRED|TTL|TIMEOUT|LIFETIME|EXPIRY|EXPIRATION|EXPIRES(_IN|_AT)?|AGE|LENGTH|LIMIT|COUNT|TOKENS|SECONDS|MS)$|^GIT_CONFIG_KEY_\d+$/;
const PUBLIC_KEY_NAME = /(PUBLIC|PUBLISHABLE|SITE)_KEY$/;

/** No word is a concatenation of others, which keeps matching linear. */
const PLACEHOLDER_WORDS =
  'a|access|admin|api|app|auth|bar|change|client|database|db|default|demo|dev|development|disabled|do|docker|dummy|elastic|enabled|example|fake|false|foo|goes|guest|here|in|insecure|insert|is|it|jwt|key|keycloak|local|localhost|long|mariadb|me|minio|mock|mongo|my|mysql|needed|no|none|not|null|only|optional|pass|passwd|phrase|placeholder|please|postgres|postgresql|prod|production|rabbitmq|random|real|redacted|redis|replace|required|root|sample|secret|secure|session|set|sk|some|staging|string|strong|super|test|testing|the|this|to|todo|token|true|undefined|unset|unused|use|user|value|very|with|word|your';
const PLACEHOLDER_PHRASE = new RegExp(`^(?:(?:${PLACEHOLDER_WORDS})[-_. ]?){1,10}\\d{0,4}!?$`, 'i');
/**
 * Matches `<key>`, `[key]`, a variable reference or template field, `your-key`, a filler such as `xxx`, or `12345678`.
 */
const PLACEHOLDER_SYNTAX =
  /^(<.*>|\[.*\]|\$?\{[^"]*\}|#\{.*\}|\$\(.*\)|\$[A-Z_][A-Z0-9_]*|\$[a-z_]+|%\(?\w+(%|\)s)|(your|YOUR)[-_][A-Za-z_-]+|([a-z]+[-_])*(x+|X+|\*+|\.+|0+)|1234567(8|89|890))$/;
const FILE_PATH = /^(~|\.{1,2}|[A-Za-z]:)[\\/]|^(\/[a-z._-]+){2}|^[\w./-]+\.(json|pem|key|crt|p12|pfx|jks|txt|ya?ml)$/;
/** Words with no digit, in any of the usual identifier styles. */
const IDENTIFIER = /^[A-Za-z]?[a-z]{1,15}(([A-Z]|[-_.: ][A-Za-z])[a-z]{1,15})*$|^[A-Z]{2,15}([-_][A-Z]{2,15})*$/;
const URL_USER_INFO = /:\/\/([^/:@\s]*)(?::([^/\s]*))?@/g;
/** A parameter of a query string or a connection string. */
const PARAMETER = /(?:^|[?&; ])([A-Za-z][\w-]{0,40})=([^&;\s]+)/g;

/** True for a default, a reference to another variable, or an instruction to fill a value in. */
export function isPlaceholder(value: string): boolean {
  return value.length <= 100 && (PLACEHOLDER_PHRASE.test(value) || PLACEHOLDER_SYNTAX.test(value));
}

/**
 * The first rule that applies decides: a public key, a file path or a metadata name is no secret; a secret name is one;
 * an ambiguous name is one unless `value` is an identifier or a URL.
 */
function isSecretVariable(rawName: string, value: string): boolean {
  const name = rawName
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/\W/g, '_')
    .toUpperCase();
  if (PUBLIC_KEY_NAME.test(name) || FILE_PATH.test(value)) return false;
  if (METADATA_NAME.test(name) && !(name.endsWith('_TOKENS') && /\D/.test(value))) return false;
  if (SECRET_NAME.test(name)) return true;
  // The secret in a URL is its password or a parameter, which are extracted separately.
  return AMBIGUOUS_NAME.test(name) && !IDENTIFIER.test(value) && !/^[\w+]+:(\/\/|host=)/.test(value);
}

function decodeUrlComponent(component: string): string {
  try {
    return decodeURIComponent(component);
  } catch {
    return component;
  }
}

/**
 * Lists the secrets in one variable: its whole value, each URL password or DSN key in it, and each secret parameter.
 */
function extractSecrets(name: string, value: string): string[] {
  const secrets = isSecretVariable(name, value) ? [value.replace(/^(Bearer|Basic|Token) +/i, '')] : [];
  for (const [, user = '', password] of value.matchAll(URL_USER_INFO)) {
    if (password === undefined) {
      if (/DSN$/i.test(name) && !IDENTIFIER.test(user)) secrets.push(user);
    } else if (password !== user) secrets.push(password, decodeUrlComponent(password));
  }
  for (const [, parameter = '', argument = ''] of value.matchAll(PARAMETER))
    if (isSecretVariable(parameter, argument)) secrets.push(argument);
  return [...new Set(secrets)];
}

/** Lists the values of variables that have a secret's name, and the passwords in URLs and connection strings. */
export function listSecretVariables(env: Record<string, string | undefined>): SecretVariable[] {
  const variables = Object.entries(env).map(([name, value = '']) => ({ name, value: value.trim() }));
  // A development database often has its own name, or its user's, as the password.
  const accountNames = new Set(
    variables.flatMap(({ name, value }) =>
      /(USER|USERNAME|_DB|DATABASE|DB_NAME)$/i.test(name) && IDENTIFIER.test(value) ? value : [],
    ),
  );
  return variables.flatMap(({ name, value }) =>
    extractSecrets(name, value)
      .filter((secret) => secret.length >= MIN_SECRET_LENGTH && !isPlaceholder(secret) && !accountNames.has(secret))
      .map((secret) => ({ name, value: secret })),
  );
}
