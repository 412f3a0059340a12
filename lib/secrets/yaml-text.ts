// Credentials in YAML that is embedded in a string, judged by the same rules as the fields of a spec.
import type { Json } from "../json/json.ts";
import { kindOfName } from "./names.ts";
import type { Span } from "./patterns.ts";
import { enter, hides, PLAIN, type Scope } from "./scope.ts";
import { type Entry, outlineOf, unquoted } from "./yaml-outline.ts";

const BLOCK_HEADER = /^(?:[&!]\S{1,64} )?[|>][-+\d]{0,2}(?: +#.*)?$/;
/** An anchor, a tag or a comment, with the value on the lines below. */
const NO_VALUE = /^(?:[&!]\S{1,64}|#.*|)$/;

/** `judged` has the offsets at which the keys end whose values need no other look at their names. Undefined if it is too large. */
export function yamlSpans(text: string): { spans: Span[]; judged: Set<number> } | undefined {
  const found = { spans: [] as Span[], judged: new Set<number>() };
  const restOf = ({ start, lineEnd }: Entry): string => text.slice(start, lineEnd);

  const visitChildren = ({ children = [] }: Entry, scope: Scope): void => {
    const values = children.map((child) => unquoted(restOf(child)));
    const fields: Json = Object.fromEntries(
      children.map(({ key = "" }, index) => [key, values[index] ?? ""]),
    );
    for (const [index, child] of children.entries()) {
      visit(child, child.key === undefined ? enter(scope, values, index) : enter(scope, fields, child.key));
    }
  };

  const visit = (entry: Entry, scope: Scope): void => {
    const rest = restOf(entry);
    const isBlock = BLOCK_HEADER.test(rest);
    const startsBelow = isBlock || NO_VALUE.test(rest);
    const holdsEntries = entry.children && !isBlock && (startsBelow || entry.key === undefined);
    if (holdsEntries) {
      found.judged.add(entry.keyEnd);
      visitChildren(entry, scope);
      return;
    }
    // The names within an object on one line are judged as any text's are.
    const [, firstKey] = /^\[? ?\{ ?["']?([\w.-]{1,64})/.exec(rest) ?? [];
    if (firstKey !== undefined && scope.kind !== "always" && kindOfName(firstKey) !== "other") return;
    found.judged.add(entry.keyEnd);
    const below = text.slice(entry.lineEnd, entry.end);
    const start = startsBelow ? entry.end - below.trimStart().length : entry.start;
    const value = text.slice(start, entry.end);
    // A comment may be part of a password that its author failed to quote, so it is hidden with it.
    const bare = unquoted(value.split(" #", 1)[0]?.trimEnd() ?? "");
    const isEmpty = /^(?:\{\}|\[\])$/.test(bare);
    const isSettings = firstKey !== undefined && !hides(enter(scope, {}, firstKey), bare);
    const judged = scope.kind === "ambiguous" ? bare.replace(/^\[|\]$/g, "") : bare;
    if (!isEmpty && !isSettings && hides(scope, judged)) found.spans.push([start, entry.end]);
    else if (entry.children) visitChildren(entry, PLAIN);
  };

  const documents = outlineOf(text);
  if (!documents) return undefined;
  for (const document of documents) visitChildren(document, PLAIN);
  return found;
}
