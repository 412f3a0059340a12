import { getOrCreate } from "./get-or-create.ts";
import { overlaps, type Path, type Segment } from "./path.ts";

/** The paths of one diff, as a tree, so that testing each path of another against them is not quadratic. */
export class PathSet {
  #ends = false;
  /** By the kind of segment (a field, a position, or a list's key names), and then by its value. */
  readonly #branches = new Map<string, Map<string, { segment: Segment; rest: PathSet }>>();

  constructor(paths: Path[] = []) {
    for (const path of paths) path.reduce((set: PathSet, segment) => set.#grow(segment), this).#ends = true;
  }

  /** As `overlaps` with any of the paths. */
  overlaps(path: Path, depth = 0): boolean {
    const segment = path[depth];
    if (this.#ends || segment === undefined) return this.#ends || this.#branches.size > 0;
    const [kind, value] = classify(segment);
    for (const [otherKind, branches] of this.#branches) {
      const candidates = otherKind === kind ? [branches.get(value)] : branches.values();
      for (const branch of candidates) {
        if (branch && overlaps([branch.segment], [segment]) && branch.rest.overlaps(path, depth + 1))
          return true;
      }
    }
    return false;
  }

  #grow(segment: Segment): PathSet {
    const [kind, value] = classify(segment);
    const branches = getOrCreate(this.#branches, kind, () => new Map());
    return getOrCreate(branches, value, () => ({ segment, rest: new PathSet() })).rest;
  }
}

/** Two segments of one kind overlap exactly when their values are equal. Any position may be any item. */
function classify(segment: Segment): [kind: string, value: string] {
  if (typeof segment === "string") return ["field", segment];
  if (typeof segment === "number" || "any" in segment) return ["position", ""];
  return [JSON.stringify(segment.match.map(([key]) => key)), JSON.stringify(segment.match)];
}
