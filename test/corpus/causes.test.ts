// Whether the first row of `status --problems` leads to the cause that was staged. docs/contributing/testing.md has the method.
import { readFileSync } from "node:fs";
import test from "ava";
import { execa } from "execa";
import { pluginCommand } from "../harness/programs.ts";
import { corpus } from "./corpus.ts";

async function run(file: string, ...words: string[]) {
  const { stdout } = await execa(...pluginCommand([...words, "--local", "-f", corpus(file), "-o", "json"]));
  return JSON.parse(stdout).items;
}

/** The chain, with its log line, and the next step. */
async function causeOf(file: string, name: string, namespace?: string): Promise<string> {
  const [{ causes, next }] = await run(file, "explain", name, ...(namespace ? ["-n", namespace] : []));
  return [
    ...causes.map(({ kind, name, message, log }) => `${kind}/${name}: ${message} ${log ?? ""}`),
    next,
  ].join("\n");
}

/** What the answer must say, by the benchmark's label. It keeps too little of a claim to tell its three mismatches apart. */
const EVIDENCE: [label: RegExp, says: RegExp][] = [
  [/^missing_service_account/, /ServiceAccount\/\S+ it does not exist/],
  [/cpu_quota/, /ResourceQuota\/.*cpu/],
  [/memory_quota/, /ResourceQuota\/.*memory/],
  [/pod_quota/, /ResourceQuota\/.*pods/],
  [/^kube_scheduler/, /kube-scheduler may be down/],
  [/^kubelet/, /Node\/.*Kubelet stopped/],
  [/^liveness.*port/, /port of the liveness probe/],
  [/^liveness.*protocol/, /protocol of the liveness probe/],
  [/^liveness.*timing/, /more time in the liveness probe/],
  [/^readiness.*port/, /port of the readiness probe/],
  [/^readiness.*protocol/, /protocol of the readiness probe/],
  [/^oom/, /raise the memory limit/],
  [/cordon/, /Node\/.*cordoned/],
  [/^node_selector/, /no node matches its nodeSelector/],
  [/^node_affinity/, /its node affinity/],
  [/anti_affinity/, /pod anti-affinity rules out/],
  [/^taint/, /does not tolerate the taint/],
  [/^cpu_capacity/, /it requests \S+ cpu/],
  [/^memory_capacity/, /it requests \S+ memory/],
  [/^pvc_storage_class/, /StorageClass\/\S+ it does not exist/],
  [/^pv_binding/, /is Bound already/],
  [/^pvc_/, /no PersistentVolume fits it/],
  [/^service_port/, /its targetPort/],
  [/^service_protocol/, /it sends UDP/],
  [/^service_selector/, /its selector .* matches no pod/],
  [/^image_registry_dns/, /correct the registry/],
  [/^incorrect_image/, /not found\b.*correct the image/s],
  [/image_pull_secret/, /imagePullSecrets|image pull Secret/],
  [/permission_denied/, /Permission denied/],
  [/invalid_credentials/, /Access denied/],
  [/invalid_port/, /Connection refused/],
  [/port_conflict/, /already in use/],
  [/^service_dns/, /UnknownHost/],
  [/^missing_secret/, /Secret\/\S+ it does not exist/],
];

const CASES = readFileSync(corpus("opsbench/labels.tsv"), "utf8")
  .trim()
  .split("\n")
  .slice(1)
  .map((line) => line.split("\t"))
  .map(([name, object, cause, visible]) => ({ file: `opsbench/${name}.tar.gz`, object, cause, visible }));

test.serial("the first row leads to the cause in 90% of Cloud-OpsBench's visible cases", async (t) => {
  const visible = CASES.filter(({ visible }) => visible === "yes");
  const missed = [];
  for (const { file, object, cause } of visible) {
    const [row] = await run(file, "status", "--problems");
    const name = row && `${row.kind.toLowerCase()}/${row.name}`;
    const answer = row ? `${name}\n${await causeOf(file, name, row.namespace)}` : "no problems";
    const [type, culprit] = object.split("/");
    const says = EVIDENCE.find(([label]) => label.test(cause))?.[1];
    if (!says?.test(answer) || (type === "app" && !answer.includes(`/${culprit}`)))
      missed.push(`${file} ${cause}: ${answer}`);
  }
  t.log(`${visible.length - missed.length} of ${visible.length}`, ...missed);
  t.true(visible.length > 0 && missed.length <= 0.1 * visible.length);
});

test.serial("nothing is reported where only metrics show the fault", async (t) => {
  for (const { file } of CASES.filter(({ visible }) => visible === "no"))
    t.deepEqual(await run(file, "status", "--problems"), [], file);
});

for (const [incident, name, says] of [
  ["a3-healthy-after-undo", "rollout/checked", /^$/],
  ["i01-crash", "ingress/web", /^Service\/web.*\nPod\/web-.*exited with code 1/],
  ["i04-readiness", "deployment/web", /readiness probe \(GET :8080\/healthz\).*404/],
  ["i05-liveness", "deployment/web", /killed by its liveness probe \(GET :9090.*only port 8080/],
  ["i07-cmkey", "deployment/web", /no key DATABASE_URL; it has DB_URL/],
  ["i08-resources", "deployment/web", /requests 64 cpu, and the largest node has 2/],
  ["i11-selector", "service/web", /app=webapp matches no pod; the nearest pods have app=web/],
  ["i13-ingress", "ingress/web", /Service\/web-svc: it does not exist/],
  ["i15-pdb", "poddisruptionbudget/web", /minAvailable 1 with 1 pod allows no eviction/],
  ["i16-webhook", "deployment/web", /WebhookConfiguration\/gate.*Pod\/gate-.*CrashLoopBackOff/s],
  ["i20-rollout", "deployment/web", /ErrImagePull for localhost\/shop:v2/],
  ["i23-command", "deployment/web", /\/app\/server: no such file.*\ncorrect the command/],
  ["i25-evict", "deployment/web", /Evicted: Usage of EmptyDir/],
  ["i27-initwait", "deployment/web", /init container wait-for-db is still running/],
  ["i28-sts-forced-rollback", "statefulset/db", /kubectl delete pod\/db-0 -n act$/],
  ["i32-node-notready", "deployment/web", /Node\/one: .*Kubelet stopped/],
  ["o1-operator-scaled-to-zero", "rollout/canary", /^Deployment\/argo-rollouts: .*scaled to 0/],
  ["o1-operator-scaled-to-zero", "rollout/fresh", /^Deployment\/argo-rollouts: .*scaled to 0/],
  [
    "o3-operator-rbac",
    "rollout/canary",
    /ServiceAccount\/argo-rollouts: it is forbidden to create replicasets/,
  ],
  ["r0-rabbit-healthy", "rabbitmqcluster/bus", /^$/],
  ["r1-rabbit-scale-down", "rabbitmqcluster/bus", /Scale down not supported/],
] as const) {
  test.serial(`beside a kubelet, ${name} of ${incident} is explained`, async (t) => {
    t.regex(await causeOf(`kubelet/${incident}.json`, name), says);
  });
}

test.serial("beside a kubelet, a ConfigMap that was edited under a running pod is named", async (t) => {
  const [{ findings }] = await run("kubelet/i21-cmedit.json", "explain", "deployment/web");
  t.regex(findings.find(({ name }) => name === "precedingChanges").message, /^configmap\/cfg was written/);
});
