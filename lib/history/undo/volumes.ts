// No schema marks a field as the size of a volume, so it is told by its name and its value.
import type { Change } from "../../diff/diff.ts";
import type { Json } from "../../json/json.ts";
import type { Path } from "../../json/path.ts";

const SIZE = /(storage|size|capacity|disk|volume|space)(_?in)?_?([kmgt]i?b?|bytes)?$/i;
const VOLUME = /storage|disk|volume|pvc|persist|claim/i;
/** These may shrink freely, and are given in bytes too. */
const NO_VOLUME = /memory|heap|cache|buffer|batch|block|chunk|segment|body|message|pool|shm|^max/i;
const SCRATCH = /ephemeral|emptyDir/i;
const QUANTITY = /^(\d+(?:\.\d+)?) ?(?:([kmgtpe])(i?)b?)?$/i;

/** Whether the change lowers a volume's size, or removes it and so leaves it to a default. */
export function shrinksVolume(path: Path, { old, new: value }: Pick<Change, "old" | "new">): boolean {
  const last = path.at(-1);
  // All of a block such as `storage` goes. An item that goes from a list, such as a set of nodes, is meant to.
  const isBlock = typeof old === "object" && typeof last === "string" && VOLUME.test(last);
  if (isBlock && value === undefined) return hasSize(path, old);
  return shrinks(path, old, value);
}

function hasSize(path: Path, value: Json): boolean {
  if (typeof value !== "object") return shrinks(path, value, undefined);
  return Object.entries(value ?? {}).some(([key, child]) => hasSize([...path, key], child));
}

function shrinks(path: Path, old: Json | undefined, value: Json | undefined): boolean {
  const names = path.filter((segment) => typeof segment === "string");
  if (names.some((name) => SCRATCH.test(name))) return false;
  const size = bytesOf(old);
  if (size === undefined || !SIZE.test(names.at(-1) ?? "")) return false;
  // `spec.memoryStore.storage` is a volume, and `spec.storage.cacheSize` is not.
  const nearest = names.findLast((name) => VOLUME.test(name) || NO_VOLUME.test(name));
  const isVolume = nearest
    ? !NO_VOLUME.test(nearest)
    : /[gt]i?b?$/i.test(`${old}`) || /[gt]i?b$/i.test(names.at(-1) ?? "");
  return isVolume && (value === undefined || (bytesOf(value) ?? size) < size);
}

/** A Kubernetes quantity, a size such as `10GB`, or a plain number in the field's own unit. */
function bytesOf(value: Json | undefined): number | undefined {
  if (typeof value === "object") return undefined;
  const [, digits, prefix, binary] = QUANTITY.exec(String(value)) ?? [];
  if (digits === undefined) return undefined;
  return Number(digits) * (binary ? 1024 : 1000) ** (prefix ? "kmgtpe".indexOf(prefix.toLowerCase()) + 1 : 0);
}
