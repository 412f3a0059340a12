// The rules that hold for every undo, wherever its earlier spec comes from.

import { contentOf } from "../../diff/content.ts";
import type { Change } from "../../diff/diff.ts";
import { viewOf } from "../../diff/view.ts";
import type { JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import type { Assessed } from "../../status/assess.ts";
import { controlledByOwner, laterConflicts, ownedBySource } from "../appliers.ts";
import { withLastApplied } from "./last-applied.ts";

export type UndoPlan = {
  /** Such as `generation 3`. */
  name: string;
  /** Of the spec that it replaces, such as `generation 4`. */
  currentName: string;
  hash?: string;
  /** The object with that revision put back. It is not masked. */
  restored: KubeObject;
  /** From the object to `restored`. Masked. */
  changes: Change[];
  /** Clauses that say why the result may not be that revision, or may not last. Going on takes `--force`. */
  risks: string[];
  /** Clauses that say what else it does, and what it leaves. */
  caveats: string[];
  /** Some value could not be put back. */
  isPartial: boolean;
};

type Outcome = Pick<UndoPlan, "restored" | "changes" | "risks" | "caveats">;

/** What comes of writing `wanted`. `since` is when the earlier spec was known to be in place. */
export function outcomeOf(item: Assessed, wanted: KubeObject, since?: number): Outcome {
  const { object, tracker, mask } = item;
  const listKeys = tracker?.kind.listKeys;
  const rules = item.assessment.observed?.snapshot.rules;
  // The diff is of views, so that it shows no redacted value.
  const shown = (side: KubeObject): JsonObject => (rules ? viewOf(side, rules).view : contentOf(side));
  const changes = mask.diff(shown(object), shown(wanted), { listKeys });
  const paths = changes.map(({ path }) => path);
  return {
    restored: withLastApplied(object, wanted, { listKeys, since }),
    changes,
    risks: [...controlledByOwner(object), ...ownedBySource(object, paths)],
    caveats: laterConflicts(object, paths),
  };
}
