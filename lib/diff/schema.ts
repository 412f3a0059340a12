import { closest } from "fastest-levenshtein";
import { field, isObject, type Json, type JsonObject } from "../json/json.ts";
import { formatPath, type Path, parsePath, type Segment } from "../json/path.ts";
import type { ListKeys } from "./diff.ts";
import type { ViewRules } from "./view-rules.ts";

/** The part of OpenAPI v3 that says which paths exist. */
export type Schema = {
  type?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  required?: string[];
  enum?: Json[];
  pattern?: string;
  format?: string;
  writeOnly?: boolean;
  maxLength?: number;
  default?: Json;
  "x-kubernetes-preserve-unknown-fields"?: boolean;
  "x-kubernetes-list-type"?: string;
  "x-kubernetes-list-map-keys"?: string[];
};

/** Allows any value. */
export const OPEN: Schema = { "x-kubernetes-preserve-unknown-fields": true };

/** Replaces references, and keeps only what `Schema` names. A type that contains itself is open from there on. */
export function resolveSchema(node: JsonObject, components: JsonObject, within: string[] = []): Schema {
  const reference = node.$ref ?? field(Array.isArray(node.allOf) ? node.allOf[0] : undefined, "$ref");
  const resolve = (child: Json): Schema => resolveSchema(child as JsonObject, components, within);
  let target: Schema = {};
  if (typeof reference === "string") {
    const found = field(components, reference.replace("#/components/schemas/", ""));
    const known = isObject(found) && !within.includes(reference);
    target = known ? resolveSchema(found, components, [...within, reference]) : OPEN;
  }
  const { properties, items, additionalProperties: values } = node;
  const plain =
    /^(type|required|enum|pattern|format|writeOnly|maxLength|default|x-kubernetes-(preserve|list)-.*)$/;
  return {
    ...target,
    ...Object.fromEntries(Object.entries(node).filter(([key]) => plain.test(key))),
    ...(isObject(properties) && {
      properties: Object.fromEntries(Object.entries(properties).map(([key, child]) => [key, resolve(child)])),
    }),
    ...(isObject(items) && { items: resolve(items) }),
    ...(values && { additionalProperties: isObject(values) ? resolve(values) : true }),
  };
}

/** The schema at a path, or undefined where the schema rules it out. */
export function schemaAt(schema: Schema, path: Path): Schema | undefined {
  return path.reduce<Schema | undefined>((parent, segment) => parent && step(parent, segment), schema);
}

function step(schema: Schema, segment: Segment): Schema | undefined {
  const open = schema["x-kubernetes-preserve-unknown-fields"] || schema.additionalProperties === true;
  const values = typeof schema.additionalProperties === "object" ? schema.additionalProperties : undefined;
  if (typeof segment === "string") {
    const declared = field(schema.properties, segment) as Schema | undefined;
    return declared ?? values ?? (open && !schema.items ? OPEN : undefined);
  }
  if (typeof segment === "object" && "any" in segment && !schema.items) {
    return values ?? (open || schema.properties ? OPEN : undefined);
  }
  const item = schema.items ?? (open && !schema.type ? OPEN : undefined);
  if (!item || typeof segment === "number" || "any" in segment) return item;
  return segment.match.every(([key]) => step(item, key)) ? item : undefined;
}

/** One message for each path in the rules that the schema rules out. */
export function checkRules(
  { view, groups }: { view: ViewRules; groups: Record<string, string[]> },
  schema: Schema,
): string[] {
  const lists: [string, string[]][] = [
    ["include", view.include],
    ["ignore", view.ignore],
    ["redact", view.redact],
    ...Object.entries(groups).map(([name, paths]): [string, string[]] => [`groups.${name}`, paths]),
  ];
  return lists.flatMap(([name, paths]) => checkPaths(name, paths, schema));
}

/** `place` names the list of paths in each message. */
export function checkPaths(place: string, paths: string[], schema: Schema): string[] {
  return paths
    .filter((text) => !schemaAt(schema, parsePath(text)))
    .map(
      (text) =>
        `${place}: ${text} is not in the schema; the nearest path is ${formatPath(nearest(schema, parsePath(text)))}`,
    );
}

function nearest(schema: Schema, [head, ...rest]: Path): Segment[] {
  if (head === undefined) return [];
  const exact = step(schema, head);
  if (exact) return [head, ...nearest(exact, rest)];
  if (schema.items)
    return [{ any: true }, ...nearest(schema.items, typeof head === "string" ? [head, ...rest] : rest)];
  if (typeof head !== "string") return nearest(schema, rest);
  const names = Object.keys(schema.properties ?? {});
  return names.length > 0 ? nearest(schema, [closest(head, names), ...rest]) : [];
}

export function listKeysOf(schema: Schema): ListKeys {
  const found: ListKeys = {};
  const visit = (node: Schema, path: Path): void => {
    const keys = node["x-kubernetes-list-map-keys"];
    if (keys && keys.join() !== "name") found[formatPath(path)] = keys;
    if (node.items) visit(node.items, [...path, { any: true }]);
    for (const [key, child] of Object.entries(node.properties ?? {})) {
      if (path.length > 0 || (key !== "status" && key !== "metadata")) visit(child, [...path, key]);
    }
  };
  visit(schema, []);
  return found;
}
