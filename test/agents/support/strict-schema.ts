interface Schema {
  type?: string | string[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: unknown;
  items?: Schema;
}

const TYPES = ['string', 'number', 'integer', 'boolean', 'null', 'object', 'array'];
// Fewer than OpenAI allows: check its documentation before adding one.
const KEYWORDS = ['type', 'description', 'enum', 'properties', 'required', 'additionalProperties', 'items'];

/** Returns a message for each rule of OpenAI's strict structured output that `schema` violates. */
export function findStrictSchemaErrors(schema: Schema): string[] {
  return schema.type === 'object' ? collectSchemaErrors('schema', schema) : ['schema must be an object'];
}

function collectSchemaErrors(schemaPath: string, schema: Schema): string[] {
  const { properties, required, items } = schema;
  const types = [schema.type ?? 'no type'].flat();
  const errors = [
    ...types.filter((type) => !TYPES.includes(type)).map((type) => `cannot have ${type}`),
    ...Object.keys(schema).flatMap((key) => (KEYWORDS.includes(key) ? [] : `cannot use ${key}`)),
  ];
  if (types.includes('array') && !items) errors.push('must have items');
  if (types.includes('object')) {
    if (schema.additionalProperties !== false) errors.push('must forbid additional properties');
    if (!properties) errors.push('must have properties');
    const names = Object.keys(properties ?? {});
    if (String(required?.toSorted()) !== String(names.toSorted())) errors.push('must require exactly its properties');
  }
  const children = Object.entries({ ...properties, ...(items && { '[]': items }) });
  return [
    ...errors.map((error) => `${schemaPath} ${error}`),
    ...children.flatMap(([name, child]) => collectSchemaErrors(`${schemaPath}.${name}`, child)),
  ];
}
