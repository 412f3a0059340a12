import { RECORD_TYPE } from "../../lib/api/names.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { isStatus } from "../../lib/kube/errors.ts";
import { groupVersionPath, resourceName } from "../../lib/kube/resource.ts";
import { counted } from "../../lib/text/words.ts";
import { type Check, type CheckResult, failed, ok, skipped, warning } from "./result.ts";
import type { Survey } from "./survey.ts";

export const INSTALL_CRD = "kubectl reconcile crds | kubectl apply -f -";
export const ADD_SIDECAR = "add one to the operator's pod; see kubectl reconcile inject --help";

/** `aboutTypes`: the user named types, to learn whether a sidecar would work for them. */
type ClusterCase = Survey & { client: KubeClient; aboutTypes: boolean };

export const CLUSTER_CHECKS: Record<string, Check<ClusterCase>> = { crd, sidecars };

/** Asks discovery, which needs no right to read CRDs. */
async function crd({ client, installed, aboutTypes }: ClusterCase): Promise<CheckResult[]> {
  const served = `${resourceName(RECORD_TYPE)} at ${RECORD_TYPE.version}`;
  try {
    await client.request({ path: groupVersionPath(RECORD_TYPE) });
    return [ok(`the cluster serves ${served}`)];
  } catch (error) {
    if (!isStatus(error, 404)) throw error;
    if (installed.length === 0 && !aboutTypes)
      return [ok(`${served} is not installed, and the plugin does not need it`)];
    const verdict = installed.length > 0 ? failed : warning;
    return [verdict(`the cluster does not serve ${served}, so no sidecar can keep a record`, INSTALL_CRD)];
  }
}

/** The plugin works without a sidecar, and for a user who may not see one, so neither is a fault. */
function sidecars({ installed, blind, warnings, aboutTypes }: ClusterCase): CheckResult[] {
  const doubts = warnings.map((text) => failed(text, "upgrade the plugin, or else delete that Lease"));
  if (blind)
    doubts.push(skipped(`there may be ${installed.length > 0 ? "other sidecars" : "a sidecar"}: ${blind}`));
  if (installed.length > 0)
    return [ok(`found the sidecar of ${counted(installed.length, "operator")}`), ...doubts];
  if (doubts.length > 0 || aboutTypes) return doubts;
  return [
    ok(
      "no sidecar runs in this cluster, so the plugin reads only each object's status; diff and history need one",
    ),
  ];
}
