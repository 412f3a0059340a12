import { diagnose } from "../../../../lib/explain/causes/diagnose.ts";
import { SavedObjects } from "../../../../lib/explain/causes/saved.ts";
import { explain } from "../../../../lib/explain/findings/explain.ts";
import { unfolded } from "../../../../lib/explain/incidents/row.ts";
import { triage } from "../../../../lib/explain/incidents/triage.ts";
import { assess } from "../../../../lib/status/assess.ts";
import { maskerFor } from "../../../../lib/status/facts.ts";
import { OwnerTree } from "../../../../lib/status/owner-tree.ts";
import { objectName } from "../../../../lib/text/words.ts";
import { RECORDED_AT } from "./recorded.ts";

/** What `explain` with no object finds among the objects, worst first. */
export async function incidentsAmong(objects, { now = RECORDED_AT, logs = undefined } = {}) {
  const saved = new SavedObjects(objects, logs);
  const items = objects.filter(({ kind }) => kind !== "Event").map((object) => assess({ object }, now));
  const tree = new OwnerTree();
  for (const item of items) tree.add(item);
  const rows = items.filter((item) => tree.rootOf(item) === item).map((item) => tree.folded(item, now));
  const known = (object) => items.find((item) => item.object === object);
  const options = { now, known, maskerFor: (object) => maskerFor({ object }) };
  const { incidents } = await triage({ rows, items }, saved, options);
  return Promise.all(
    incidents.map(async (incident) => {
      const item = unfolded(incident[0], options);
      const diagnosis = await diagnose(item, saved, {
        ...options,
        details: true,
        branch: incident[0].branch,
      });
      const { next, findings, verdict } = explain(item, { now, diagnosis, saved: true });
      const { id, problem } = diagnosis.root.cause;
      return {
        cause: `${id.kind.toLowerCase()}/${id.name}: ${problem?.likely ? "likely: " : ""}${problem?.message}`,
        rows: incident.map(({ object }) => objectName(object)),
        health: incident[0].assessment.health.health,
        why: incident[0].cause,
        healths: incident.map(({ assessment }) => assessment.health.health),
        log: diagnosis.root.log?.line,
        changed: findings.find(({ name }) => name === "precedingChanges"),
        undo: findings.find(({ name }) => name === "undoAdvice")?.lines[0],
        next,
        verdict,
      };
    }),
  );
}
