import { spawnSync } from 'node:child_process';
import type { Command } from '../../support/editor/programs';

// A new namespace's loopback interface is down. `ip` is often in a directory that is only on root's PATH.
const WITH_LOOPBACK = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"';

/** Wraps `command` in a loopback-only network namespace if the system allows one, and logs whether it did. */
export function wrapInNetworkNamespace(command: Command): Command {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()];
  const unshare = [uid === 0 ? '-n' : '-rn', 'sh', '-c', WITH_LOOPBACK, 'sh'];
  // `-r` maps the user to root, which only `ip` needs. Map it back, or Codex looks for root's directory in /tmp and
  // exits.
  if (uid !== 0) unshare.push('unshare', `--map-user=${uid}`, `--map-group=${gid}`);
  const { status, error, stderr } = spawnSync('unshare', [...unshare, 'true'], { encoding: 'utf8' });
  if (status === 0) {
    console.error('The agents run in a network namespace that has only loopback.');
    return ['unshare', ...unshare, ...command];
  }
  console.error(`No network namespace could be made (${error?.message ?? stderr.trim()}).`);
  console.error('The agents are pointed at loopback with a dummy key, but nothing blocks their other connections.');
  return command;
}
