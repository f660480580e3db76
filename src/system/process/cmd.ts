/**
 * Serializes `value` as JSON with cmd.exe's metacharacters escaped. On Windows, npm installs a program as a .cmd shim,
 * which passes its arguments through cmd.exe again, where an `&` would start another command.
 */
export function toJsonArgument(value: unknown): string {
  return JSON.stringify(value).replace(/[&|<>^%!()]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
}

/**
 * Quotes `path` for a .cmd file. cmd.exe does not read those as UTF-8, so `homeDirectory`, which may be non-ASCII, is
 * written as %USERPROFILE%.
 */
export function quoteBatchPath(path: string, homeDirectory = process.env.USERPROFILE): string {
  const isInHomeDirectory = homeDirectory && path.toLowerCase().startsWith(`${homeDirectory.toLowerCase()}\\`);
  return `"${isInHomeDirectory ? '%USERPROFILE%' : ''}${path.slice(isInHomeDirectory ? homeDirectory.length : 0).replaceAll('%', '%%')}"`;
}
