import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { field, type JsonObject, parseJson } from "../../json/json.ts";
import { closingQuote } from "../list-parts.ts";
import type { ResourceType } from "../resource.ts";

type GroupVersionKind = Pick<ResourceType, "group" | "version" | "kind">;
type Component = { compressed: Buffer; digest: string; references: string[] };

const [QUOTE, OPEN, CLOSE] = Buffer.from('"{}');
const REFERENCE = /"#\/components\/schemas\/([^"\\]+)"/g;

/**
 * The schemas of one group-version's OpenAPI document. A group of 50 large CRDs has a document of 15 MB,
 * which takes several times that once parsed. So each schema is kept compressed, and parsed when it is read.
 */
export class SchemaDocument {
  readonly #components = new Map<string, Component>();
  readonly #namesByKind = new Map<string, string>();

  constructor(bytes: Buffer) {
    for (const [name, slice] of splitSchemas(bytes)) {
      const text = slice.toString();
      this.#components.set(name, {
        // Copied, because zlib returns a view of its 16 KB output buffer.
        compressed: Buffer.from(deflateRawSync(slice, { level: 1 })),
        digest: createHash("sha256").update(slice).digest("base64"),
        references: [...new Set(Array.from(text.matchAll(REFERENCE), ([, target = ""]) => target))].map(copy),
      });
      const kinds = field(JSON.parse(text), "x-kubernetes-group-version-kind");
      for (const kind of Array.isArray(kinds) ? kinds : [])
        this.#namesByKind.set(keyOf(kind as GroupVersionKind), name);
    }
  }

  nameOf(type: GroupVersionKind): string | undefined {
    return this.#namesByKind.get(keyOf(type));
  }

  /** Changes when the named schema does, or any that it refers to. */
  digest(name: string): string {
    const hash = createHash("sha256");
    const reached = new Set([name]);
    for (const next of reached) {
      const component = this.#components.get(next);
      hash.update(component?.digest ?? "");
      for (const target of component?.references ?? []) reached.add(target);
    }
    return hash.digest("base64");
  }

  /** `components.schemas`. Each is parsed at its first use, and stays parsed only as long as the result is held. */
  schemas(): JsonObject {
    const schemas: JsonObject = {};
    for (const [name, { compressed }] of this.#components) {
      const get = (): unknown => {
        const value = parseJson(inflateRawSync(compressed).toString());
        Object.defineProperty(schemas, name, { value });
        return value;
      };
      Object.defineProperty(schemas, name, { get, enumerable: true, configurable: true });
    }
    return schemas;
  }
}

function keyOf({ group, version, kind }: GroupVersionKind): string {
  return `${group}/${version}/${kind}`;
}

/** A substring keeps the whole of its source in memory. */
function copy(text: string): string {
  return Buffer.from(text).toString();
}

/** The name and JSON text of each member of `components.schemas`, found without parsing the document. */
function* splitSchemas(bytes: Buffer): Generator<[string, Buffer]> {
  // The key of each open object. It is the last string before the brace, and the root has none.
  const keys: string[] = [];
  let depth = 0;
  let [stringStart, stringEnd, schemaStart] = [0, 0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      stringStart = at + 1;
      stringEnd = at = closingQuote(bytes, stringStart);
    } else if (byte === OPEN && ++depth <= 4) {
      keys[depth] = bytes.toString("utf8", stringStart, stringEnd);
      schemaStart = at;
    } else if (byte === CLOSE && depth-- === 4 && keys[2] === "components" && keys[3] === "schemas") {
      yield [keys[4] ?? "", bytes.subarray(schemaStart, at + 1)];
    }
  }
}
