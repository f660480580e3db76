import * as l10n from '@vscode/l10n';
import type { Translate } from '../../src/core/base/translate';

// Read at module load, so that tables of labels can be constants. An exported trace has no bundle.
const bundle = typeof document === 'undefined' ? undefined : document.getElementById('l10n')?.textContent;
if (bundle) l10n.config({ contents: bundle });

export const t: Translate = l10n.t;

/** The locale for dates. Undefined on an English page, which uses the system's locale. */
export const LOCALE = bundle ? document.documentElement.lang : undefined;
