import { readInput, writeOutput } from './lib/stage.js';

const report = [
  `${readInput('tests_passed')} tests passed`,
  `no secrets in ${readInput('files_scanned')} files`,
  `${readInput('exports_documented')} exports documented`,
].join(', ');

console.log(report);
writeOutput('report', report);
