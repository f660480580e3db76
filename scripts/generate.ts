import fs from 'node:fs';
import path from 'node:path';
import { generateFiles, REPOSITORY_ROOT } from './generated';

for (const [file, text] of Object.entries(generateFiles())) fs.writeFileSync(path.join(REPOSITORY_ROOT, file), text);
