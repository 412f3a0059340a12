import type { Schema } from "../diff/schema.ts";
import { getOrCreate } from "../json/get-or-create.ts";
import { formatPath, type Path } from "../json/path.ts";

const found = new WeakMap<Schema, string[]>();

/** The fields that the schema marks as secret, as paths such as `spec.users[*].pin`. */
export function secretPathsOf(schema: Schema | undefined): string[] {
  return schema ? getOrCreate(found, schema, () => [...marked(schema, [])]) : [];
}

function* marked(schema: Schema, path: Path): Iterable<string> {
  if (path.length > 0 && (schema.format === "password" || schema.writeOnly)) yield formatPath(path);
  for (const [name, child] of Object.entries(schema.properties ?? {})) yield* marked(child, [...path, name]);
  for (const child of [schema.items, schema.additionalProperties]) {
    if (typeof child === "object") yield* marked(child, [...path, { any: true }]);
  }
}
