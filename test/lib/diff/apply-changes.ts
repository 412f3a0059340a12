import { field } from "../../../lib/json/json.ts";
import { parsePath, selects } from "../../../lib/json/path.ts";

/** Applies changes as docs/reference/protocol.md describes them, sharing no code with the diff. */
export function applyChanges(before, changes) {
  return apply(
    before,
    changes.map((change) => ({ ...change, path: parsePath(change.path) })),
  );
}

function apply(value, changes) {
  if (changes.length === 0) return value;
  const whole = changes.find(({ path }) => path.length === 0);
  if (whole) return whole.new;
  const below = (wanted) => wanted.map((change) => ({ ...change, path: change.path.slice(1) }));
  if (!Array.isArray(value)) {
    const keys = new Set([...Object.keys(value), ...changes.map(({ path }) => path[0])]);
    const entries = [...keys].map((key) => [
      key,
      apply(field(value, key), below(changes.filter(({ path }) => path[0] === key))),
    ]);
    return Object.fromEntries(entries.filter(([, child]) => child !== undefined));
  }

  const own = (op) => changes.filter((change) => change.path.length === 1 && change.op === op);
  const gone = (item, index) =>
    own("remove").some(({ path }) => selects(path[0], index, item)) ||
    own("move").some(({ old }) => old === index);
  const list = value.filter((item, index) => !gone(item, index));
  const inserts = [
    ...own("add").map((add) => [add.index, add.new]),
    ...own("move").map((move) => [move.new, value[move.old]]),
  ];
  for (const [index, item] of inserts.sort((a, b) => a[0] - b[0])) list.splice(index, 0, item);
  const edits = changes.filter(({ path, op }) => path.length > 1 || op === "replace");
  return list.map((item, index) =>
    apply(item, below(edits.filter(({ path }) => selects(path[0], index, item)))),
  );
}
