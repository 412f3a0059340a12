import { field } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import type { Claim } from "../../claims/claim.ts";
import { claimsOf } from "../../claims/read.ts";
import { observedGeneration, text, timeOf } from "../../signals.ts";
import { applied, failed, type Inference, needsAction, notCurrent, unknown, working } from "../../verdict.ts";
import type { Profile } from "../profile.ts";

export const GARDENER: Profile = {
  name: "Gardener",
  owns: ["core.gardener.cloud", "extensions.gardener.cloud"],
  judge,
  claims,
};

function judge(object: KubeObject): Inference {
  const stale = notCurrent(object, observedGeneration(object));
  if (stale) return stale;
  const operation = field(object.status, "lastOperation");
  const state = text(operation, "state");
  if (!state) return unknown("its status has no last operation");
  const why = text(operation, "description") ?? `its last operation is ${state}`;
  const since = timeOf(text(operation, "lastUpdateTime"));
  if (hasGivenUp(object)) {
    return needsAction(
      failed(why, since),
      "fix the cause, then annotate it with gardener.cloud/operation=retry",
    );
  }
  if (state !== "Succeeded") return (/^(Error|Failed)$/.test(state) ? failed : working)(why, since);
  if (!isConfined(object)) return applied(why, since);
  return needsAction(
    unknown(
      "under confineSpecUpdateRollout an edit raises no generation, and waits for the maintenance window",
    ),
    "trigger it with --force, to roll out any held edits before the maintenance window",
  );
}

/** A confined Shoot's verdict is unknown, though its last operation has succeeded. */
function claims(object: KubeObject, now?: number): Claim[] {
  const succeeded = text(object.status, "lastOperation", "state") === "Succeeded";
  // Its conditions are health checks, which fail without the spec being at fault.
  const checks = claimsOf(object, now).map(
    (claim): Claim => (claim.says === "failed" ? { ...claim, says: "broken" } : claim),
  );
  return succeeded ? [...checks, { says: "running", why: "its last operation succeeded" }] : checks;
}

function isConfined({ spec }: KubeObject): boolean {
  return field(spec, "maintenance", "confineSpecUpdateRollout") === true;
}

function hasGivenUp({ kind, status }: KubeObject): boolean {
  return kind === "Shoot" && text(status, "lastOperation", "state") === "Failed";
}
