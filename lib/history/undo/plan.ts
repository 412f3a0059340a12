// Which revision `undo` goes back to, and what the object is then.
import { equalButForDefaults } from "../../diff/defaults.ts";
import { hashOf } from "../../diff/hash.ts";
import { viewOf, withoutMetadata } from "../../diff/view.ts";
import type { ViewRules } from "../../diff/view-rules.ts";
import { equalJson, type JsonObject } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { formatPath, parsePath } from "../../json/path.ts";
import { omit } from "../../json/select.ts";
import { isSpecOnly } from "../../record/compare.ts";
import { lastEditIn } from "../../record/fold.ts";
import type { Baseline, Revision, Snapshot } from "../../record/record.ts";
import { maskValue } from "../../secrets/mask.ts";
import type { Assessed } from "../../status/assess.ts";
import { recordOf } from "../../status/facts.ts";
import { switchPaths } from "../../status/pause-note.ts";
import { listed, revisionName } from "../../text/words.ts";
import { missedBetween, missedSince, reversesUndo, rolloutUndo } from "./caveats.ts";
import { type Kept, scaledBy, withKept } from "./kept.ts";
import { outcomeOf, type UndoPlan } from "./outcome.ts";
import { contentOf, maskedPaths, restore } from "./restore.ts";

/** Putting a revision back would change nothing. It may differ in what an undo keeps. */
type Unchanged = { kept: Kept[] };
/** A string says why all that differs cannot be put back. */
type PutBack = UndoPlan | Unchanged | string;

/** What a record keeps of an earlier spec. */
type Earlier = Pick<Snapshot, "generation" | "hash" | "view" | "rules" | "redacted"> & {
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
  // Not the baseline's own time: work may succeed long after the next edit was made.
  const at = history.findLast(({ hash }) => hash === applied?.snapshot.hash)?.at;
  const baseline = applied && { ...fromBaseline(applied, current), at };
  const earlierOf = (revision: Revision): Earlier =>
    baseline?.hash === revision.hash
      ? { ...baseline, generation: revision.generation }
      : fromHistory(revision, item, current);
  const planFor = (revision: Revision): PutBack => putBack(item, current, earlierOf(revision));

  if (to !== undefined) {
    const revision = history.findLast(({ generation }) => generation === to);
    const earlier = baseline?.generation === to ? baseline : revision && earlierOf(revision);
    if (earlier) {
      const plan = putBack(item, current, earlier);
      return isUnchanged(plan) ? withWords(`it already has the spec of generation ${to}`, plan.kept) : plan;
    }
    const known = [...new Set(history.flatMap(({ generation }) => generation ?? []))].map(String);
    return `generation ${to} is not in its history, which has ${listed(known, 30) || "no generations"}`;
  }
  if (!baseline)
    return "no spec of it is known to have been applied; give --to GENERATION for one in its history";
  const toBaseline = putBack(item, current, baseline);
  if (typeof toBaseline === "string") return toBaseline;
  if (!isUnchanged(toBaseline)) {
    const paths = toBaseline.changes.map(({ path }) => path);
    const doubts = [...missedSince(item, baseline.generation, now), ...reversesUndo(item, paths)];
    return { ...toBaseline, risks: [...doubts, ...toBaseline.risks] };
  }

  // A second undo, given before the operator has caught up with the first, must not go further back.
  const { state } = item.assessment.progress;
  const unfinished = history.slice(history.findLastIndex(({ outcome }) => outcome === "succeeded") + 1);
  if (state === "Failed" || (state !== "Applied" && unfinished.some((each) => !isUnchanged(planFor(each))))) {
    const why = withWords(
      "as far as its record shows, it already has the last applied spec",
      toBaseline.kept,
    );
    return `${why}; give --to GENERATION for an earlier one`;
  }
  return beforeBaseline(item, planFor, toBaseline, now);
}

/**
 * Goes back edit by edit, until one has changed something that an undo can put back. Each edit names the hash of the
 * spec that it replaced, which proves that no applied spec is passed over.
 */
