import pLimit from "p-limit";
import { LEASE_TYPE, leaseName, readLease } from "../../lib/api/lease.ts";
import { RECORD_TYPE, recordName } from "../../lib/api/names.ts";
import { readStamp } from "../../lib/api/stamp.ts";
import { decodeRecord } from "../../lib/record/codec.ts";
import { type ControlPlane, startControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { startProxy } from "../harness/proxy.ts";
import { settle } from "../harness/settle.ts";
import { startSidecar } from "../harness/sidecar.ts";

export const OPEN = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
export const TEXT = { type: "string" };
export const object = (properties) => ({ type: "object", properties });
export const CONDITIONS = {
  type: "array",
  items: object({
    type: TEXT,
    status: TEXT,
    reason: TEXT,
    message: TEXT,
    lastTransitionTime: TEXT,
    observedGeneration: { type: "integer" },
  }),
};

/** Each has a sidecar of its own. Starting dozens at once makes their requests time out on a small machine. */
const CONCURRENT_TESTS = 5;

/** One control plane for the file. Each call of the result gives a test its own kind, operator and proxy. */
export function rigs(test, options) {
  let cluster: ControlPlane;
  let count = 0;
  test.before(async () => {
    cluster = await startControlPlane(options);
  });
  test.after.always(() => cluster?.stop());
  const limit = pLimit(CONCURRENT_TESTS);
  return async (t, setup) => {
    await new Promise((start) => limit(() => new Promise((end) => start(t.teardown(end)))));
    return rig(t, cluster, `t${++count}`, setup);
  };
}

/** `versions` are merged over one served, stored `v1` with an open spec and status. */
export function widgetCrd(group, { versions = [{}], scope = "Namespaced" } = {}) {
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope,
      names: { kind: "Widget", plural: "widgets" },
      versions: versions.map(({ spec = OPEN, status = OPEN, ...version }) => ({
        name: "v1",
        served: true,
        storage: true,
        subresources: { status: {} },
        schema: { openAPIV3Schema: object({ spec, status }) },
        ...version,
      })),
    },
  };
}

export async function rig(
  t,
  cluster,
  name,
  { rules = {}, start = true, type: given, sidecar: options = {}, ...crd } = {},
) {
  const { client } = cluster;
  const group = `${name}.example.com`;
  const type = given ?? {
    group,
    version: "v1",
    kind: "Widget",
    plural: "widgets",
    namespaced: crd.scope !== "Cluster",
  };
  const apiVersion = type.group ? `${type.group}/${type.version}` : type.version;
  const resource = type.group ? `${type.plural}.${type.group}` : type.plural;
  const namespace = type.namespaced ? `${name}-apps` : undefined;
  const ref = (id = "w") => ({ namespace, name: id });
  const proxy = await startProxy(cluster);
  t.teardown(() => proxy.stop());
  await cluster.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: `${name}-apps` } });
  if (!given) await cluster.apply(widgetCrd(group, crd));

  const self = {
    cluster,
    proxy,
    operator: name,
    group,
    type,
    resource,
    namespace,
    sidecar: undefined,
    async start({ rules: entry = rules, ...more } = {}) {
      const sidecar = await startSidecar(cluster, {
        operator: name,
        server: proxy.url,
        rules: { kinds: [{ resource, ...entry }] },
        ...options,
        ...more,
      });
      t.teardown(() => sidecar.stop());
      self.sidecar = sidecar;
      return sidecar;
    },
    get: (id) => client.get(type, ref(id)),
    create: (content, id) =>
      client.create(type, {
        apiVersion,
        kind: type.kind,
        ...content,
        metadata: { ...ref(id), ...content.metadata },
      }),
    /** Creates the object, or replaces its whole spec. */
    async set(spec, id) {
      if (!(await self.get(id))) return self.create({ spec }, id);
      return client.patch(type, ref(id), [{ op: "add", path: "/spec", value: spec }], {
        type: "json",
        fieldManager: "editor",
      });
    },
    patch: (body, id) => client.patch(type, ref(id), body, { type: "merge" }),
    /** Replaces all of status, as a typed operator's Update does. */
    setStatus: (status, id) =>
      client.patch(type, ref(id), [{ op: "add", path: "/status", value: status }], {
        type: "json",
        subresource: "status",
      }),
    delete: (id) => client.delete(type, ref(id)),
    begin: async (id) => self.sidecar.begin(await self.get(id)),
    finish: (...args) => self.sidecar.finish(...args),
    /** Sets the spec, begins, and finishes. */
    async apply(spec, outcome, more) {
      const plan = await self.sidecar.begin(await self.set(spec));
      await self.finish(plan, outcome, more);
      return plan;
    },
    /** Creates an object of this name, and reports it applied. */
    async applyNew(id, spec = {}) {
      await self.finish(await self.sidecar.begin(await self.create({ spec }, id)));
    },
    stored: (id, operator = name) =>
      client.get(RECORD_TYPE, {
        namespace: operator,
        name: recordName(operator, { apiVersion, kind: type.kind, ...ref(id) }),
      }),
    record: async (id, operator) => decodeRecord(await self.stored(id, operator)),
    lease: async () => readLease(await client.get(LEASE_TYPE, { namespace: name, name: leaseName(name) })),
    /** The plugin learns of a sidecar's kinds from its Lease, which is written a moment after they have synced. */
    published: () => eventually(async () => (await self.lease()).kinds.length > 0),
    stamped: (generation, id) =>
      eventually(async () => {
        const stamp = readStamp(await self.get(id));
        return stamp?.generation === generation && stamp;
      }),
    /** The sidecar's successful writes since the proxy's list was last emptied, the Lease aside. */
    writes: () =>
      proxy.requests
        .filter(({ method, path, status }) => method !== "GET" && status < 300 && !path.includes("/leases"))
        .map(({ path }) => (path.endsWith("/status") ? "stamp" : "record")),
    settle: (sidecar = self.sidecar) => settle(cluster, sidecar, type),
    forgetRequests: () => proxy.requests.splice(0),
    logged: (pattern) => self.sidecar.logs.filter(({ msg }) => pattern.test(msg)),
    /** The plugin, for someone who may read and annotate the objects but read no record. */
    async tenant(account, { lease }) {
      const kubeconfig = await cluster.serviceAccountKubeconfig(namespace, account);
      const subject = { kind: "ServiceAccount", name: account, namespace };
      await grant(cluster, subject, namespace, {
        apiGroups: [group],
        resources: [type.plural],
        verbs: ["get", "list", "watch", "patch"],
      });
      if (lease) {
        await self.published();
        await grant(cluster, subject, undefined, {
          apiGroups: [LEASE_TYPE.group],
          resources: ["leases"],
          verbs: ["get", "list", "watch"],
        });
      }
      return (...args) =>
        cluster.kubectl(["reconcile", ...args], { reject: false, env: { KUBECONFIG: kubeconfig } });
    },
    async plugin(...args) {
      await self.published();
      return cluster.kubectl(["reconcile", ...args, "-n", `${name}-apps`], { reject: false });
    },
  };
  if (start) await self.start();
  return self;
}

function grant(cluster, subject, namespace, rule) {
  const [apiGroup, kind] = ["rbac.authorization.k8s.io", namespace ? "Role" : "ClusterRole"];
  const name = `${subject.namespace}-${subject.name}`;
  const common = { apiVersion: `${apiGroup}/v1`, metadata: { name, namespace } };
  return cluster.apply([
    { ...common, kind, rules: [rule] },
    { ...common, kind: `${kind}Binding`, roleRef: { apiGroup, kind, name }, subjects: [subject] },
  ]);
}
