// Which revision `undo` goes back to, and what the object is then.
import { equalButForDefaults } from "../../diff/defaults.ts";
import type { Change } from "../../diff/diff.ts";
import { hashOf } from "../../diff/hash.ts";
import { viewOf, withoutMetadata } from "../../diff/view.ts";
import type { ViewRules } from "../../diff/view-rules.ts";
import { equalJson, type JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { type Path, parsePath } from "../../json/path.ts";
import { omit } from "../../json/select.ts";
import { isSpecOnly } from "../../record/compare.ts";
import type { Baseline, Revision, Snapshot } from "../../record/record.ts";
import { maskValue } from "../../secrets/mask.ts";
import type { Assessed } from "../../status/assess.ts";
import { recordOf } from "../../status/facts.ts";
import { pauseProfileOf } from "../../status/pause-note.ts";
import { switchPaths } from "../../status/profiles/pause.ts";
import { listed, revisionName } from "../../text/words.ts";
import { laterConflicts, ownedBySource } from "../appliers.ts";
import { isAutoscaled, missedSince, reversesScaling, reversesUndo, rolloutUndo } from "./caveats.ts";
import { contentOf, maskedPaths, restore } from "./restore.ts";

export type UndoPlan = {
  generation?: number;
  hash: string;
  /** The object with that revision put back. It is not masked. */
  restored: KubeObject;
  /** From the object to `restored`. Masked. */
  changes: Change[];
  /** Clauses that say why the result may not be that revision, or may not last. Going on takes `--force`. */
  obstacles: string[];
  /** Clauses that say what else it does. */
  caveats: string[];
  /** Some value could not be put back. */
  isPartial: boolean;
};

/** What a record keeps of an earlier spec. */
type Earlier = Pick<Snapshot, "generation" | "hash" | "view" | "rules" | "redacted"> & {
  evidence: Baseline["evidence"];
  /** A value that history hides may differ from the current one. These are their paths. */
  masked: string[];
  /** The paths of values that history hides, and that the object no longer has. */
  absent: string[];
  /** The API version or the rules may have been others then. */
  recast: boolean;
};

/** `item` should have its history and schema. A string says why nothing can be put back. */
export function planUndo(item: Assessed, now: number, to?: number): UndoPlan | string {
  const record = recordOf(item);
  const current = item.assessment.observed?.snapshot;
  if (item.object.metadata.deletionTimestamp) return "it is being deleted";
  if (!record || !current) {
    const why = item.missingRecord?.why ?? "it has no record";
    return [`no earlier spec is known: ${why}`, ...rolloutUndo(item.object)].join("; ");
  }
  const { applied, history = [] } = record;
  const baseline = applied && fromBaseline(applied, current);
  const earlierOf = (revision: Revision): Earlier =>
    baseline?.hash === revision.hash
      ? { ...baseline, generation: revision.generation }
      : fromHistory(revision, item, current);
  const planFor = (earlier: Earlier): UndoPlan | string | undefined => putBack(item, current, earlier);

  if (to !== undefined) {
    const revision = history.findLast(({ generation }) => generation === to);
    const earlier = baseline?.generation === to ? baseline : revision && earlierOf(revision);
    if (earlier) return planFor(earlier) ?? `it already has the spec of generation ${to}`;
    const kept = [...new Set(history.flatMap(({ generation }) => generation ?? []))].map(String);
    return `generation ${to} is not in its history, which has ${listed(kept, 30) || "no generations"}`;
  }
  if (!baseline)
    return "no spec of it is known to have been applied; give --to GENERATION for one in its history";
  const toBaseline = planFor(baseline);
  if (typeof toBaseline === "string") return toBaseline;
  if (toBaseline) {
    const paths = toBaseline.changes.map(({ path }) => path);
    const doubts = [...missedSince(item, baseline.generation, now), ...reversesUndo(item, paths)];
    return { ...toBaseline, obstacles: [...doubts, ...toBaseline.obstacles] };
  }

  // A second undo, given before the operator has caught up with the first, must not go further back.
  const { state } = item.assessment.progress;
  const unfinished = history.slice(history.findLastIndex(({ outcome }) => outcome === "succeeded") + 1);
  if (state === "Failed" || (state !== "Applied" && unfinished.some((each) => planFor(earlierOf(each))))) {
    return "as far as its record shows, it already has the last applied spec; give --to GENERATION for an earlier one";
  }
  for (const revision of history.toReversed()) {
    const plan = revision.outcome === "succeeded" && planFor(earlierOf(revision));
    if (typeof plan === "string") return plan;
    // Here a gap is common, as history also leaves out the generations that changed no tracked field.
    if (plan) return { ...plan, caveats: [...missedSince(item, plan.generation, now), ...plan.caveats] };
  }
  return "its history has no applied spec that differs from the current one";
}

/** Why a plain `undo` would not write, if it would not. `item` should have its history. */
export function whyNotUndo(item: Assessed, now: number): string | undefined {
  const plan = planUndo(item, now);
  return typeof plan === "string" ? plan : plan.obstacles[0];
}

function fromBaseline({ snapshot, evidence }: Baseline, current: Snapshot): Earlier {
  const recast = snapshot.apiVersion !== current.apiVersion && snapshot.hash !== current.hash;
  // At the same generation only the API server can have changed the content, by a default or a conversion.
  const isSame = current.generation !== undefined && snapshot.generation === current.generation;
  const { metadata } = snapshot.view;
  const view = isSame ? { ...withoutMetadata(current.view), ...(metadata && { metadata }) } : snapshot.view;
  return { ...snapshot, view, evidence, masked: [], absent: [], recast: recast && !isSame };
}

/** History is masked. The current values are filled in, and the revision's hash tells whether they are the right ones. */
function fromHistory(revision: Revision, item: Assessed, current: Snapshot): Earlier {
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

/** Undefined if that would change nothing, and a string if all that differs cannot be put back. */
function putBack(item: Assessed, current: Snapshot, earlier: Earlier): UndoPlan | string | undefined {
  const { object, tracker, mask, schema } = item;
  const listKeys = tracker?.kind.listKeys;
  // A view of format 1 ends at `spec`, so it does not show that a field beside it was absent.
  const unrecorded = isSpecOnly(earlier.view)
    ? Object.keys(withoutMetadata(current.view)).filter((key) => key !== "spec")
    : [];
  const kept = [...leftAlone(item), ...unrecorded.map((key) => [key])];
  // A field is put back only if it was tracked then, and is now. An inferred revision says nothing of metadata.
  const narrow = (view: JsonObject, rules: ViewRules): JsonObject => {
    const tracked = omit(viewOf(view, repeatable(rules)).view, kept) as JsonObject;
    return earlier.evidence === "inferred" ? withoutMetadata(tracked) : tracked;
  };
  const [seen, wanted] = [narrow(current.view, earlier.rules), narrow(earlier.view, current.rules)];
  const partialItems = current.rules.include.length + earlier.rules.include.length > 0;
  const { value, unrestored } = restore(
    { live: object as JsonObject, seen, wanted },
    { listKeys, partialItems },
  );
  const restored = value as KubeObject;

  const name = revisionName(earlier.generation, "that revision");
  const redacted = [...new Set([...current.redacted, ...earlier.redacted])];
  const stays = (paths: string[], why: string): string[] =>
    paths.length > 0 ? [`the current value of ${listed(paths, 10)} stays, as ${why}`] : [];
  const lost = [
    ...stays(earlier.masked, "history masks it"),
    ...(earlier.absent.length > 0
      ? [`${listed(earlier.absent, 10)} is left out, as history masks it and it has no current value`]
      : []),
    ...stays(unrestored, "the rules track only a part of it"),
  ];
  const [before, after] = [contentOf(object), contentOf(restored)];
  const isSame =
    equalJson(before.metadata, after.metadata) &&
    equalButForDefaults(withoutMetadata(after), withoutMetadata(before), schema);
  const isPartial = lost.length > 0;
  if (isPartial) lost.push(...rolloutUndo(object));
  if (isSame) return isPartial ? `nothing of ${name} can be put back: ${lost.join("; ")}` : undefined;

  // The diff is of views, so that it shows no redacted value.
  const changes = mask.diff(current.view, viewOf(restored, current.rules).view, { listKeys });
  const paths = changes.map(({ path }) => path);
  const obstacles = [
    ...lost,
    ...stays(unrecorded, "the record may have left it out"),
    ...stays(redacted, "it is redacted"),
    ...(earlier.recast ? [`the schema or the rules have changed since ${name}, so it may lack fields`] : []),
    ...ownedBySource(object, paths),
  ];
  const caveats = [...reversesScaling(object, paths), ...laterConflicts(object, paths)];
  return {
    generation: earlier.generation,
    hash: earlier.hash,
    restored,
    changes,
    obstacles,
    caveats,
    isPartial,
  };
}

/** A rule that hides a list position would hide another item if it were applied to a view again. */
function repeatable(rules: ViewRules): ViewRules {
  const byName = (path: string): boolean => typeof parsePath(path).at(-1) !== "number";
  return { ...rules, ignore: rules.ignore.filter(byName), redact: rules.redact.filter(byName) };
}

/** An undo neither pauses nor resumes, and does not take back an autoscaler's work. */
function leftAlone(item: Assessed): Path[] {
  return [...switchPaths(pauseProfileOf(item)), ...(isAutoscaled(item) ? [["spec", "replicas"]] : [])];
}
