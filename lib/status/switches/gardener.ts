import { field } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { text } from "../signals.ts";
import type { Switches } from "./switches.ts";

export function gardener({ apiVersion, kind, spec, status }: KubeObject): Switches {
  const takesOperations = apiVersion.startsWith("core.")
    ? /^(Shoot|Seed|BackupBucket|BackupEntry)$/.test(kind)
    : kind !== "Cluster";
  if (!takesOperations) return {};
  const isConfined = field(spec, "maintenance", "confineSpecUpdateRollout") === true;
  const hasGivenUp = kind === "Shoot" && text(status, "lastOperation", "state") === "Failed";
  return {
    trigger: {
      annotation: "gardener.cloud/operation",
      value: "reconcile",
      acknowledgement: { by: "removal", when: "before the work" },
    },
    triggerHarm: isConfined
      ? "it would roll out the edits that confineSpecUpdateRollout holds for the maintenance window"
      : undefined,
    triggerIgnored: hasGivenUp
      ? "a Shoot that has Failed takes only gardener.cloud/operation=retry"
      : undefined,
  };
}
