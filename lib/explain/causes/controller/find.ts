// Finds the workload that runs an object's controller. Kubernetes records that nowhere, so this goes by traces.
import { LEASE_TYPE } from "../../../api/lease.ts";
import { OPERATOR_LABEL } from "../../../api/names.ts";
import { SIDECAR_MANAGER } from "../../../api/stamp.ts";
import { field, type Json } from "../../../json/json.ts";
import { type KubeObject, splitApiVersion } from "../../../json/object.ts";
import type { Facts } from "../../../status/facts.ts";
import type { ListQuery, ObjectReader } from "../../../status/related.ts";
import { listOf, text } from "../../../status/signals.ts";
import { assumedType } from "../../../status/well-known-types.ts";

/** With neither, nothing is known. Several workloads are those that the traces cannot tell apart. */
export type Operator = { workloads: KubeObject[]; lease?: KubeObject; holdsLease?: boolean };

/** A field manager is named for its program, and these are the names that frameworks give to every program. */
const GENERIC_MANAGER =
  /^(manager|main|operator|controller|controller-manager|app|server|kopf|node-fetch|undici|unknown|Go-http-client|OpenAPI-Generator|fabric8.*|okhttp|(ansible|helm)-operator)$/i;
/** These write a status without being the controller. */
const BYSTANDER = /^(kubectl|reconcile-|velero|before-first-apply)/;
const RBAC = "rbac.authorization.k8s.io";
// More ServiceAccounts than this with rights to one kind are not telling.
const MAX_NAMESPACES = 5;

export async function findOperator({ object, tracker }: Facts, reader: ObjectReader): Promise<Operator> {
  // A sidecar that is never called may run in a pod of its own.
  if (tracker?.operator.lastCallAt !== undefined) {
    const { namespace, pod } = tracker.operator;
    return { workloads: (await workloadsIn(namespace, reader)).filter((workload) => isPodOf(pod, workload)) };
  }
  const managers = await managersOf(object, reader);
  const telling = managers.filter((manager) => !GENERIC_MANAGER.test(manager));
  const lease = await leaseOf(object, managers, reader);
  const holder = text(lease?.spec, "holderIdentity")?.split("_")[0] ?? "";
  const beside = lease ? await workloadsIn(lease.metadata.namespace, reader) : [];
  const holding = beside.filter((workload) => isPodOf(holder, workload));
  if (holding.length > 0) return { workloads: holding, lease, holdsLease: true };

  const isNamed = (workload: KubeObject): boolean => telling.some((manager) => runs(workload, manager));
  const entitled = await entitledWorkloads(object, reader);
  const candidates = [entitled.filter(isNamed), beside.filter(isNamed), entitled];
  const [name] = telling;
  const workloads =
    candidates.find((each) => each.length > 0) ??
    (name ? await workloadsIn(undefined, reader, { fields: { "metadata.name": name } }) : []);
  return { workloads, lease };
}

/** Who wrote its status or, if nobody has yet, that of others of its kind. */
async function managersOf(object: KubeObject, reader: ObjectReader): Promise<string[]> {
  const writers = ({ metadata }: KubeObject): string[] =>
    listOf(field(metadata, "managedFields"))
      .filter((entry) => field(entry, "fieldsV1", "f:status"))
      .flatMap((entry) => text(entry, "manager") ?? [])
      .filter((manager) => manager !== SIDECAR_MANAGER && !BYSTANDER.test(manager));
  if (writers(object).length > 0) return writers(object);
  const type = { kinds: [object.kind], group: splitApiVersion(object.apiVersion).group };
  const { objects } = await reader.list(type, object.metadata.namespace, { sample: true });
  return [...new Set(objects.flatMap(writers))];
}

