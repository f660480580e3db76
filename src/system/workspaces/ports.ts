import { hash } from 'node:crypto';
import { createServer, type Server } from 'node:net';
import { getSystemErrorCode } from '../fs/text';

/** Below the range from which Linux, macOS and Windows assign ephemeral ports. */
const FIRST_PORT = 20_000;
const RANGE_COUNT = 500;
/** A stage may use all but the last port of its range. */
const RANGE_SIZE = 20;

export interface PortRange {
  firstPort: number;
  release: () => void;
}

/**
 * Reserves a range of ports for the workspace in `directory` by listening on the last one. That excludes every other
 * Batuta process on the machine, and ends with this process. A workspace gets the same range each time that it is free.
 */
export async function reservePortRange(directory: string): Promise<PortRange> {
  const preferredIndex = hash('sha256', directory, 'buffer').readUInt16BE();
  for (let offset = 0; offset < RANGE_COUNT; offset++) {
    const firstPort = FIRST_PORT + ((preferredIndex + offset) % RANGE_COUNT) * RANGE_SIZE;
    const reservation = await listenOnPort(firstPort + RANGE_SIZE - 1);
    const probe = reservation && (await listenOnPort(firstPort));
    probe?.close();
    if (probe) return { firstPort, release: () => reservation.close() };
    reservation?.close();
  }
  throw new Error(`No range of ports is free from ${FIRST_PORT} to ${FIRST_PORT + RANGE_COUNT * RANGE_SIZE - 1}.`);
}

/** Resolves to undefined if `port` is in use. Where a sandbox forbids listening, the port counts as free. */
function listenOnPort(port: number): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy()).unref();
  return new Promise((resolve) =>
    server
      .once('error', (error) => resolve(getSystemErrorCode(error) === 'EADDRINUSE' ? undefined : server))
      .listen(port, '127.0.0.1', () => resolve(server)),
  );
}
