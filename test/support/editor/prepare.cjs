// Gets the editor before the test files run side by side, so that no two of them download it at once.
/* eslint-disable @typescript-eslint/no-require-imports -- mocha loads this before TypeScript can be imported */
require('tsx/cjs');

exports.mochaGlobalSetup = () => require('./obtain.ts').ensureEditor();