/** The Lease that the same program renews. Kubebuilder calls every program `manager`, and names its Lease for the domain. */
async function leaseOf(
  object: KubeObject,
  managers: string[],
  reader: ObjectReader,
): Promise<KubeObject | undefined> {
  if (managers.length === 0) return undefined;
  const query = { except: { "metadata.namespace": "kube-node-lease" } };
  const { objects } = await reader.list(
    { kinds: [LEASE_TYPE.kind], group: LEASE_TYPE.group },
    undefined,
    query,
  );
  const { group } = splitApiVersion(object.apiVersion);
  const leases = objects.filter(({ metadata }) => {
    const domain = (metadata.name ?? "").replace(/^[^.]*/, "");
    const sharesDomain = domain !== "" && `.${group}`.endsWith(domain);
    const writers = listOf(field(metadata, "managedFields")).flatMap((entry) => text(entry, "manager") ?? []);
    return (
      !metadata.labels?.[OPERATOR_LABEL] &&
      writers.some((writer) => managers.includes(writer) && (sharesDomain || !GENERIC_MANAGER.test(writer)))
    );
  });
  return leases.length === 1 ? leases[0] : undefined;
}

/** Those whose ServiceAccount may write the kind's status, by a rule that names its group. */
async function entitledWorkloads(object: KubeObject, reader: ObjectReader): Promise<KubeObject[]> {
  const { group, plural } = assumedType(object.apiVersion, object.kind);
  const has = (rule: Json, key: string, ...wanted: string[]): boolean =>
    listOf(field(rule, key)).some((value) => wanted.includes(String(value)));
  const writesStatus = (role: KubeObject): boolean =>
    listOf(field(role, "rules")).some(
      (rule) =>
        has(rule, "apiGroups", group) &&
        has(rule, "resources", `${plural}/status`, "*/status", "*") &&
        has(rule, "verbs", "update", "patch", "*"),
    );
  const { namespace } = object.metadata;
  const all = async (kind: string): Promise<KubeObject[]> => {
    const lists = await Promise.all([
      reader.list({ kinds: [`Cluster${kind}`], group: RBAC }),
      namespace ? reader.list({ kinds: [kind], group: RBAC }, namespace) : undefined,
    ]);
    return lists.flatMap((list) => list?.objects ?? []);
  };
  const roles = new Set(
    (await all("Role")).filter(writesStatus).map(({ kind, metadata }) => `${kind}/${metadata.name}`),
  );
  if (roles.size === 0) return [];
  const accounts = (await all("RoleBinding"))
    .filter((binding) => roles.has(`${text(binding, "roleRef", "kind")}/${text(binding, "roleRef", "name")}`))
    .flatMap((binding) => listOf(field(binding, "subjects")))
    .filter((subject) => text(subject, "kind") === "ServiceAccount")
    .map((subject) => ({ namespace: text(subject, "namespace") ?? namespace, name: text(subject, "name") }));
  const homes = [...new Set(accounts.map((account) => account.namespace))].slice(0, MAX_NAMESPACES);
  const workloads = (await Promise.all(homes.map((home) => workloadsIn(home, reader)))).flat();
  return workloads.filter((workload) =>
    accounts.some(
      ({ namespace, name }) => namespace === workload.metadata.namespace && name === accountOf(workload),
    ),
  );
}

export function accountOf({ spec }: KubeObject): string {
  return text(spec, "template", "spec", "serviceAccountName") ?? "default";
}

async function workloadsIn(
  namespace: string | undefined,
  reader: ObjectReader,
  query?: ListQuery,
): Promise<KubeObject[]> {
  const lists = await Promise.all(
    ["Deployment", "StatefulSet"].map((kind) =>
      reader.list({ kinds: [kind], group: "apps" }, namespace, query),
    ),
  );
  return lists.flatMap(({ objects }) => objects);
}

/** By name, since the pod may be gone. Kubernetes cuts a generated name to 58 characters and 5 random ones. */
function isPodOf(pod: string, { kind, metadata }: KubeObject): boolean {
  const prefix = `${metadata.name}-`;
  if (pod.length === 63 && (pod.startsWith(prefix) || prefix.startsWith(pod.slice(0, 58)))) return true;
  const rest = kind === "StatefulSet" ? /^\d+$/ : /^[a-z\d]+-[a-z\d]{5}$/;
  return pod.startsWith(prefix) && rest.test(pod.slice(prefix.length));
}

function runs({ metadata, spec }: KubeObject, program: string): boolean {
  const names = listOf(field(spec, "template", "spec", "containers")).flatMap((container) => [
    text(container, "name"),
    String(listOf(field(container, "command"))[0])
      .split("/")
      .at(-1),
    text(container, "image")?.split("/").at(-1)?.split(/[:@]/)[0],
  ]);
  return [metadata.name, ...names].includes(program);
}
