// An undo without a sidecar, from the pod templates that Kubernetes keeps for a workload.
import { equalJson, field } from "../../json/json.ts";
import { edited } from "../../json/with-value.ts";
import type { Assessed } from "../../status/assess.ts";
import { text } from "../../status/signals.ts";
import {
  numbered,
  type TemplateRevision,
  type WorkloadRevisions,
  wasRolledBack,
} from "../workloads/revisions.ts";
import { baselineOf } from "../workloads/template-edit.ts";
import { reversesUndo } from "./caveats.ts";
import { withoutDefaults } from "./defaults.ts";
import { withKept } from "./kept.ts";
import { outcomeOf, type UndoPlan } from "./outcome.ts";

const NO_TIME = ["spec", "template", "metadata", "creationTimestamp"];

/** `to` is a revision, as `kubectl rollout history` numbers them. A string says why nothing can be put back. */
export function planTemplateUndo(
  item: Assessed,
  revisions: WorkloadRevisions,
  to?: number,
): UndoPlan | string {
  const { object } = item;
  if (object.metadata.deletionTimestamp) return "it is being deleted";
  const [kind, referent] = ["kind", "name"].map((key) => text(object.spec, "workloadRef", key));
  if (referent) return `its pod template is that of the ${kind ?? "workload"} ${referent}; undo that instead`;
  const target = to === undefined ? defaultTarget(revisions) : numbered(revisions, to);
  if (typeof target === "string") return target;

  const name = `revision ${target.revision}`;
  const stored = object.kind === "Rollout" ? revisions.current?.template : undefined;
  const { restored, kept } = withKept(
    item,
    edited(object, [
      [["spec", "template"], withoutDefaults(target.template, field(object.spec, "template"), stored)],
      // Older API servers write this `null` into every template.
      [NO_TIME, field(object, ...NO_TIME)],
    ]),
  );
  const stays = kept.map(({ words }) => words);
  if (equalJson(restored.spec, object.spec))
    return [`it already has the pod template of ${name}`, ...stays].join("; ");
  const outcome = outcomeOf(item, restored, target.at);
  const hasWorked = target.keptIn === revisions.applied?.keptIn;
  const doubts =
    !hasWorked && wasRolledBack(revisions, target)
      ? [`${name} was rolled back, so it may have failed; --to names the revision that is meant`]
      : reversesUndo(
          item,
          outcome.changes.map(({ path }) => path),
        );
  return {
    ...outcome,
    name,
    currentName: revisions.current ? `revision ${revisions.current.revision}` : "pod template",
    risks: [...(to === undefined ? doubts : []), ...outcome.risks],
    caveats: [
      `only the pod template is put back, as Kubernetes keeps no more of ${name}${hasWorked ? "" : ", nor whether it worked"}`,
      ...stays,
      ...outcome.caveats,
    ],
    isPartial: false,
  };
}

function defaultTarget(revisions: WorkloadRevisions): TemplateRevision | string {
  const { current, applied } = revisions;
  const advice = "give --to REVISION for one in its history";
  if (!current) return applied ?? `no pod template of it is known to have worked; ${advice}`;
  // A second undo, given while the first rolls out, must not put the bad template back.
  if (applied && applied !== current && applied.keptIn === current.keptIn) {
    return `it is already going back to the pod template that worked last; ${advice}`;
  }
  return baselineOf(revisions, current) ?? "Kubernetes keeps no earlier pod template of it";
}
