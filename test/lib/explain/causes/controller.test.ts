// An object waits, and nothing answers.
import test from "ava";
import { SavedLogs } from "../../../../lib/kube/saved/logs.ts";
import { ago, CLUSTER_WIDE, CRASHING, make, workload } from "./objects.ts";
import { incidentsAmong } from "./triaged.ts";

const writtenBy = (manager, key) => [{ manager, time: ago(600), fieldsV1: { [key]: {} } }];
const database = (manager) =>
  make(
    "db.example.com/v1 Database",
    "db",
    { status: { observedGeneration: 1, conditions: [{ type: "Ready", status: "True" }] } },
    { generation: 2, managedFields: writtenBy(manager, "f:status") },
  );
const operator = (more = {}, name = "ops") =>
  workload(name, { namespace: "system", spec: { serviceAccountName: name }, ...more });
const lease = (manager, name, renewed = 600, holder = "ops-5d8f-x7k2p_1") =>
  make(
    "coordination.k8s.io/v1 Lease",
    name,
    { spec: { holderIdentity: holder, renewTime: ago(renewed), leaseDurationSeconds: 15 } },
    { namespace: "system", managedFields: writtenBy(manager, "f:spec") },
  );
const rights = (...names) => [
  make(
    "rbac.authorization.k8s.io/v1 ClusterRole",
    "dbs",
    { rules: [{ apiGroups: ["db.example.com"], resources: ["databases/status"], verbs: ["patch"] }] },
    CLUSTER_WIDE,
  ),
  make(
    "rbac.authorization.k8s.io/v1 ClusterRoleBinding",
    "dbs",
    {
      roleRef: { kind: "ClusterRole", name: "dbs" },
      subjects: names.map((name) => ({ kind: "ServiceAccount", namespace: "system", name })),
    },
    CLUSTER_WIDE,
  ),
];
const OFF = { replicas: 0 };
const causeOf = async (objects, logs?) =>
  (await incidentsAmong(objects, { logs })).find(({ rows }) => rows.includes("database/db"));

for (const [trace, ...objects] of [
  ["its field manager's name", database("ops")],
  ["a Lease of the same field manager", database("db-controller"), lease("db-controller", "lock")],
  ["a Lease that it has not yet lost", database("db-controller"), lease("db-controller", "lock", 5)],
  [
    "a Lease that is named for its domain",
    database("manager"),
    lease("manager", "a1b2.example.com"),
    lease("manager", "c3.other.io"),
  ],
  ["its rights", database("manager"), ...rights("ops")],
  ["its rights, for an object with no status", make("db.example.com/v1 Database", "db"), ...rights("ops")],
]) {
  test(`an operator that is scaled to zero is found by ${trace}`, async (t) => {
    t.like(await causeOf([...objects, ...operator(OFF)]), {
      cause: "deployment/ops: it is the operator of Databases, and is scaled to 0",
      next: "kubectl scale deployment.apps/ops -n system --replicas=1",
    });
  });
}

test("an operator that crashes is one incident with the objects that wait for it", async (t) => {
  const { cause, rows } = await causeOf([database("ops"), ...operator({ state: CRASHING })]);
  t.regex(cause, /^pod\/ops-.*CrashLoopBackOff/);
  t.deepEqual(rows, ["deployment/ops", "database/db"]);
});

test("an operator that runs and may not list its kind is found out by its log", async (t) => {
  const logs = new SavedLogs();
  const refusal =
    'databases is forbidden: User "system:serviceaccount:system:ops" cannot list resource "databases" in API group "db.example.com" at the cluster scope';
  logs.add(
    { namespace: "system", pod: "ops-5d8f-x7k2p", container: "app" },
    `${JSON.stringify({ err: refusal })}\n`,
  );
  const { cause } = await causeOf([database("ops"), ...operator()], logs);
  t.is(cause, "serviceaccount/ops: likely: it is forbidden to list databases.db.example.com");
});

test("an operator that runs is not blamed, and its log is the next step", async (t) => {
  const { cause, next } = await causeOf([database("ops"), ...operator()]);
  t.regex(cause, /^database\/db/);
  t.is(next, "kubectl logs deployment.apps/ops -n system --all-containers");
});

for (const [when, ...objects] of [
  ["another with the same rights runs", ...rights("ops", "other"), ...operator({}, "other")],
  [
    "the Lease is held from outside the cluster",
    ...rights("ops"),
    lease("manager", "a1.example.com", 2, "laptop_1"),
  ],
  ["only an unrelated Lease names it", lease("manager", "c3.other.io")],
]) {
  test(`a workload at zero is not blamed when ${when}`, async (t) => {
    t.regex((await causeOf([database("manager"), ...objects, ...operator(OFF)])).cause, /^database\/db/);
  });
}

test("a Deployment that nobody picks up leads to kube-controller-manager, if its Lease has run out", async (t) => {
  const [deployment] = workload("web", { metadata: { generation: 2 } });
  const causeWith = async (renewed) => {
    const held = lease("kube-controller-manager", "kube-controller-manager", renewed);
    held.metadata.namespace = "kube-system";
    return (await incidentsAmong([deployment, held]))[0].cause;
  };
  t.regex(await causeWith(600), /^lease\/kube-controller-manager: .*10m ago$/);
  t.regex(await causeWith(2), /^deployment\/web/);
});
