// Prints each test file's duration. With `--parallel`, mocha runs root hooks once per file, in a worker.

let startTimeMs;

if (process.env.MOCHA_WORKER_ID !== undefined)
  exports.mochaHooks = {
    beforeAll() {
      startTimeMs = performance.now();
    },
    afterAll() {
      const seconds = ((performance.now() - startTimeMs) / 1000).toFixed(1);
      const file = this.test.parent.suites[0].file.slice(process.cwd().length + 1);
      console.log(`Duration: ${seconds} s ${file}`);
    },
  };
