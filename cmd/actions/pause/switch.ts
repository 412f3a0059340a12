// The one write of `pause` and of `resume`.
import { PAUSE_MANAGER } from "../../../lib/api/managers.ts";
import { ownedBySource } from "../../../lib/history/appliers.ts";
import type { JsonObject } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { formatPath } from "../../../lib/json/path.ts";
import type { KubeClient } from "../../../lib/kube/client.ts";
import { PAUSE_NOTE_ANNOTATION } from "../../../lib/status/pause-note.ts";
import type { InCluster } from "../../cluster/reader.ts";
import type { DryRun } from "../flags.ts";
import { refusal, retryOnConflict } from "../patch.ts";

/** `spec` and `annotations` are parts of a merge patch. `caveats` are clauses. */
type SwitchWrite = { spec?: JsonObject; annotations: JsonObject; caveats: string[] };
export type SwitchPlan = SwitchWrite & { paths: string[] };

export function switchPlan(
  object: KubeObject,
  write: SwitchWrite,
  { force }: { force?: boolean },
): SwitchPlan {
  const paths = [
    ...Object.keys(write.spec ?? {}).map((name) => ["spec", name]),
    ...Object.keys(write.annotations)
      .filter((key) => key !== PAUSE_NOTE_ANNOTATION)
      .map((key) => ["metadata", "annotations", key]),
  ].map(formatPath);
  const owned = ownedBySource(object, paths);
  if (owned.length > 0 && !force)
    throw refusal(object, `${owned.join("; ")}; give --force to write it anyway`);
  return { ...write, paths, caveats: [...write.caveats, ...owned] };
}

/** Plans again if the object changes meanwhile, so that it never takes over a pause that another has just made. */
export function writeSwitch(
  client: KubeClient,
  item: InCluster,
  planFor: (object: KubeObject) => SwitchPlan | undefined,
  dryRun?: DryRun,
): Promise<SwitchPlan | undefined> {
  const { type } = item;
  return retryOnConflict(client, type, item.object, async (object, ref) => {
    const { uid, resourceVersion } = object.metadata;
    if (uid !== item.object.metadata.uid) throw refusal(object, "it was replaced meanwhile; try again");
    const plan = planFor(object);
    if (!plan || dryRun === true) return plan;
    const patch = { metadata: { resourceVersion, annotations: plan.annotations }, spec: plan.spec };
    // Strict, or a field that the schema lacks would be dropped and the pause reported all the same.
    const options = { fieldManager: PAUSE_MANAGER, dryRun: dryRun === "server", strict: true };
    await client.patch(type, ref, patch, { type: "merge", ...options });
    return plan;
  });
}
