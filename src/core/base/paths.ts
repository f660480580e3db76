export function getBaseName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Converts `rawPath` to forward slashes, and removes a leading "./" and trailing slashes. */
export function normalizeUserPath(rawPath: string): string {
  return rawPath.replaceAll('\\', '/').replace(/^\.\/|\/+$/g, '');
}

/** True if Windows reserves `name` for a device, which it does in every directory and with any extension. */
export function isDeviceName(name: string): boolean {
  return /^(con|prn|aux|nul|(com|lpt)[\d¹²³])(\.|$)/i.test(name);
}

/**
 * Returns an error message if `name` is invalid on Windows or differs only by case from one of `siblingNames`, which is
 * keyed by lower-case name.
 */
export function findPortabilityError(name: string, siblingNames: Map<string, string>): string | undefined {
  if (isDeviceName(name) || name.endsWith('.')) return `On Windows, no file can be named "${name}"`;
  const collidingName = siblingNames.get(name.toLowerCase()) ?? name;
  return collidingName === name ? undefined : `On Windows and macOS, "${collidingName}" and "${name}" are one file`;
}
