import {
  type CreateNodeOptions,
  type DocumentOptions,
  LineCounter,
  type ParseOptions,
  parseAllDocuments,
  type ScalarTag,
  Schema,
  type SchemaOptions,
  stringify,
} from "yaml";
import type { Json } from "../json/json.ts";

const plain = (tag: string, test: RegExp, resolve: ScalarTag["resolve"]): ScalarTag => ({
  tag: `tag:yaml.org,2002:${tag}`,
  default: true,
  test,
  resolve,
});

/** Every unquoted scalar that kubectl does not read as text. */
export const SCALARS: ScalarTag[] = [
  plain("null", /^(?:~|null|Null|NULL|)$/, () => null),
  plain("bool", /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/, () => true),
  plain("bool", /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/, () => false),
  plain(
    "int",
    /^[-+]?(?:0[xX]_*[\da-fA-F][\da-fA-F_]*|0[bB]_*[01][01_]*|0[oO]_*[0-7][0-7_]*|0[0-7_]*|[1-9][\d_]*)$/,
    readInteger,
  ),
  plain("float", /^[-+]?(?:\.\d+|\d[\d_]*(?:\.[\d_]*)?)(?:[eE][-+]?\d+)?$/, readFloat),
  plain("float", /^(?:[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$/, (text, onError) =>
    onError(`${text} is not a JSON number: quote it`),
  ),
];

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

/** With LF line ends, and without the BOMs that files joined by `cat` keep. */
export function plainLines(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/^\uFEFF/gm, "");
}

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

function readInteger(text: string): number | bigint {
  const digits = text.replace(/^[-+]|_/g, "").replace(/^0(?=\d)/, "0o");
  const value = text.startsWith("-") ? -BigInt(digits) : BigInt(digits);
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

/** Out of range, it is text, as is a short commit hash such as `1e40972`. */
function readFloat(text: string): number | string {
  const value = Number(text.replaceAll("_", ""));
  return Number.isFinite(value) ? value : text;
}
