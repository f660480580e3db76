#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { join } from 'node:path';

// The cache is beside the code, so it has the same write permissions. Node runs without it if it is not writable.
enableCompileCache(join(__dirname, 'compiled'));

// eslint-disable-next-line @typescript-eslint/no-require-imports -- the cache applies only to files that load later
require(join(__dirname, 'cli-program.js'));
