import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { openCrd } from "../actions/kinds.ts";
import { annotate, annotation } from "../buckets.ts";
import { lastLine, triggering } from "../running.ts";
import { stage } from "../screens/stage.ts";

const FLUX = openCrd("kustomize.toolkit.fluxcd.io", "Kustomization");
const ARGO = openCrd("argoproj.io", "Application", { subresource: false });
const GARDENER = openCrd("extensions.gardener.cloud", "Worker");
const ESO = openCrd("external-secrets.io", "ExternalSecret");
const KEDA = openCrd("keda.sh", "ScaledObject");
const FLUX_ANNOTATION = "reconcile.fluxcd.io/requestedAt";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply([FLUX, ARGO, GARDENER, ESO, KEDA].map(({ crd }) => crd));
});
test.after.always(() => cluster?.stop());

test.serial("Flux's echo counts only with a good status, and never while suspended", async (t) => {
  const s = await stage(t, cluster, "flux", FLUX.type);
  await s.create("apps", {});
  await s.setReady("apps");
  const echo = async () =>
    s.setStatus("apps", { lastHandledReconcileAt: await annotation(s, "apps", FLUX_ANNOTATION) });

  const good = await triggering(s, "kustomization/apps");
  await echo();
  t.like(await good.done, { exitCode: 0 });
  t.is(await annotation(s, "apps"), undefined);
  t.is((await s.run("trigger kustomization/apps --wait --timeout 1s")).exitCode, 5);

  const bad = await triggering(s, "kustomization/apps");
  await s.setReady("apps", "False", { reason: "BuildFailed", message: "no such path" });
  await echo();
  t.is(lastLine(await bad.done), "error: kustomization/apps: failed: BuildFailed: no such path");

  await s.setReady("apps");
  const suspended = await triggering(s, "kustomization/apps");
  await s.edit("apps", { suspend: true });
  await s.setReady("apps");
  await echo();
  t.is((await suspended.done).exitCode, 4);
});

test.serial("Argo CD's removal answers a request, unless an earlier one was still open", async (t) => {
  const s = await stage(t, cluster, "argo", ARGO.type);
  const refresh = "argocd.argoproj.io/refresh";
  const spec = { source: { path: "a" }, destination: { name: "here" } };
  await s.create("web", spec);
  await s.patch("web", { status: { sync: { status: "Synced", comparedTo: spec } } }, "argocd");
  for (const [before, exitCode] of [
    [null, 0],
    ["normal", 7],
  ]) {
    await annotate(s, "web", refresh, before);
    const command = await triggering(s, "application/web");
    t.is(await annotation(s, "web", refresh), "normal");
    await annotate(s, "web", refresh, null);
    t.like(await command.done, { exitCode });
  }
});

test.serial(
  "Gardener's removal comes before the work, and another waiting operation is not replaced",
  async (t) => {
    const s = await stage(t, cluster, "gardener", GARDENER.type);
    const operation = "gardener.cloud/operation";
    const report = (lastUpdateTime) =>
      s.setStatus("pool", { observedGeneration: 1, lastOperation: { state: "Succeeded", lastUpdateTime } });
    await s.create("pool", {});
    await report("2026-01-01T00:00:00Z");
    const command = await triggering(s, "worker/pool");
    await annotate(s, "pool", operation, null);
    await command.says(/took the request, and has not reported/);
    await report("2026-01-02T00:00:00Z");
    t.is((await command.done).exitCode, 0);

    await annotate(s, "pool", operation, "migrate");
    const refused = await s.run("trigger worker/pool");
    t.is(refused.exitCode, 1);
    t.regex(refused.stderr, /operation=migrate waits .* --force/);
    t.is(await annotation(s, "pool", operation), "migrate");
  },
);

test.serial("external-secrets answers by a new synced version", async (t) => {
  const s = await stage(t, cluster, "eso", ESO.type);
  await s.create("db", {});
  await s.setStatus("db", { syncedResourceVersion: "1-a", conditions: [{ type: "Ready", status: "True" }] });
  const command = await triggering(s, "externalsecret/db");
  t.truthy(await annotation(s, "db", "force-sync"));
  await s.setStatus("db", { syncedResourceVersion: "1-b" });
  const { exitCode, stderr } = await command.done;
  t.is(exitCode, 0);
  t.regex(stderr, /fetches the secret from its provider again/);
});

