import { readFileSync } from "node:fs";
import type { ExecutionContext } from "ava";
import { LEASE_TYPE, leaseName, readLease } from "../../../lib/api/lease.ts";
import type { ControlPlane, RunOptions } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { type SidecarOptions, startSidecar } from "../../harness/sidecar.ts";

const example = (name: string): string =>
  readFileSync(new URL(`../../../examples/bucket/${name}`, import.meta.url), "utf8");

export const BUCKET_CRD = example("crd.yaml");
const BUCKET_RULES = example("rules.yaml");
export const BUCKET = {
  group: "demo.example.com",
  version: "v1",
  kind: "Bucket",
  plural: "buckets",
  namespaced: true,
};

/** A namespace for one test, in which the test plays the users and the operator. */
export async function stage(t: ExecutionContext, cluster: ControlPlane, namespace: string, type = BUCKET) {
  const { client } = cluster;
  await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const get = (name: string) => client.get(type, { namespace, name });
  const patch = (name: string, body: object, fieldManager: string, subresource?: string) =>
    client.patch(type, { namespace, name }, body, { type: "merge", fieldManager, subresource });

  return {
    get,
    patch,
    create: (name: string, spec: object, metadata: object = {}) =>
      client.create(
        type,
        {
          apiVersion: `${type.group}/${type.version}`,
          kind: type.kind,
          metadata: { name, namespace, ...metadata },
          spec,
        },
        { fieldManager: "kubectl-create" },
      ),
    edit: (name: string, spec: object, manager = "kubectl-edit") => patch(name, { spec }, manager),
    setStatus: (name: string, status: object) => patch(name, { status }, "bucket-operator", "status"),
    /** Writes Ready for the current generation. */
    async setReady(name: string, status = "True", more: object = {}) {
      const { generation } = (await get(name)).metadata;
      const conditions = [{ type: "Ready", status, observedGeneration: generation, ...more }];
      return patch(
        name,
        { status: { observedGeneration: generation, conditions } },
        "bucket-operator",
        "status",
      );
    },
    /** The plugin, as kubectl runs it. It never rejects. */
    run: (words: string, options: RunOptions = {}) =>
      cluster.kubectl(["reconcile", ...words.split(" "), "-n", namespace], { reject: false, ...options }),

    /** A sidecar that watches only this namespace, with its records in NAMESPACE-system. */
    async sidecar(options: Partial<SidecarOptions> = {}) {
      const { operator = `${namespace}-operator` } = options;
      const home = `${namespace}-system`;
      const rules = options.track ? undefined : BUCKET_RULES;
      const started = await startSidecar(cluster, {
        operator,
        namespace: home,
        watchNamespaces: [namespace],
        rules,
        ...options,
      });
      t.teardown(() => started.stop());
      const lease = async () =>
        readLease(await client.get(LEASE_TYPE, { namespace: home, name: leaseName(operator) }));
      await eventually(async () => (await lease()).kinds.length > 0);
      const begin = (name: string) =>
        eventually(async () => {
          const plan = await started.begin(await get(name));
          return plan.attempt && plan;
        });
      return {
        ...started,
        lease,
        begin,
        /** One pass of the operator. It returns once the Lease knows that the operator calls. */
        async reconcile(name: string, outcome: "succeeded" | "failed" | "pending" = "succeeded", more = {}) {
          const plan = await begin(name);
          await started.finish(plan, outcome, more);
          await eventually(async () => (await lease()).lastCallAt);
          return plan;
        },
      };
    },
  };
}
