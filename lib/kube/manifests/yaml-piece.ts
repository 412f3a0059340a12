import { type Document, isScalar, parseAllDocuments, visit } from "yaml";
import type { Json } from "../../json/json.ts";
import { messageOf } from "../errors.ts";
import { KUBECTL_YAML } from "../yaml.ts";
import { parsePrinted } from "../yaml-printed.ts";
import { TextError } from "./parsed.ts";

/** `yaml` takes over a hundred times a text's size in memory, and js-yaml about thirty. An object has 1.5 MiB at most. */
export const MAX_PIECE = 8 * 2 ** 20;

/** The documents in a part of a file, which starts at `offset`. */
export function parsePiece(text: string, offset: number): Json[] {
  if (text.length > MAX_PIECE) {
    const limit = `${MAX_PIECE / 2 ** 20} MiB`;
    throw new TextError(
      offset,
      `this YAML has over ${limit}, and is no List as kubectl prints one; use JSON`,
    );
  }
  return parsePrinted(text) ?? parseWritten(text, offset);
}

function parseWritten(text: string, offset: number): Json[] {
  return parseAllDocuments(text, KUBECTL_YAML).map((document) => {
    const [error] = document.errors;
    try {
      if (error) throw error;
      followKubectlAliases(document);
      // Far above what manifests use, and still a quick refusal of aliases nested to explode.
      return document.toJS({ maxAliasCount: 10_000 });
    } catch (cause) {
      const at = error?.pos[0] ?? document.contents?.range[0] ?? 0;
      throw new TextError(offset + at, messageOf(cause), { cause });
    }
  });
}

/** An anchor may not contain itself, and a merge key overrides the keys above it, whatever YAML says. */
function followKubectlAliases(document: Document): void {
  visit(document, {
    Alias(_key, alias, ancestors) {
      const inside = ancestors.find((node) => "anchor" in node && node.anchor === alias.source);
      if (inside && alias.resolve(document) === inside)
        throw new Error(`the anchor &${alias.source} contains itself`);
    },
    Pair(_key, { key }) {
      if (!isScalar(key) || !key.addToJSMap) return;
      const merge = key.addToJSMap;
      key.addToJSMap = (context, map, sources) => {
        const merged = {};
        merge(context, merged, sources);
        Object.defineProperties(map, Object.getOwnPropertyDescriptors(merged));
      };
    },
  });
}
