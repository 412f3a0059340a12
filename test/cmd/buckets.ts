import { TRIGGER_ANNOTATION } from "../../lib/api/annotations.ts";
import { stage } from "./screens/stage.ts";

/** Lets the harness's viewer read Buckets, and do `more` to them. */
export const viewRole = (...more: string[]) => ({
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRole",
  metadata: { name: "buckets", labels: { "rbac.authorization.k8s.io/aggregate-to-view": "true" } },
  rules: [
    { apiGroups: ["demo.example.com"], resources: ["buckets"], verbs: ["get", "list", "watch", ...more] },
  ],
});

/** A stage with a sidecar, and Buckets that are reported as applied and Ready. */
export async function applied(t, cluster, namespace: string, ...names: string[]) {
  const s = await stage(t, cluster, namespace);
  const sidecar = await s.sidecar();
  for (const name of names) {
    await s.create(name, { name, retentionDays: 30, password: "hunter2-hunter2" });
    await sidecar.reconcile(name);
    await s.setReady(name);
  }
  return { s, sidecar };
}

export const annotation = async (s, name, key = TRIGGER_ANNOTATION) =>
  (await s.get(name)).metadata.annotations?.[key];
export const annotate = (s, name, key, value) =>
  s.patch(name, { metadata: { annotations: { [key]: value } } }, "other");
