// Incidents beside a real kubelet. Busybox plays every program, and they are all staged at once.
import test from "ava";
import { eventually } from "../harness/eventually.ts";
import { apply, kubectl } from "./kubectl.ts";

const PATIENCE = { timeoutMs: 180_000 };
const SERVE = "echo listening on 8080; echo ok >/up; exec busybox httpd -f -p 8080 -h /";
const probe = (path: string, port = 8080) => ({ httpGet: { path, port }, periodSeconds: 2 });

function deployment(namespace: string, name: string, script: string, container = {}, pod = {}) {
  const labels = { app: name };
  const app = {
    name: "app",
    image: "localhost/busybox:1",
    imagePullPolicy: "Never",
    command: ["sh", "-c", script],
  };
  const spec = {
    terminationGracePeriodSeconds: 1,
    containers: [{ ...app, ports: [{ name: "http", containerPort: 8080 }], ...container }],
    ...pod,
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { namespace, name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}

const core = (kind: string, namespace: string | undefined, name: string, rest = {}) => ({
  apiVersion: "v1",
  kind,
  metadata: { namespace, name },
  ...rest,
});
const service = (namespace: string, name: string, app = name) =>
  core("Service", namespace, name, {
    spec: { selector: { app }, ports: [{ port: 80, targetPort: "http" }] },
  });
const ingress = (namespace: string, name: string) => ({
  ...core("Ingress", namespace, name, {
    spec: { defaultBackend: { service: { name, port: { number: 80 } } } },
  }),
  apiVersion: "networking.k8s.io/v1",
});
const list = (...items: object[]) => ({ apiVersion: "v1", kind: "List", items });

const CHECKOUT =
  'if [ "$DB_USER" = shop ]; then exec sleep inf; fi; echo connecting; echo "FATAL: password authentication failed for user $DB_USER"; echo bye; exit 1';

test.before(async () => {
  await apply(
    list(...["shop", "faults", "fine", "widgets"].map((name) => core("Namespace", undefined, name))),
  );
  await apply(
    list(
      deployment("shop", "checkout", CHECKOUT, { env: [{ name: "DB_USER", value: "shop" }] }),
      deployment("shop", "search", SERVE, { livenessProbe: probe("/up", 9090) }),
      deployment("shop", "cart", SERVE),
      ...[service("shop", "search"), ingress("shop", "search"), service("shop", "cart", "carts")],
      deployment("faults", "unready", SERVE, { readinessProbe: probe("/healthz") }),
      deployment("faults", "silent", "exit 3"),
      deployment("faults", "command", "", { command: ["/srv/app"] }),
      deployment("faults", "keyless", SERVE, {
        env: [{ name: "URL", valueFrom: { configMapKeyRef: { name: "cfg", key: "URL" } } }],
      }),
      core("ConfigMap", "faults", "cfg", { data: { DB_URL: "db" } }),
      deployment("faults", "picky", SERVE, {}, { nodeSelector: { "kubernetes.io/os": "plan9" } }),
      deployment("faults", "unscheduled", SERVE, {}, { schedulerName: "volcano" }),
      deployment("fine", "web", SERVE, { livenessProbe: probe("/up"), readinessProbe: probe("/up") }),
      ...[service("fine", "web"), ingress("fine", "web")],
    ),
  );
});

const incidentsIn = async (namespace: string) =>
  JSON.parse(await kubectl(`reconcile explain -n ${namespace} -o json`)).incidents;

/** Waits until the incident that affects the object has such a cause. */
function incident(namespace: string, name: string, cause: RegExp) {
  return eventually(async () => {
    const all = await incidentsIn(namespace);
    const found = all.find(({ affects }) => affects.some((each) => each.name === name));
    if (cause.test(`${found?.cause.message} ${found?.cause.log} ${found?.next}`)) return found;
    throw new Error(JSON.stringify(found ?? all));
  }, PATIENCE);
}

test.serial("a crash is shown with the line of its log, and the edit that came before", async (t) => {
  await kubectl("rollout status deployment/checkout -n shop --timeout 3m");
  await kubectl("set env deployment/checkout -n shop DB_USER=store");
  const { cause, findings, next } = await incident("shop", "checkout", /FATAL/);
  t.is(cause.log, "FATAL: password authentication failed for user store");
  t.like(findings.find(({ name }) => name === "precedingChanges").changes, [{ old: "shop", new: "store" }]);
  t.regex(next, /^kubectl logs pod\/checkout-/);
});

test.serial("without the right to read logs, explain says so and goes on", async (t) => {
  await kubectl("create role look -n shop --verb=get,list --resource=deployments,replicasets,pods,events");
  await kubectl("create rolebinding look -n shop --role=look --user=ann");
  const explained = () => kubectl("reconcile explain deployment/checkout -n shop --as=ann");
  const screen = await eventually(async () => /pods\/log/.test(await explained()) && explained(), PATIENCE);
  t.regex(screen, /exited with code 1/);
  t.notRegex(screen, /FATAL/);
});

test.serial("the probe that kills a container is named", async (t) => {
  const { next } = await incident(
    "shop",
    "search",
    /killed by its liveness probe \(GET :9090\/up\).*refused/,
  );
  t.is(next, "correct the port of the liveness probe of container app in deployment/search");
});

test.serial("explain with no object gives each cause once", async (t) => {
  await incident("shop", "cart", /selector app=carts matches no pod; the nearest pods have app=cart/);
  const screen = await kubectl("reconcile explain -n shop");
  t.log(screen);
  t.deepEqual(screen.match(/^\w+\/[a-z]+/gm).sort(), ["pod/checkout", "pod/search", "service/cart"]);
});

for (const [name, cause] of Object.entries({
  silent: /exited with code 3.*its log is empty/,
  command: /\/srv\/app: no such file.*correct the command/,
  keyless: /no key URL; it has DB_URL/,
  picky: /nodeSelector kubernetes.io\/os=plan9, and nodes have kubernetes.io\/os=linux/,
  unscheduled: /no scheduler has looked at it.*volcano/,
  unready: /fails its readiness probe \(GET :8080\/healthz\).*404.*correct the path/,
})) {
  test.serial(`the cause of deployment/${name} matches ${cause}`, async (t) => {
    await incident("faults", name, cause);
    const { items } = JSON.parse(await kubectl(`reconcile status deployment/${name} -n faults -o json`));
    t.is(items[0].health, "Degraded");
  });
}

test.serial("healthy pods raise no alarm, though the kubelet warns of each", async (t) => {
  await kubectl("rollout status deployment/web -n fine --timeout 3m");
  t.regex(await kubectl("get events -n fine"), /MissingClusterDNS/);
  t.deepEqual(await incidentsIn("fine"), []);
});

test.serial(
  "an operator is found by its rights, when it crashes and when it is scaled to zero",
  async (t) => {
    const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
    await apply({
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "widgets.parts.example.com" },
      spec: {
        group: "parts.example.com",
        scope: "Namespaced",
        names: { kind: "Widget", plural: "widgets" },
        versions: [{ name: "v1", served: true, storage: true, schema, subresources: { status: {} } }],
      },
    });
    await kubectl("wait crd/widgets.parts.example.com --for=condition=Established");
    await kubectl("create serviceaccount operator -n widgets");
    await kubectl("create clusterrole widgets --verb=patch --resource=widgets.parts.example.com/status");
    await kubectl(
      "create clusterrolebinding widgets --clusterrole=widgets --serviceaccount=widgets:operator",
    );
    await apply(
      list(
        deployment(
          "widgets",
          "operator",
          "echo 'panic: no licence'; exit 2",
          {},
          { serviceAccountName: "operator" },
        ),
        { ...core("Widget", "fine", "cog", { spec: {} }), apiVersion: "parts.example.com/v1" },
      ),
    );
    t.like(await incident("fine", "cog", /panic: no licence/), {
      cause: { kind: "Pod", namespace: "widgets" },
    });
    await kubectl("scale deployment/operator -n widgets --replicas=0");
    const { next } = await incident("fine", "cog", /operator of Widgets, and is scaled to 0/);
    t.is(next, "kubectl scale deployment.apps/operator -n widgets --replicas=1");
  },
);
