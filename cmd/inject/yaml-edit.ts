// Changes a YAML document by splicing lines. Printing its tree anew would respace and requote lines that we never touched.
import {
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  parseDocument,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { equalJson, field, isObject, type Json, type JsonObject } from "../../lib/json/json.ts";
import { KUBECTL_YAML, printYaml } from "../../lib/kube/yaml.ts";

type Splice = { from: number; to: number; text: string };

// An edit under an anchor also changes its aliases, which the next round spells out.
const ROUNDS = 4;

/** `text`, changed so that it reads as `wanted`. Where splices cannot get there, `wanted` is printed afresh. */
export function editYaml(text: string, wanted: Json): string {
  let edited = text;
  for (let round = 0; round < ROUNDS; round++) {
    const read = readYaml(edited);
    if (!read) break;
    if (equalJson(read.value, wanted)) return edited;
    // From the end, so that offsets hold. Of two splices at one place, the earlier found is the deeper one.
    const splices = (editNode(edited, read.node, read.value, wanted) ?? [])
      .reverse()
      .sort((a, b) => b.from - a.from);
    for (const { from, to, text } of splices) edited = edited.slice(0, from) + text + edited.slice(to);
  }
  return printYaml(wanted);
}

function readYaml(text: string): { node: unknown; value: Json } | undefined {
  const document = parseDocument(text, { ...KUBECTL_YAML, keepSourceTokens: true });
  try {
    return document.errors.length > 0
      ? undefined
      : { node: document.contents, value: document.toJS({ maxAliasCount: -1 }) };
  } catch {
    // An alias whose anchor a splice took away.
    return undefined;
  }
}

/** Undefined when the node has to be replaced whole. */
function editNode(text: string, node: unknown, old: Json | undefined, wanted: Json): Splice[] | undefined {
  if (equalJson(old, wanted)) return [];
  if (isMap(node) && !node.flow && isObject(old) && isObject(wanted) && Object.keys(wanted).length > 0) {
    return editMap(text, node, old, wanted);
  }
  if (isSeq(node) && !node.flow && Array.isArray(old) && Array.isArray(wanted) && wanted.length > 0) {
    return editList(text, node, old, wanted);
  }
  return undefined;
}

function editMap(text: string, map: YAMLMap, old: JsonObject, wanted: JsonObject): Splice[] | undefined {
  const column = columnOf(text, rangeOf(map.items[0]?.key)[0]);
  const splices: Splice[] = [];
  const ownKeys = new Set<string>();
  for (const pair of map.items) {
    const key = isScalar(pair.key) && typeof pair.key.value === "string" ? pair.key.value : undefined;
    // A merge key stays; what it brings in is overridden below where it differs.
    if (key === undefined || key === "<<") continue;
    ownKeys.add(key);
    const [from, to] = [rangeOf(pair.key)[0], endOfPair(text, pair)];
    const value = field(wanted, key);
    if (value === undefined) {
      // The first key of a list item shares its line with the dash.
      if (text.slice(from - column, from).trim()) return undefined;
      splices.push({ from: from - column, to, text: "" });
    } else {
      splices.push(
        ...(editNode(text, pair.value, field(old, key), value) ?? [replacePair(text, pair, key, value)]),
      );
    }
  }
  const added = Object.entries(wanted).filter(
    ([key, value]) => !ownKeys.has(key) && !equalJson(field(old, key), value),
  );
  const end = endOf(text, map);
  if (added.length > 0)
    splices.push({ from: end, to: end, text: indented(Object.fromEntries(added), column) });
  return splices;
}

/** A comment on the key's line stays there. */
function replacePair(text: string, pair: Pair, key: string, value: Json): Splice {
  const from = rangeOf(pair.key)[0];
  const comment = /\s+#.*/.exec(text.slice(from, text.indexOf("\n", from)))?.[0] ?? "";
  const printed = value === null ? `${key}:\n` : indented({ [key]: value }, columnOf(text, from)).trimStart();
  return { from, to: endOfPair(text, pair), text: printed.replace("\n", () => `${comment}\n`) };
}

function editList(text: string, list: YAMLSeq, old: Json[], wanted: Json[]): Splice[] {
  const dashes = list.srcToken?.type === "block-seq" ? list.srcToken.items : [];
  const dashAt = (index: number): number =>
    dashes[index]?.start.find(({ type }) => type === "seq-item-ind")?.offset ?? 0;
  const column = columnOf(text, dashAt(0));
  const splices: Splice[] = [];
  let next = 0;
  for (const [index, item] of list.items.entries()) {
    const whole = { from: dashAt(index) - column, to: endOf(text, item) };
    const value = wanted[next];
    const surplus = old.length - index > wanted.length - next;
    if (value === undefined || (surplus && field(old[index], "name") !== field(value, "name"))) {
      splices.push({ ...whole, text: "" });
      continue;
    }
    splices.push(
      ...(editNode(text, item, old[index], value) ?? [{ ...whole, text: indented([value], column) }]),
    );
    next++;
  }
  const end = endOf(text, list);
  if (next < wanted.length) splices.push({ from: end, to: end, text: indented(wanted.slice(next), column) });
  return splices;
}

/** Just past the last line that has content of the node. Comments below it stay where they are. */
function endOf(text: string, node: unknown): number {
  if (isMap(node) && !node.flow) return endOfPair(text, node.items.at(-1));
  if (isSeq(node) && !node.flow) return endOf(text, node.items.at(-1));
  return text.indexOf("\n", rangeOf(node)[1] - 1) + 1;
}

function endOfPair(text: string, pair?: Pair): number {
  const [start, end] = rangeOf(pair?.value);
  return endOf(text, end > start ? pair?.value : pair?.key);
}

function rangeOf(node: unknown): NonNullable<Node["range"]> {
  return (isNode(node) && node.range) || [0, 0, 0];
}

function columnOf(text: string, offset: number): number {
  return offset === 0 ? 0 : offset - text.lastIndexOf("\n", offset - 1) - 1;
}

function indented(value: Json, column: number): string {
  return printYaml(value).replace(/(?<=^|\n)(?=[^\n])/g, " ".repeat(column));
}
