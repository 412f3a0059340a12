// js-yaml is ten times as fast as the `yaml` package, and gets what programs print. What people write with anchors,
// merges and tags goes to `yaml`, which can follow kubectl there, and so does every error.

import { defineMappingTag, defineScalarTag, FAILSAFE_SCHEMA, loadAll, NOT_RESOLVED } from "js-yaml";
import { type Json, type JsonObject, MAX_DEPTH, parseJson, stringifyJson } from "../json/json.ts";
import { SCALARS } from "./yaml-scalars.ts";

const scalar = defineScalarTag("!kubectl", {
  implicit: true,
  implicitFirstChars: ["", ..."~nNyYtTfFoO+-.0123456789"],
  identify: () => false,
  resolve: (text) => {
    const tag = SCALARS.find(({ test }) => test?.test(text));
    return tag ? tag.resolve(text, giveUp, {}) : NOT_RESOLVED;
  },
});

const mapping = defineMappingTag<JsonObject>("tag:yaml.org,2002:map", {
  create: () => ({}),
  identify: () => false,
  addPair(map, key, value) {
    if (typeof key !== "string" || key === "<<" || key === "__proto__") return "a key that needs care";
    map[key] = value as Json;
    return "";
  },
  has: (map, key) => Object.hasOwn(map, key as string),
  keys: Object.keys,
  get: (map, key) => map[key as string],
});

const PRINTED = {
  schema: FAILSAFE_SCHEMA.withTags(scalar, mapping),
  json: true,
  maxAliases: 0,
  maxDepth: MAX_DEPTH,
};

function giveUp(message: string): never {
  throw new Error(message);
}

/** The documents, or undefined if the text is one for `yaml`. */
export function parsePrinted(text: string): Json[] | undefined {
  try {
    // By way of JSON, the values take half the memory, and do not keep the text that they were cut from.
    return parseJson(stringifyJson(loadAll(text, PRINTED))) as Json[];
  } catch {
    return undefined;
  }
}
