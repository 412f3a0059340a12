import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";

/** A control plane with these namespaces, which warn of a breach of the restricted Pod Security standard. */
export async function restrictedCluster(namespaces: string[]): Promise<ControlPlane> {
  const cluster = await startControlPlane();
  for (const name of namespaces) {
    await cluster.kubectl(["create", "namespace", name, "--save-config"]);
    await cluster.kubectl(["label", "namespace", name, "pod-security.kubernetes.io/warn=restricted"]);
  }
  return cluster;
}

/** Any warning is an error. */
export function dryRun(cluster: ControlPlane, input: string) {
  return cluster.kubectl(
    ["apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"],
    { input },
  );
}
