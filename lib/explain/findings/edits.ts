// Edits that did not do what their author expected, and writes that never stop.

import { PAUSE_MANAGER, UNDO_MANAGER } from "../../api/managers.ts";
import { writerOf } from "../../diff/writers.ts";
import { type Json, stringifyJson } from "../../json/json.ts";
import { type Busy, looksLike } from "../../loops/activity.ts";
import { GAP_MS } from "../../loops/recent-writes.ts";
import type { Revision } from "../../record/record.ts";
import { lastEdit } from "../../status/edits.ts";
import { idOf, keyOf } from "../../status/related.ts";
import { timeOf } from "../../status/signals.ts";
import { age, ago, kubectl, listed, quoted } from "../../text/words.ts";
import type { Finding, FindingInput } from "./finding.ts";

// A GitOps tool corrects drift within its sync interval. A later return to the old value is more likely a new edit.
const UNDO_WITHIN_MS = 30 * 60_000;
// An older edit is still listed, but is left out of the verdict.
const NEWS_FOR_MS = 24 * 3_600_000;

/** The generation has risen since the last work, and the view has not changed. */
export function ignoredEdit({ object, tracker, record, assessment, now }: FindingInput): Finding | undefined {
  const last = record?.history?.at(-1);
  const { generation, managedFields, deletionTimestamp } = object.metadata;
  if (!tracker || last?.outcome !== "succeeded" || deletionTimestamp) return undefined;
  if (generation === undefined || last.generation === undefined || generation <= last.generation)
    return undefined;
  if (assessment.observed?.snapshot.hash !== last.hash || assessment.redacted.length > 0) return undefined;

  const edit = lastEdit(object);
  const paths = tracker.kind.rules.view.ignore.filter((path) => {
    const writer = writerOf(managedFields, path);
    return writer && writer.manager === edit.manager && (timeOf(writer.time) ?? 0) + 1000 > last.at;
  });
  if (paths.length === 0) {
    const line = `nothing that the rules track differs between generations ${last.generation} and ${generation}`;
    return { label: "Ignored", evidence: "observed", lines: [line] };
  }
  const recent = edit.at === undefined || now - edit.at < NEWS_FOR_MS;
  return {
    label: "Ignored",
    evidence: "inferred",
    lines: [`${paths.join(" or ")}, written by ${edit.manager}${edit.at ? ` ${ago(edit.at, now)}` : ""}`],
    also: recent ? `Your edit to ${paths.join(" or ")} is ignored by this operator's rules.` : undefined,
  };
}

export function undoneEdit({ record, assessment, now }: FindingInput): Finding | undefined {
  const edits = record?.history?.filter(({ changes }) => changes.length > 0) ?? [];
  const [edit, undo] = [edits.at(-2), edits.at(-1)];
  if (!edit || !undo || edit.flapping || undo.flapping || assessment.observed?.snapshot.hash !== undo.hash)
    return undefined;
  if (undo.hash !== edit.previousHash || undo.previousHash !== edit.hash) return undefined;
  const others = undo.managers.filter(
    (manager) => ![...edit.managers, UNDO_MANAGER, PAUSE_MANAGER].includes(manager),
  );
  if (others.length === 0 || undo.at - edit.at > UNDO_WITHIN_MS) return undefined;
  const paths = listed(undo.changes.map(({ path }) => path));
  const what = `${listed(others)} set ${paths} back after ${age(undo.at - edit.at)}`;
  const author = edit.managers.length > 0 ? ` by ${listed(edit.managers)}` : "";
  const recent = now - undo.at < NEWS_FOR_MS;
  return {
    label: "Undone",
    evidence: "observed",
    lines: [`the edit${author} ${ago(edit.at, now)}: ${what}`],
    but: recent ? `your edit was undone: ${what}` : undefined,
    next: recent ? `change it in the source that ${names(others)} applies` : undefined,
  };
}

