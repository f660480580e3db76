// Kills the remaining processes of a run's owner, whose id is `session`, after it exits. The owner holds this process's
// stdin, which closes however it exits.
import { killOwnerProcesses } from './process-registry';

const [registryDirectory = '', session = ''] = process.argv.slice(2);
process.stdin.resume().on('close', () => void killOwnerProcesses(registryDirectory, session, true));
