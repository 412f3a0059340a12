import { hashOf } from "../../diff/hash.ts";
import { withoutMetadata } from "../../diff/view.ts";
import type { JsonObject } from "../../json/json.ts";
import type { Baseline, Revision, Snapshot } from "../../record/record.ts";
import { maskValue } from "../../secrets/mask.ts";
import type { Assessed } from "../../status/assess.ts";
import { recordOf } from "../../status/facts.ts";
import { maskedPaths, restore } from "./restore.ts";

/** What a record keeps of an earlier spec. */
export type Earlier = Pick<Snapshot, "generation" | "hash" | "view" | "rules" | "redacted"> & {
  evidence: Baseline["evidence"];
  /** A time at which the object had this spec. */
  at?: number;
  /** A value that history hides may differ from the current one. These are their paths. */
  masked: string[];
  /** The paths of values that history hides, and that the object no longer has. */
  absent: string[];
  /** The API version or the rules may have been others then. */
  recast: boolean;
};

export function fromBaseline({ snapshot, evidence }: Baseline, current: Snapshot): Earlier {
  const recast = snapshot.apiVersion !== current.apiVersion && snapshot.hash !== current.hash;
  // At the same generation only the API server can have changed the content, by a default or a conversion.
  const isSame = current.generation !== undefined && snapshot.generation === current.generation;
  const { metadata } = snapshot.view;
  const view = isSame ? { ...withoutMetadata(current.view), ...(metadata && { metadata }) } : snapshot.view;
  return { ...snapshot, view, evidence, masked: [], absent: [], recast: recast && !isSame };
}

/** History is masked. The current values are filled in, and the revision's hash tells whether they are the right ones. */
export function fromHistory(revision: Revision, item: Assessed, current: Snapshot): Earlier {
  const { applied, history = [] } = recordOf(item) ?? {};
  const seen = maskValue(current.view, { secretPaths: item.mask.secretPaths }) as JsonObject;
  const sides = { live: current.view, seen, wanted: revision.view };
  const options = { listKeys: item.tracker?.kind.listKeys, masked: true };
  const plain = restore(sides, options);
  const ifExact = (result: typeof plain): typeof plain | undefined =>
    hashOf(result.value) === revision.hash ? result : undefined;
  const exact = ifExact(plain) ?? ifExact(restore(sides, { ...options, fillIn: true }));
  const { value: view, unrestored, absent } = exact ?? plain;
  const masked = exact
    ? []
    : [...maskedPaths(revision.view), ...unrestored].filter((path) => !absent.includes(path));
  const recast = history
    .slice(history.indexOf(revision) + 1)
    .some(({ reasons }) => reasons.includes("rules-changed") || reasons.includes("schema-changed"));
  const { rules, redacted, apiVersion } = applied?.snapshot ?? current;
  return {
    ...revision,
    view,
    rules,
    redacted,
    masked,
    absent,
    recast: recast || apiVersion !== current.apiVersion,
  };
}
