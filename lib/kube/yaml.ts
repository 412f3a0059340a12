import {
  type CreateNodeOptions,
  type DocumentOptions,
  LineCounter,
  type ParseOptions,
  parseAllDocuments,
  Schema,
  type SchemaOptions,
  stringify,
} from "yaml";
import type { Json } from "../json/json.ts";
import { plainLines } from "./text.ts";
import { plain, SCALARS } from "./yaml-scalars.ts";

/**
 * Options under which the `yaml` package reads scalars as kubectl does, which is neither YAML 1.1 nor 1.2:
 * `yes` and `off` are booleans and `0644` is octal, but dates and `12:30` stay text. For reading only.
 */
export const KUBECTL_YAML: ParseOptions & DocumentOptions & SchemaOptions = {
  schema: "failsafe",
  merge: true,
  uniqueKeys: false,
  // A pretty error quotes the source, which may hold a secret.
  prettyErrors: false,
  logLevel: "error",
  customTags: [
    ...SCALARS,
    { tag: "tag:yaml.org,2002:binary", resolve: (text: string) => Buffer.from(text, "base64").toString() },
  ],
};

/** The documents that are not empty. It throws the first syntax error. */
export function parseYamlDocuments(text: string): Json[] {
  const lineCounter = new LineCounter();
  return parseAllDocuments(plainLines(text), { ...KUBECTL_YAML, lineCounter })
    .map((document) => {
      const [cause] = document.errors;
      if (cause)
        throw new Error(`line ${lineCounter.linePos(cause.pos[0]).line}: ${cause.message}`, { cause });
      return document.toJS() as Json;
    })
    .filter((value) => value !== null);
}

// Go drops every underscore before it tries a scalar as a number, so it reads `0_x1F` and `1e_3` as numbers too.
const NUMBER_LIKE = plain("int", /^[-+.\d][-+._\da-fA-FoOxX]*_[-+._\da-fA-FoOxX]*$/, String);

/** Options that quote each text that kubectl, or any YAML reader, would take for something else: `on`, `0X1F`, `12:30`. */
export const PRINTED_YAML: SchemaOptions & CreateNodeOptions = {
  compat: [...new Schema({ schema: "yaml-1.1" }).tags, ...SCALARS, NUMBER_LIKE],
  aliasDuplicateObjects: false,
};

export function printYaml(value: unknown): string {
  return stringify(value, { ...PRINTED_YAML, lineWidth: 0 });
}