test.serial("trigger leaves a generated password alone, and annotates its neighbour", async (t) => {
  const s = await stage(t, cluster, "generated", ESO.type);
  await s.create("fetched", { dataFrom: [{ extract: { key: "db" } }] });
  await s.create("generated", {
    dataFrom: [{ sourceRef: { generatorRef: { kind: "Password", name: "db" } } }],
  });
  const { exitCode, stderr } = await s.run("trigger externalsecrets --all");
  t.is(exitCode, 1);
  t.regex(stderr, /externalsecret\/generated: .* replace the generated Password; give --force/);
  t.is(await annotation(s, "generated", "force-sync"), undefined);
  t.truthy(await annotation(s, "fetched", "force-sync"));
});

test.serial("trigger writes as a field manager that Flux does not undo", async (t) => {
  const s = await stage(t, cluster, "drift", FLUX.type);
  await s.create("apps", {});
  await s.run("trigger kustomization/apps");
  const { managedFields } = (await s.get("apps")).metadata;
  const owners = managedFields.filter(({ fieldsV1 }) => JSON.stringify(fieldsV1).includes(FLUX_ANNOTATION));
  // kustomize-controller removes the fields of every manager whose name starts with "kubectl".
  t.deepEqual(
    owners.map(({ manager }) => manager),
    ["reconcile-trigger"],
  );
});

test.serial("where no annotation is harmless, trigger says why and needs --force", async (t) => {
  const s = await stage(t, cluster, "keda", KEDA.type);
  await s.create("queue", {});
  const refused = await s.run("trigger scaledobject/queue");
  t.is(refused.exitCode, 1);
  t.regex(refused.stderr, /^error: scaledobject\/queue: KEDA would not act on a trigger: .* --force/);
  t.is(await annotation(s, "queue"), undefined);
  t.is((await s.run("trigger scaledobject/queue --force")).exitCode, 0);
  t.truthy(await annotation(s, "queue"));
});

test.serial("external-secrets' answer to an earlier request or edit is not taken for ours", async (t) => {
  const s = await stage(t, cluster, "eso-busy", ESO.type);
  const synced = (syncedResourceVersion) =>
    s.setStatus("db", { syncedResourceVersion, conditions: [{ type: "Ready", status: "True" }] });
  const exitAfter = async (version) => {
    const command = await triggering(s, "externalsecret/db");
    // The times in managedFields count whole seconds.
    await sleep(1100);
    await synced(version);
    return (await command.done).exitCode;
  };
  await s.create("db", {});
  await synced("1-a");
  await s.run("trigger externalsecret/db");
  t.is(await exitAfter("1-b"), 7);
  t.is(await exitAfter("1-c"), 0);
  await s.edit("db", { refreshInterval: "1h" });
  t.is(await exitAfter("2-c"), 7);

  let round = 0;
  await eventually(async () => {
    await synced(`2-${++round}`);
    const asked = { metadata: { annotations: { "force-sync": `${round}` } } };
    const { managedFields } = (await s.patch("db", asked, "someone")).metadata;
    const timeOf = (name) => managedFields.find(({ manager }) => manager === name).time;
    return timeOf("someone") === timeOf("bucket-operator");
  });
  t.is(await exitAfter("2-d"), 7, "a request in the second of the last answer may still be open");
});

test.serial("Gardener's report on earlier work, while our request still waits, is no answer", async (t) => {
  const s = await stage(t, cluster, "gardener-busy", GARDENER.type);
  const report = (state, lastUpdateTime) =>
    s.setStatus("pool", { observedGeneration: 1, lastOperation: { state, lastUpdateTime } });
  await s.create("pool", {});
  await report("Succeeded", "2026-01-01T00:00:00Z");
  const command = await triggering(s, "worker/pool");
  await report("Succeeded", "2026-01-02T00:00:00Z");
  await annotate(s, "pool", "gardener.cloud/operation", null);
  await command.says(/took the request, and has not reported/);
  await report("Error", "2026-01-03T00:00:00Z");
  t.is((await command.done).exitCode, 3);
});
