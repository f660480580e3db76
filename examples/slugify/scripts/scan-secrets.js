import fs from 'node:fs';
import { listFilesToCheck } from './lib/files.js';
import { reportProblems, writeOutput } from './lib/stage.js';

const PATTERNS = {
  'a private key': /-----BEGIN [A-Z ]*PRIVATE KEY-----/,
  'an AWS access key': /\b(AKIA|ASIA)[A-Z0-9]{16}\b/,
  'a GitHub token': /\b(gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{22})/,
  'an npm token': /\bnpm_[A-Za-z0-9]{36}/,
  'an API key': /\bsk-[\w-]{20}/,
  'a password in a URL': /:\/\/[^\s:@/]+:[^\s@/]+@/,
  'a hard-coded credential': /(password|secret|token|api[_-]?key)["']?\s*[:=]\s*["'][^\s"']{8,}["']/i,
  'a credential in a variable': /^(export )?[A-Z_]*(PASSWORD|SECRET|TOKEN|API_KEY)=[^\s$]{8}/,
};

/** Says where a secret is, and never what it is: this output goes to a log. */
function findSecrets(file) {
  const lines = fs.readFileSync(file, 'utf8').split('\n');
  return lines.flatMap((line, index) => {
    const kind = Object.keys(PATTERNS).find((name) => PATTERNS[name].test(line));
    return kind ? [`${file}:${index + 1}: looks like ${kind}`] : [];
  });
}

const files = listFilesToCheck();
reportProblems(files.flatMap(findSecrets));
console.log(`No secrets in ${files.length} files.`);
writeOutput('files_scanned', files.length);
