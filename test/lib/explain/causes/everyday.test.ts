// Objects whose own status misleads: it looks broken and is not, or looks well and is not.
import test from "ava";
import { SavedObjects } from "../../../../lib/explain/causes/saved.ts";
import { assess } from "../../../../lib/status/assess.ts";
import { needsAttention } from "../../../../lib/status/attention.ts";
import { readSources } from "../../../../lib/status/sources/read.ts";
import { says } from "../../status/conditions.ts";
import { explainAmong, RECORDED_AT } from "./recorded.ts";

const ago = (minutes) => new Date(RECORDED_AT - minutes * 60_000).toISOString();

function make(type, name, rest = {}, metadata = {}) {
  const [apiVersion, kind] = type.split(" ");
  const base = { name, namespace: "shop", generation: 1, creationTimestamp: ago(60) };
  return { apiVersion, kind, metadata: { ...base, ...metadata }, ...rest };
}

const warning = (kind, name, message) =>
  make("v1 Event", `${name}.1`, {
    type: "Warning",
    involvedObject: { kind, name, namespace: "shop" },
    message,
    lastTimestamp: ago(0),
  });

async function summary(object, ...others) {
  const saved = new SavedObjects([object, ...others]);
  const [source] = await readSources([object], (references) => saved.get(references));
  const { assessment } = assess({ object, source }, RECORDED_AT);
  const { state, health } = assessment;
  return [state, health.health, needsAttention(assessment, RECORDED_AT) && "problem"]
    .filter(Boolean)
    .join(" ");
}

for (const [expected, ready, printableStatus] of [
  ["Unknown Suspended", "Ready=False:VMINotExists@1", "Stopped"],
  ["Unknown Suspended", "Ready=False:Hibernated@1", undefined],
  ["Failed Degraded problem", "Ready=False:VMINotExists@1", "CrashLoopBackOff"],
  ["Failed Degraded problem", "Ready=False:StartFailed@1", "Stopped"],
]) {
  test(`a machine with ${ready} that shows ${printableStatus} is ${expected}`, async (t) => {
    const status = says(ready, printableStatus ? { printableStatus } : {});
    t.is(await summary(make("kubevirt.io/v1 VirtualMachine", "vm", { status })), expected);
  });
}

const claim = (annotations = {}, spec = {}) =>
  make(
    "v1 PersistentVolumeClaim",
    "data",
    { spec: { storageClassName: "disk", ...spec }, status: { phase: "Pending" } },
    { annotations },
  );
const storageClass = (volumeBindingMode) =>
  make("storage.k8s.io/v1 StorageClass", "disk", { volumeBindingMode }, { namespace: undefined });
const LATE = storageClass("WaitForFirstConsumer");

for (const [expected, when, ...objects] of [
  ["Applied", "no pod uses it yet", claim(), LATE],
  ["Applying problem", "its class binds at once", claim(), storageClass("Immediate")],
  ["Applying problem", "its class is not there", claim()],
  ["Applying Progressing problem", "it names a volume", claim({}, { volumeName: "pv" }), LATE],
  ...["storage-provisioner", "selected-node"].map((key) => [
    "Applying Progressing problem",
    `it has a ${key}`,
    claim({ [`volume.kubernetes.io/${key}`]: "a" }),
    LATE,
  ]),
]) {
  test(`a claim that has been Pending for an hour is ${expected} when ${when}`, async (t) => {
    t.is(await summary(...objects), expected);
  });
}

test("explain says that an unused claim waits for a pod, and advises nothing", async (t) => {
  const { verdict, next } = await explainAmong([claim(), LATE], "PersistentVolumeClaim/data");
  t.regex(verdict, /^Applied \(inferred\): it waits for a first pod/);
  t.is(next, undefined);
});

