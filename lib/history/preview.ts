import { touchedGroups } from "../diff/groups.ts";
import { hashOf } from "../diff/hash.ts";
import { viewOf } from "../diff/view.ts";
import { DEFAULT_VIEW_RULES } from "../diff/view-rules.ts";
import { equalJson, type Json } from "../json/json.ts";
import type { KubeObject } from "../json/object.ts";
import { parsePath } from "../json/path.ts";
import { pick } from "../json/select.ts";
import type { Masker } from "../masker/masker.ts";
import { isIgnored } from "../plan/step-changes.ts";
import { stepsToRun } from "../plan/step-status.ts";
import { observe } from "../record/observe.ts";
import type { RecordState } from "../record/record.ts";
import { rulesFor } from "../record/step-metadata.ts";
import type { Facts, Tracker } from "../status/facts.ts";
import type { OpenStep } from "../status/steps.ts";
import { listed } from "../text/words.ts";
import { type Difference, differenceOf, sideOf } from "./difference.ts";

/** What the operator would see change if `live` (absent for a new object) became `result`. */
export function previewOf(
  live: KubeObject | undefined,
  result: KubeObject,
  { tracker, record }: Pick<Facts, "tracker" | "record">,
  mask: Masker,
): Difference {
  const rules = rulesFor(record?.declared, tracker?.kind.rules.view ?? DEFAULT_VIEW_RULES);
  const groups = tracker?.kind.rules.groups ?? {};
  const options = { listKeys: tracker?.kind.listKeys };
  const { view } = viewOf(result, rules);
  const to = { label: "the manifest", hash: hashOf(view), view: mask.view(view) };
  if (!live) {
    const changes = mask.diff("spec" in view ? { spec: {} } : {}, view, options);
    const from = { label: "no such object", view: {} };
    return differenceOf("changes", { from, to, changes, groups: Object.keys(groups) });
  }

  const old = viewOf(live, rules).view;
  const { generation } = live.metadata;
  const from = sideOf("current", { generation, hash: hashOf(old) }, mask.view(old));
  const changes = mask.diff(old, view, options);
  const redacted = rules.redact.filter((path) => {
    const at = (object: KubeObject): Json | undefined => pick(object as Json, [parsePath(path)]);
    return !equalJson(at(live), at(result));
  });
  const paths = [...changes.map(({ path }) => path), ...redacted];

  const tracked = new Set(paths);
  const everything = { ...DEFAULT_VIEW_RULES, redact: rules.redact };
  const ignored = mask
    .diff(viewOf(live, everything).view, viewOf(result, everything).view, options)
    .map(({ path }) => path)
    .filter((path) => !tracked.has(path));
  const changesToo = `It ${paths.length > 0 ? "also changes" : "changes only"} ${listed(ignored)}`;
  const notes = ignored.length > 0 ? [`${changesToo}, which this operator's rules ignore.`] : [];
  const stepless = paths.filter((path) => record?.declared && isIgnored(record.declared, path));
  if (stepless.length > 0) notes.push(`This operator's steps ignore ${listed(stepless)}.`);
  const steps = record && tracker ? stepsFor(record, live, result, tracker) : [];
  const parts = { from, to, changes, redacted, groups: touchedGroups(groups, paths), steps, notes };
  return differenceOf(paths.length > 0 ? "changes" : "none", parts);
}

function stepsFor(record: RecordState, live: KubeObject, result: KubeObject, { kind }: Tracker): OpenStep[] {
  const [before, after] = [observe(live, kind.rules.view), observe(result, kind.rules.view)];
  const names = stepsToRun(record, before, after, { listKeys: kind.listKeys });
  return names.map((name) => ({ name, state: "owed", reasons: ["edited"], changedInputs: [] }));
}
