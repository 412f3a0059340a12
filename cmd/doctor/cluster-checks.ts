import { RECORD_TYPE } from "../../lib/api/names.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { groupVersionPath, resourceName } from "../../lib/kube/resource.ts";
import { counted } from "../../lib/status/words.ts";
import { type Check, type CheckResult, failed, ok, warning } from "./result.ts";
import type { Survey } from "./survey.ts";

export const INSTALL_CRD = "kubectl reconcile crds | kubectl apply -f -";
export const ADD_SIDECAR = "add one to the operator's pod; see kubectl reconcile inject --help";

/** `required` is false while the user only asks about a type. */
type ClusterCase = Survey & { client: KubeClient; required: boolean };

export const CLUSTER_CHECKS: Record<string, Check<ClusterCase>> = { crd, sidecars };

/** By discovery, which needs no right to read CRDs. */
async function crd({ client, installed, required }: ClusterCase): Promise<CheckResult[]> {
  const served = `${resourceName(RECORD_TYPE)} at ${RECORD_TYPE.version}`;
  try {
    await client.request({ path: groupVersionPath(RECORD_TYPE) });
    return [ok(`the cluster serves ${served}`)];
  } catch (error) {
    if (!(error instanceof KubeError) || error.status !== 404) throw error;
    const verdict = required || installed.length > 0 ? failed : warning;
    return [verdict(`the cluster does not serve ${served}, so no sidecar can keep a record`, INSTALL_CRD)];
  }
}

function sidecars({ installed, blind, warnings, required }: ClusterCase): CheckResult[] {
  const doubts = warnings.map((text) => failed(text, "upgrade the plugin, or else delete that Lease"));
  if (blind) {
    const found = installed.length > 0 ? "there may be other sidecars" : "no sidecar is to be seen";
    const fix = "ask for the reader role in the operator's namespace, and name the operator with --operator";
    doubts.push((installed.length > 0 || !required ? warning : failed)(`${found}: ${blind}`, fix));
  }
  if (installed.length > 0)
    return [ok(`found the sidecar of ${counted(installed.length, "operator")}`), ...doubts];
  return doubts.length > 0 || !required ? doubts : [failed("no sidecar runs in this cluster", ADD_SIDECAR)];
}
