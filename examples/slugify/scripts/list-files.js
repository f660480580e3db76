import { listFiles } from './lib/files.js';
import { writeOutput } from './lib/stage.js';

const files = listFiles();
console.log(files.join('\n'));
writeOutput('files', files);
