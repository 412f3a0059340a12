import type { KubeObject } from "../../../json/object.ts";
import type { Claim } from "../../claims/claim.ts";
import { condition } from "../../signals.ts";
import { applied, failedBy, type Inference, needsAction, notCurrent, workingOn } from "../../verdict.ts";
import { defaultRule } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const OLM: Profile = { name: "OLM", owns: ["olm.operatorframework.io"], judge };

/** Progressing stays True after a success, and Installed stays True while an upgrade fails. */
function judge(object: KubeObject, claims: Claim[]): Inference {
  const progress = condition(object, "Progressing");
  if (!progress) return defaultRule(object, claims);
  const stale = notCurrent(object, progress.generation);
  if (stale) return stale;
  const { reason, status, since } = progress;
  if (reason === "Retrying") return failedBy(progress);
  if (status === "False") return needsAction(failedBy(progress), "fix the cause, as OLM has stopped trying");
  const done = condition(object, "Installed") ?? condition(object, "Serving");
  if (reason !== "Succeeded" || done?.status !== "True") return workingOn(progress);
  return applied(`${done.type} for generation ${progress.generation}`, since);
}
