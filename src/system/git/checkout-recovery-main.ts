// Finishes or undoes a checkout update whose process died. That process holds this one's stdin.
import { recoverCheckout } from './checkout-update';

const [directory = ''] = process.argv.slice(2);
process.stdin.resume().on('close', () => void recoverCheckout(directory));
