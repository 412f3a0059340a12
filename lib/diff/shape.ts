import { isObject, type Json, type JsonObject } from "../json/json.ts";
import { OPEN, type Schema, schemaAt } from "./schema.ts";
import { withoutMetadata } from "./view.ts";

/** Whether a view, of whatever API version, has only fields that this schema knows, each of the right type. */
export function fitsSchema(view: JsonObject, schema: Schema): boolean {
  return fits(withoutMetadata(view), schema);
}

function fits(value: Json, schema: Schema | undefined): boolean {
  if (!schema) return false;
  const { type } = schema;
  if (value === null) return true;
  if (Array.isArray(value)) {
    return (type ?? "array") === "array" && value.every((item) => fits(item, schema.items ?? OPEN));
  }
  if (isObject(value)) {
    const children = Object.entries(value);
    return (
      (type ?? "object") === "object" &&
      children.every(([key, child]) => fits(child, schemaAt(schema, [key])))
    );
  }
  const isNumber = typeof value === "number" || typeof value === "bigint";
  return type === undefined || (isNumber ? type === "integer" || type === "number" : type === typeof value);
}