export function schemaDefault({ assessment, record, object }: FindingInput): Finding | undefined {
  if (!assessment.recordStatus?.comparison?.schemaChanged) return undefined;
  const old = record?.applied?.snapshot.apiVersion;
  const cause =
    old === object.apiVersion
      ? "a default in the CRD has changed the spec as it is read"
      : `it was applied as ${old}, and is now tracked as ${object.apiVersion}`;
  return { label: "Schema", evidence: "observed", lines: [`${cause}; that is a resync, not an edit`] };
}

export function changedRules({ assessment: { recordStatus } }: FindingInput): Finding | undefined {
  if (!recordStatus?.comparison?.rulesChanged) return undefined;
  const line = "the sidecar's rules have changed since it was applied; that is a resync, not an edit";
  return { label: "Rules", evidence: "observed", lines: [line] };
}

export function fight(found: FindingInput): Finding | undefined {
  const busy = busyOf(found);
  const { pattern, path } = busy ? looksLike(busy) : {};
  if (!busy || !path || pattern !== "a fight") return undefined;
  const values = path.values ?? valuesInHistory(found.record?.history ?? [], path.path);
  const between = values.length > 0 ? ` between ${values.toSorted().join(" and ")}` : "";
  const writers = listed(path.writers);
  return {
    label: "Fight",
    evidence: "observed",
    lines: [`${path.path} flips${between}, written by ${writers}, ${pace(busy, found.now)}`],
    ...(isGoing(busy, found.now) && {
      also: `${writers} are fighting over ${path.path}.`,
      next: between
        ? `give ${quoted(path.path)} one owner, or have ${names(path.writers)} agree on its value`
        : kubectl("reconcile explain", found.object, "--sample", "10s"),
    }),
  };
}

export function loop(found: FindingInput): Finding | undefined {
  const busy = busyOf(found);
  const { pattern, path } = busy ? looksLike(busy) : {};
  if (!busy || !path || pattern === "a fight") return undefined;
  const writers = listed(path.writers) || "something";
  const line = `${writers} rewrites ${path.path}, ${pace(busy, found.now)}`;
  if (pattern === "merely busy") {
    return isGoing(busy, found.now) ? { label: "Busy", evidence: "observed", lines: [line] } : undefined;
  }
  return {
    label: "Loop",
    evidence: "inferred",
    lines: [line],
    ...(isGoing(busy, found.now) && {
      also: `It is in a loop: ${writers} wakes itself by writing ${path.path}.`,
      next: `have ${names(path.writers) || "its writer"} write ${quoted(path.path)} only when something changed, or ignore its own writes`,
    }),
  };
}

export function quietSample({ sample }: FindingInput): Finding | undefined {
  if (!sample || sample.busy) return undefined;
  return { label: "Sample", evidence: "observed", lines: [`no loop or fight in ${age(sample.durationMs)}`] };
}

function names(managers: string[]): string {
  return listed(managers.map(quoted));
}

/** A sample is preferred: it is newer than the Lease's report, and has the values that were written. */
function busyOf({ object, tracker, sample }: FindingInput): Busy | undefined {
  const key = keyOf(idOf(object));
  return sample?.busy ?? tracker?.operator.busy.find((busy) => keyOf(busy) === key);
}

/** The 30 s allow for the Lease's report, which is written only every few seconds. */
function isGoing({ lastWriteAt }: Busy, now: number): boolean {
  return now - lastWriteAt <= GAP_MS + 30_000;
}

function pace(busy: Busy, now: number): string {
  const rate = `${busy.writesPerSecond.toFixed(1)} writes/s`;
  return isGoing(busy, now) ? rate : `${rate} until ${ago(busy.lastWriteAt, now)}`;
}

function valuesInHistory(history: Revision[], path: string): string[] {
  const change = history.flatMap(({ changes }) => changes).findLast((candidate) => candidate.path === path);
  const shown = (value: Json | undefined): string =>
    value === undefined ? "(absent)" : stringifyJson(value);
  return change ? [shown(change.old), shown(change.new)] : [];
}