function beforeBaseline(
  item: Assessed,
  planFor: (revision: Revision) => PutBack,
  { kept }: Unchanged,
  now: number,
): UndoPlan | string {
  const history = recordOf(item)?.history ?? [];
  const doubts: string[] = [];
  const switches = switchPaths(item).map(formatPath);
  const isLeftAlone = ({ path }: { path: string }): boolean =>
    switches.includes(path) || scaledBy(item, path) === "autoscaled";
  let rest = history;
  for (let found = lastEditIn(rest); found; found = lastEditIn(rest)) {
    const [edit, replaced] = [found.edit, rest[found.replacedAt]];
    // Folding has dropped one side of an autoscaler's or a pause's back and forth, and nothing of it is needed.
    if (!replaced && edit.count > 1 && edit.moreChanges === 0 && edit.changes.every(isLeftAlone)) {
      rest = rest.slice(0, rest.indexOf(edit));
      continue;
    }
    rest = rest.slice(0, found.replacedAt + 1);
    if (!replaced) {
      const lost = `its history no longer has the spec that ${revisionName(edit.generation)} replaced`;
      return `${withWords(lost, kept)}; give --to GENERATION for one that it has`;
    }
    doubts.push(...missedBetween(item, replaced, edit, now));
    const plan = planFor(replaced);
    if (typeof plan === "string") return plan;
    if (!isUnchanged(plan)) {
      const passed = kept.filter(({ isByPerson }) => isByPerson);
      if (passed.length > 0) doubts.push(withWords("this takes back an earlier edit than the last", passed));
      return { ...plan, risks: [...doubts, ...plan.risks] };
    }
    kept = plan.kept;
  }
  return withWords("its history has no applied spec that differs from the current one", kept);
}

function isUnchanged(plan: PutBack): plan is Unchanged {
  return typeof plan !== "string" && "kept" in plan;
}

function withWords(clause: string, kept: Kept[]): string {
  return kept.length > 0 ? `${clause}, given that ${kept.map(({ words }) => words).join(", and ")}` : clause;
}

/** Why a plain `undo` would not write, if it would not. `item` should have its history. */
export function whyNotUndo(item: Assessed, now: number): string | undefined {
  const plan = planUndo(item, now);
  return typeof plan === "string" ? plan : plan.risks[0];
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

function putBack(item: Assessed, current: Snapshot, earlier: Earlier): PutBack {
  const { object, tracker, schema } = item;
  const listKeys = tracker?.kind.listKeys;
  // A view of format 1 ends at `spec`, so it does not show that a field beside it was absent.
  const unrecorded = isSpecOnly(earlier.view)
    ? Object.keys(withoutMetadata(current.view)).filter((key) => key !== "spec")
    : [];
  // An undo neither pauses nor resumes.
  const leftAlone = [...switchPaths(item), ...unrecorded.map((key) => [key])];
  // A field is put back only if it was tracked then, and is now. An inferred revision says nothing of metadata.
  const narrow = (view: JsonObject, rules: ViewRules): JsonObject => {
    const tracked = omit(viewOf(view, repeatable(rules)).view, leftAlone) as JsonObject;
    return earlier.evidence === "inferred" ? withoutMetadata(tracked) : tracked;
  };
  const [seen, wanted] = [narrow(current.view, earlier.rules), narrow(earlier.view, current.rules)];
  const partialItems = current.rules.include.length + earlier.rules.include.length > 0;
  const { value, unrestored } = restore(
    { live: object as JsonObject, seen, wanted },
    { listKeys, partialItems },
  );
  const { restored, kept } = withKept(item, value as KubeObject);

  const name = revisionName(earlier.generation, "its earlier content");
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
  if (isSame) return isPartial ? `nothing of ${name} can be put back: ${lost.join("; ")}` : { kept };

  const outcome = outcomeOf(item, restored, earlier.at);
  return {
    ...outcome,
    name,
    currentName: revisionName(object.metadata.generation, "content"),
    hash: earlier.hash,
    risks: [
      ...lost,
      ...stays(unrecorded, "the record may have left it out"),
      ...stays(redacted, "it is redacted"),
      ...(earlier.recast
        ? [`the schema or the rules have changed since ${name}, so it may lack fields`]
        : []),
      ...outcome.risks,
    ],
    caveats: [...kept.map(({ words }) => words), ...outcome.caveats],
    isPartial,
  };
}

/** A rule that hides a list position would hide another item if it were applied to a view again. */
function repeatable(rules: ViewRules): ViewRules {
  const byName = (path: string): boolean => typeof parsePath(path).at(-1) !== "number";
  return { ...rules, ignore: rules.ignore.filter(byName), redact: rules.redact.filter(byName) };
}
