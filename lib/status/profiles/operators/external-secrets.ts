import type { KubeObject } from "../../../json/object.ts";
import { condition, integer, text } from "../../signals.ts";
import { neverRefreshes } from "../../switches/external-secrets.ts";
import { applied, type Inference, needsAction, notCurrent, unknown, workingOn } from "../../verdict.ts";
import { negative } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const EXTERNAL_SECRETS: Profile = {
  name: "external-secrets",
  owns: ["external-secrets.io/ExternalSecret", "external-secrets.io/PushSecret"],
  judge,
};

function judge(object: KubeObject): Inference {
  const ready = condition(object, "Ready");
  const synced = integer(/^(\d+)-/.exec(text(object.status, "syncedResourceVersion") ?? "")?.[1]);
  const stale = notCurrent(object, synced);
  // The version advances only on success, so a failure may be this generation's or the last one's.
  if (stale && ready?.status === "False") {
    return { ...negative(ready), code: object.metadata.generation === 1 ? undefined : "Undated" };
  }
  const setting = neverRefreshes(object);
  if (stale?.behind && setting) {
    const why = `with ${setting} the operator will never act on the edit`;
    return needsAction(unknown(why), "delete the Secret so that it is made again, or let it refresh");
  }
  if (stale || !ready) return stale ?? unknown("its status has no Ready condition");
  if (ready.status !== "True") return negative(ready);
  if (ready.reason?.endsWith("Missing")) {
    return needsAction(workingOn(ready), "create the Secret, as creationPolicy Merge does not");
  }
  return applied(`synced at generation ${synced}`, ready.since);
}
