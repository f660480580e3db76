/** `input`: the request or a file is invalid. `state`: not possible now. `confirmation`: it needs the user's decision. */
export type ErrorKind = 'input' | 'state' | 'confirmation';

export interface ErrorDefinition<Template extends string = string> {
  kind: ErrorKind;
  /** The English message, and the key of its translations. The name of each `{placeholder}` determines its type. */
  template: Template;
  /** The published `refused` code of `--json` and MCP results. Only violations of a board rule have one. */
  refused?: string;
}

export function defineInputError<Template extends string>(template: Template): ErrorDefinition<Template> {
  return { kind: 'input', template };
}

export function defineStateError<Template extends string>(template: Template): ErrorDefinition<Template> {
  return { kind: 'state', template };
}

export function defineConfirmationError<Template extends string>(template: Template): ErrorDefinition<Template> {
  return { kind: 'confirmation', template };
}

/** Defines the violation of a board rule. `refused` is its published code, which several errors may share. */
export function defineBoardError<Template extends string>(
  refused: string,
  template: Template,
): ErrorDefinition<Template> {
  return { kind: 'state', template, refused };
}
