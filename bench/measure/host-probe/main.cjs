// Shares the extension host with Batuta, and records its longest event loop stall and largest RSS increase.
/* eslint-disable @typescript-eslint/no-require-imports -- the extension host loads CommonJS */
const fs = require('node:fs');
const inspector = require('node:inspector');
const vscode = require('vscode');

const TICK_MS = 2;

/** Returns the elapsed ms, excluding the time that this thread was runnable but waiting for a CPU. */
function getActiveTimeMs() {
  // As UTF-8, since any other encoding leaves a buffer for the host to collect at each tick.
  const runQueueWaitNs =
    process.platform === 'linux' && fs.readFileSync('/proc/thread-self/schedstat', 'utf8').split(' ')[1];
  return performance.now() - Number(runQueueWaitNs) / 1e6;
}

/** With BENCH_PROFILES set to a directory, each measurement writes a CPU profile there. */
function startProfiler() {
  const session = new inspector.Session();
  session.connect();
  session.post('Profiler.enable');
  session.post('Profiler.start');
  return () =>
    session.post('Profiler.stop', (_, { profile }) =>
      fs.writeFileSync(`${process.env.BENCH_PROFILES}/${Date.now()}.cpuprofile`, JSON.stringify(profile)),
    );
}

function startMonitoring() {
  const saveProfile = process.env.BENCH_PROFILES && startProfiler();
  const metrics = { pid: process.pid, stallMs: 0, addedMB: 0 };
  let [previousTimeMs, minRss] = [getActiveTimeMs(), process.memoryUsage.rss()];
  const timer = setInterval(() => {
    const [now, rss] = [getActiveTimeMs(), process.memoryUsage.rss()];
    metrics.stallMs = Math.max(metrics.stallMs, now - previousTimeMs);
    // Measure from `minRss`, so that collecting earlier garbage cannot hide an increase.
    metrics.addedMB = Math.max(metrics.addedMB, (rss - minRss) / 1e6);
    [previousTimeMs, minRss] = [now, Math.min(minRss, rss)];
  }, TICK_MS);
  return () => {
    clearInterval(timer);
    if (saveProfile) saveProfile();
    fs.appendFileSync(`${process.env.MARKS}/probe`, `${JSON.stringify(metrics)}\n`);
  };
}

exports.activate = () => {
  let stop;
  vscode.commands.registerCommand('probe.start', () => {
    stop = startMonitoring();
    fs.appendFileSync(`${process.env.MARKS}/watching`, 'set\n');
  });
  vscode.commands.registerCommand('probe.open', () =>
    vscode.window.showTextDocument(vscode.Uri.file(fs.readFileSync(`${process.env.MARKS}/open`, 'utf8'))),
  );
  vscode.commands.registerCommand('probe.stop', () => stop());
};
