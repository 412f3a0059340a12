import { touchedGroups } from "../diff/groups.ts";
import { viewOf, withoutMetadata } from "../diff/view.ts";
import { parsePath } from "../json/path.ts";
import { PathSet } from "../json/path-set.ts";
import type { Masker } from "../masker/masker.ts";
import { compareSnapshots } from "../record/compare.ts";
import type { Baseline, Snapshot } from "../record/record.ts";
import { type Assessed, currentHash } from "../status/assess.ts";
import { withWriters } from "../status/edits.ts";
import { compareOptionsOf, recordOf } from "../status/facts.ts";
import { halfApplied } from "../status/progress.ts";
import { capitalised, kubectl, revisionName, sentence } from "../text/words.ts";
import { type Difference, differenceOf, type HalfApplied, type Side, sideOf } from "./difference.ts";
import { differenceFromStamp } from "./from-stamp.ts";

/** What the operator has yet to apply. */
export function waitingOf(item: Assessed): Difference {
  const { object, tracker, assessment } = item;
  const { changes, redacted, observed, progress, recordStatus, steps } = assessment;
  const baseline = recordOf(item)?.applied;
  if (!observed || !baseline) return withoutBaseline(item);

  const paths = [...changes.map(({ path }) => path), ...redacted];
  const half = halfAppliedOf(item);
  const sides = sidesOf(baseline, observed.snapshot, item.mask);
  if (paths.length > 0 || half.length > 0 || steps.some(({ changedInputs }) => changedInputs.length > 0)) {
    const groups = touchedGroups(tracker?.kind.rules.groups ?? {}, paths);
    const edits = withWriters(object, changes);
    return differenceOf("changes", { ...sides, changes: edits, redacted, halfApplied: half, groups, steps });
  }
  const { generation } = baseline.snapshot;
  const recast = recordStatus?.comparison?.rulesChanged || baseline.snapshot.apiVersion !== object.apiVersion;
  if (recast && progress.state !== "Applied" && generation !== object.metadata.generation) {
    const why = `The rules or the API version changed after ${revisionName(generation)} was applied, so later edits may not show.`;
    return differenceOf("unknown", { ...sides, notes: [why] });
  }
  const notes = [progress.state === "Applied" ? [] : stateNote(item), lastChangeNote(item)].flat();
  return differenceOf("none", { ...sides, steps, notes });
}

/** What each unfinished attempt may have made that the current spec does not ask for. Oldest first. */
export function halfAppliedOf(item: Assessed): HalfApplied[] {
  const { observed, recordStatus } = item.assessment;
  const record = recordOf(item);
  if (!record || !recordStatus || !observed) return [];
  const options = compareOptionsOf(item, item.mask);
  return halfApplied(record, recordStatus).flatMap(({ snapshot, outcome }) => {
    const unwanted = compareSnapshots({ snapshot: observed.snapshot }, snapshot, options).changes;
    const paths = new PathSet(unwanted.map(({ path }) => parsePath(path)));
    const changes = record.applied
      ? compareSnapshots(record.applied, snapshot, options).changes.filter((change) =>
          paths.overlaps(parsePath(change.path)),
        )
      : unwanted;
    return changes.length > 0 ? { generation: snapshot.generation, outcome, changes } : [];
  });
}

function withoutBaseline(item: Assessed): Difference {
  const { object, tracker, missingRecord, assessment } = item;
  const { progress, applied } = assessment;
  const { generation } = object.metadata;
  const hash = currentHash(item, assessment);
  if (progress.state === "Applied" && applied?.evidence === "reported" && applied.hash === hash) {
    return differenceOf("none", { to: sideOf("current", { generation, hash }, {}) });
  }
  const fromStamp = recordOf(item) ? undefined : differenceFromStamp(item);
  if (fromStamp) return fromStamp;
  const known = recordOf(item) !== undefined || missingRecord?.cause === "absent";
  if (!tracker || !known || progress.evidence !== "reported") {
    const why = sentence(capitalised(missingRecord?.why ?? "no revision is known to be applied"));
    return differenceOf("unknown", { notes: [why, stateNote(item)] });
  }
  const { view } = viewOf(object, tracker.kind.rules.view);
  return differenceOf("changes", {
    from: { label: "nothing applied yet", view: {} },
    to: sideOf("current", { generation, hash }, item.mask.view(view)),
    changes: withWriters(object, item.mask.diff("spec" in view ? { spec: {} } : {}, view)),
    halfApplied: halfAppliedOf(item),
    groups: Object.keys(tracker.kind.rules.groups),
    steps: assessment.steps,
  });
}

/** Each view is narrowed by the other's rules, so that a newly redacted value does not show. */
function sidesOf(
  { snapshot, evidence }: Baseline,
  current: Snapshot,
  mask: Masker,
): { from: Side; to: Side } {
  const side = (word: string, own: Snapshot, other: Snapshot): Side => {
    const narrowed = mask.view(viewOf(own.view, other.rules).view);
    return sideOf(word, own, evidence === "inferred" ? withoutMetadata(narrowed) : narrowed);
  };
  const word = evidence === "inferred" ? "applied (inferred)" : "applied";
  return { from: side(word, snapshot, current), to: side("current", current, snapshot) };
}

export function stateNote({ assessment: { state, why, evidence } }: Assessed): string {
  return sentence(`Its state is ${state}${evidence === "inferred" ? " (inferred)" : ""}${why && `: ${why}`}`);
}

function lastChangeNote(item: Assessed): string[] {
  const history = recordOf(item)?.history ?? [];
  const last = history.findLast(({ changes, outcome }) => outcome === "succeeded" && changes.length > 0);
  if (last?.generation === undefined) return [];
  return [`The last change: ${kubectl("reconcile diff", item.object, "--to", `${last.generation}`)}`];
}