for (const [expected, when, restartCount, startedAt, ready] of [
  ["Failed Degraded problem", "it runs between two crashes", 14, ago(0), false],
  ["Applying Progressing", "it has restarted only once", 1, ago(0), false],
  ["Applying Progressing", "it ran well for long after its last crash", 14, ago(50), false],
  ["Applied Healthy", "it is ready again", 14, ago(2), true],
]) {
  test(`a pod that was OOMKilled is ${expected} when ${when}`, async (t) => {
    const lastState = { terminated: { reason: "OOMKilled", exitCode: 137 } };
    const status = {
      phase: "Running",
      conditions: [{ type: "Ready", status: ready ? "True" : "False", lastTransitionTime: ago(1) }],
      containerStatuses: [{ name: "app", ready, restartCount, state: { running: { startedAt } }, lastState }],
    };
    t.is(await summary(make("v1 Pod", "web", { status })), expected);
  });
}

const job = (name, minutes, status) =>
  make(
    "batch/v1 Job",
    name,
    { status },
    { creationTimestamp: ago(minutes), ownerReferences: [{ kind: "CronJob", name: "backup" }] },
  );
const FAILED = says("Failed=True:BackoffLimitExceeded");
const COMPLETE = says("Complete=True");
const ACTIVE = { active: [{ name: "a" }], lastScheduleTime: ago(9) };
const BLOCKED = [
  job("a", 9, { startTime: ago(9) }),
  warning("Job", "a", 'pods "a-x" is forbidden: exceeded quota: small, requested: pods=1'),
];

for (const [chain, when, status, objects] of [
  ["Job", "its newest Job has failed", {}, [job("a", 9, COMPLETE), job("b", 5, FAILED)]],
  ["", "only an earlier Job has failed", {}, [job("a", 9, FAILED), job("b", 5, COMPLETE)]],
  ["", "its Job runs", ACTIVE, [job("a", 9, { active: 1 })]],
  ["Job ResourceQuota", "its active Job cannot start", ACTIVE, BLOCKED],
  ["Job ResourceQuota", "a newer Job has passed the stuck one", ACTIVE, [...BLOCKED, job("b", 5, COMPLETE)]],
]) {
  test(`a CronJob leads to ${chain || "nothing"} when ${when}`, async (t) => {
    const cronJob = make("batch/v1 CronJob", "backup", { status });
    const { kinds, verdict } = await explainAmong([cronJob, ...objects], "CronJob/backup");
    t.is(kinds, chain);
    t.is(verdict.includes("but job/"), chain !== "");
  });
}

const waiting = { reason: "CreateContainerConfigError", message: 'secret "db" not found' };
const POD = make("v1 Pod", "web", {
  status: { phase: "Pending", containerStatuses: [{ name: "app", state: { waiting } }] },
});
const BROKEN = says("Ready=False:SecretSyncedError");
const external = (name, spec, status = BROKEN, metadata = {}) =>
  make("external-secrets.io/v1 ExternalSecret", name, { spec, status }, metadata);

for (const [chain, when, ...objects] of [
  ["Secret ExternalSecret", "it is the target", external("a", { target: { name: "db" } })],
  ["Secret ExternalSecret", "it is the default target", external("db", {})],
  ["Secret ExternalSecret", "its maker has no status", external("db", {}, {})],
  [
    "Secret ExternalSecret SecretStore",
    "its maker's store fails",
    external("db", { secretStoreRef: { name: "vault" } }),
    make("external-secrets.io/v1 SecretStore", "vault", {
      status: says("Ready=False:InvalidProviderConfig"),
    }),
  ],
  [
    "Secret Certificate",
    "it is the secretName",
    make("cert-manager.io/v1 Certificate", "a", {
      spec: { secretName: "db" },
      status: says("Ready=False:Failed@1"),
    }),
  ],
  [
    "Secret SealedSecret",
    "it cannot be unsealed",
    make("bitnami.com/v1alpha1 SealedSecret", "db", { status: says("Synced=False@1") }),
  ],
  ["Secret", "the target is another", external("db", { target: { name: "other" } })],
  ["Secret", "it would only be merged into", external("db", { target: { creationPolicy: "Merge" } })],
  ["Secret", "the maker is in another namespace", external("db", {}, BROKEN, { namespace: "other" })],
]) {
  test(`a missing Secret gives the chain ${chain} when ${when}`, async (t) => {
    const { kinds, next } = await explainAmong([POD, ...objects], "Pod/web");
    t.is(kinds, chain);
    t.is(next.startsWith("create the Secret"), chain === "Secret");
  });
}
