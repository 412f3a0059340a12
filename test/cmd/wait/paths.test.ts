// A Service or an Ingress has no status for its backends. `wait` and `status` must still agree on it, and on its owner.
import test from "ava";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { ownedBy } from "../../lib/explain/causes/objects.ts";
import { running } from "../running.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";
import { assertDegradedEverywhere } from "./degraded.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
});
test.after.always(() => cluster?.stop());

const INGRESS = assumedType("networking.k8s.io/v1", "Ingress");
const TO_WEB = { defaultBackend: { service: { name: "web", port: { number: 80 } } } };
const addService = (namespace) =>
  cluster.apply({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web", namespace },
    spec: { ports: [{ port: 80 }] },
  });

test.serial("wait passes an Ingress only once its backend exists, or with --applied-only", async (t) => {
  const s = await stage(t, cluster, "alone", INGRESS);
  await s.create("shop", TO_WEB);
  for (const flags of ["--timeout 0", "--fail-fast --timeout 1h"]) {
    const result = await s.run(`wait ingress/shop ${flags}`);
    t.like(result, { exitCode: 3, stdout: "" }, flags);
    t.regex(result.stderr, /but it is Degraded: service\/web: it does not exist/);
  }
  t.is((await s.run("wait ingress/shop --timeout 0 --applied-only")).exitCode, 0);

  const command = running(s.run("wait ingresses --all"));
  await command.says(/Degraded/);
  await addService("alone");
  t.is((await command.done).exitCode, 0);
});

test.serial("an owner is Degraded by its Ingress by name, in the list, in a file and to wait", async (t) => {
  const s = await stage(t, cluster, "owned");
  const bucket = await s.create("photos", { name: "photos" });
  await s.setReady("photos");
  await (await stage(t, cluster, "owned", INGRESS)).create("photos", TO_WEB, ownedBy(bucket));
  await cluster.kubectl(["create", "service", "externalname", "db", "--external-name=db", "-n", "owned"]);
  const { stdout: input } = await cluster.kubectl(["get", "buckets,ing,svc", "-n", "owned", "-o", "json"]);
  await assertDegradedEverywhere(t, s, input);
  await addService("owned");
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 0);
});

test.serial("an Ingress whose TLS Secret does not exist is Degraded until the Secret is made", async (t) => {
  const s = await stage(t, cluster, "tls", INGRESS);
  await addService("tls");
  // A new Ingress is given a minute to get its Secret.
  const creationTimestamp = "2020-01-01T00:00:00Z";
  await cluster.etcd.put("/registry/ingress/tls/shop", {
    apiVersion: "networking.k8s.io/v1",
    kind: "Ingress",
    metadata: { name: "shop", namespace: "tls", uid: "shop", generation: 1, creationTimestamp },
    spec: { ...TO_WEB, tls: [{ secretName: "shop-tls" }] },
  });
  for (const words of ["status ingress/shop", "status --problems", "explain"])
    t.regex((await s.run(words)).stdout, /shop-tls.* does not exist/, words);
  t.is((await s.run("wait ingress/shop --timeout 0")).exitCode, 3);

  await cluster.kubectl(["create", "secret", "generic", "shop-tls", "-n", "tls"]);
  t.is((await s.run("status --problems")).stdout, "");
  t.is((await s.run("wait ingress/shop --timeout 0")).exitCode, 0);
});

test.serial("wait does not pass a new Ingress while its Secret or its class is missing", async (t) => {
  const s = await stage(t, cluster, "new", INGRESS);
  await addService("new");
  await s.create("tls", { ...TO_WEB, tls: [{ secretName: "shop-tls" }] });
  await s.create("class", { ...TO_WEB, ingressClassName: "edge" });
  const { stdout, stderr } = await s.run("wait ingresses --all --timeout 0");
  t.is(stdout, "");
  t.regex(stderr, /ingress\/tls: .*shop-tls.* does not exist/);
  t.regex(stderr, /ingress\/class: .*edge does not exist/);

  const command = running(s.run("wait ingress/tls"));
  await command.says(/shop-tls/);
  await cluster.kubectl(["create", "secret", "generic", "shop-tls", "-n", "new"]);
  t.is((await command.done).exitCode, 0);
});
