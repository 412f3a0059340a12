// For people, a change of a string that holds a document is shown as the changes within that document.
import { diffArrays } from "diff";
import { parseDocument } from "yaml";
import { commonEnds } from "../../lib/diff/align.ts";
import { type Change, diff } from "../../lib/diff/diff.ts";
import { type Json, nestsDeeper } from "../../lib/json/json.ts";
import { KUBECTL_YAML } from "../../lib/kube/yaml.ts";
import { embeddedJson } from "../../lib/secrets/mask.ts";

/** Longer YAML is compared by lines, as parsing it would take more than a fifth of a second. */
const MAX_YAML_LENGTH = 64 * 1024;
const MAX_YAML_DEPTH = 50;
/** The search for the fewest changed lines is quadratic. Past this many, lines are paired by position. */
const MAX_LINE_EDITS = 1000;
/** Documents within documents, such as a ConfigMap's file in a chart's values. */
const MAX_LAYERS = 3;

/**
 * Each changed field of embedded JSON or YAML, or else each changed line, under a path such as
 * `spec.values › image.tag` or `spec.script › line 3`. Any other change stays as it is.
 */
export function changesWithin(change: Change, layer = 0): Change[] {
  const { op, old, new: value } = change;
  if (op !== "replace" || typeof old !== "string" || typeof value !== "string" || layer >= MAX_LAYERS)
    return [change];
  const found =
    changedFields(old, value, layer) ?? (`${old}${value}`.includes("\n") ? changedLines(old, value) : []);
  return found.length > 0
    ? found.map((inner) => ({ ...inner, path: `${change.path} › ${inner.path}` }))
    : [change];
}

/** Undefined unless both are documents that differ in more than their layout. */
function changedFields(old: string, value: string, layer: number): Change[] | undefined {
  const before = documentOf(old);
  const after = before && documentOf(value);
  const changes = before && after ? diff(before, after) : [];
  if (changes.length === 0 || changes[0]?.path === "") return undefined;
  const isComment = (line: Json | undefined): boolean => /^\s*#/.test(String(line));
  const comments = changedLines(old, value).filter((line) => isComment(line.old) || isComment(line.new));
  return [...changes.flatMap((change) => changesWithin(change, layer + 1)), ...comments];
}

function documentOf(text: string): Json | undefined {
  const json = embeddedJson(text);
  // A template's braces would be read as maps.
  if (json !== undefined || !text.includes("\n") || text.length > MAX_YAML_LENGTH || text.includes("{{"))
    return json;
  try {
    const document = parseDocument(text, { ...KUBECTL_YAML, uniqueKeys: true });
    if (document.errors.length + document.warnings.length > 0) return undefined;
    const value: Json = document.toJS();
    return typeof value === "object" && !nestsDeeper(value, MAX_YAML_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** A line has its new number, or its old one if it was removed. */
function changedLines(old: string, value: string): Change[] {
  const [before, after] = [old.split("\n"), value.split("\n")];
  const { head, tail } = commonEnds(before, after);
  const [gone, come] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const parts = diffArrays(gone, come, { maxEditLength: MAX_LINE_EDITS }) ?? [
    { added: false, removed: true, value: gone },
    { added: true, removed: false, value: come },
  ];
  const changes: Change[] = [];
  let [oldAt, newAt] = [head, head];
  let run = { removed: 0, added: 0 };
  const endRun = (): void => {
    for (let index = 0; index < Math.max(run.removed, run.added); index++) {
      const from = index < run.removed ? before[oldAt + index] : undefined;
      const to = index < run.added ? after[newAt + index] : undefined;
      const op = from === undefined ? "add" : to === undefined ? "remove" : "replace";
      if (from !== to)
        changes.push({
          path: `line ${(op === "remove" ? oldAt : newAt) + index + 1}`,
          op,
          old: from,
          new: to,
        });
    }
    [oldAt, newAt] = [oldAt + run.removed, newAt + run.added];
    run = { removed: 0, added: 0 };
  };
  for (const { added, removed, value: lines } of parts) {
    if (added || removed) {
      run[added ? "added" : "removed"] += lines.length;
      continue;
    }
    endRun();
    [oldAt, newAt] = [oldAt + lines.length, newAt + lines.length];
  }
  endRun();
  return changes;
}
