// Preloaded into every measured process, to record its peak RSS and the time of its last sync.
const fs = process.getBuiltinModule('node:fs');

let syncedAt;
for (const name of ['fsync', 'fdatasync']) {
  const [originalAsync, originalSync] = [fs[name], fs[`${name}Sync`]];
  fs[name] = (fd, callback) =>
    originalAsync(fd, (error) => {
      syncedAt = Date.now();
      callback(error);
    });
  fs[`${name}Sync`] = (fd) => {
    originalSync(fd);
    syncedAt = Date.now();
  };
}

function readPeakRssKiB() {
  // On Linux, maxRSS starts from the size of the parent process.
  if (process.platform !== 'linux') return process.resourceUsage().maxRSS;
  return Number(/VmHWM:\s*(\d+)/.exec(fs.readFileSync('/proc/self/status', 'latin1'))[1]);
}

process.on('exit', () => {
  fs.writeFileSync(process.env.BENCH_PROBE, JSON.stringify({ syncedAt, peakMB: (readPeakRssKiB() * 1024) / 1e6 }));
});
