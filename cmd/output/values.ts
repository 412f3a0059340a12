import type { Change } from "../../lib/diff/diff.ts";
import { equalJson, isObject, type Json } from "../../lib/json/json.ts";
import { HIDDEN, HIDDEN_NEW, marksNew } from "../../lib/secrets/shapes.ts";
import type { Edit } from "../../lib/status/edits.ts";
import { ago } from "../../lib/text/words.ts";
import { cut } from "./table.ts";

// Characters of a long value that are kept before its first difference.
const CONTEXT = 12;

/** On one line. Strings are always quoted, so that `"1"` and `1` differ. */
function valueText(value: Json): string {
  if (value === HIDDEN || value === HIDDEN_NEW) return value;
  if (Array.isArray(value)) return `[${value.map(valueText).join(", ")}]`;
  if (!isObject(value)) return typeof value === "string" ? JSON.stringify(value) : String(value);
  const key = (name: string): string => (/^[\w./-]+$/.test(name) ? name : JSON.stringify(name));
  return `{${Object.entries(value)
    .map(([name, child]) => `${key(name)}: ${valueText(child)}`)
    .join(", ")}}`;
}

/** `"a" → "b"`. A value past `limit` is cut, around where the two begin to differ. */
export function changeText(change: Change, limit: number, arrow = "→"): string {
  const { op, old = null, new: value = null } = change;
  // A stamp says that a field changed, and not what it held.
  if (change.old === undefined && op !== "add")
    return op === "remove" ? "(removed)" : `(unknown) ${arrow} ${cut(valueText(value), limit)}`;
  if (op === "move") return `moved from position ${old} to ${value}`;
  if (op !== "replace") return cut(valueText(op === "add" ? value : old), 2 * limit);
  // Both sides were masked, or else history cut both before they differ.
  if (old === HIDDEN && value === HIDDEN_NEW) return "(hidden, changed)";
  if (equalJson(old, value)) return valueText(old).includes(HIDDEN) ? "(hidden, changed)" : "(long, changed)";
  const texts = [valueText(old), valueText(value)];
  const [before = "", after = ""] = texts;
  let same = 0;
  while (same < before.length && before[same] === after[same]) same++;
  const start = texts.some(({ length }) => length > limit) && same > limit / 2 ? same - CONTEXT : 0;
  const from = (text: string): string =>
    start > 0 ? `…${text.slice(start).replace(/^[\udc00-\udfff]/, "")}` : text;
  const shown = texts.map((text) => cut(from(text), limit)).join(` ${arrow} `);
  return marksNew(value) && !marksNew(shown) ? `${shown} (hidden, changed)` : shown;
}

/** Where no sign says that a field was added or removed. */
export function signedText(change: Change, limit: number, arrow = "→"): string {
  const text = changeText(change, limit, arrow);
  if (change.op === "add") return `(absent) ${arrow} ${text}`;
  return change.op === "remove" ? `${text} ${arrow} (absent)` : text;
}

export function writerCells({ manager = "", at }: Edit, now: number): string[] {
  return [manager, at === undefined ? "" : ago(at, now)];
}
