import { once } from "node:events";
import { createServer } from "node:net";
import test from "ava";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { startProxy } from "../../harness/proxy.ts";
import { crdOf, crdVersion, customType } from "../../lib/kube/fixtures.ts";
import { running } from "../running.ts";

let cluster: ControlPlane;
/** A conversion webhook that is down. */
const webhook = createServer((socket) => socket.destroy());
test.before(async () => {
  await once(webhook.listen(0, "127.0.0.1"), "listening");
  cluster = await startControlPlane();
});
test.after.always(() => {
  webhook.close();
  return cluster?.stop();
});

const run = (words) => cluster.kubectl(["reconcile", ...words.split(" ")], { reject: false });
const GADGETS = crdOf(customType("Gadget", "example.com"), [
  crdVersion("v1"),
  crdVersion("v2", { storage: false }),
]);
const setConversion = (conversion) =>
  cluster.kubectl([
    "patch",
    "crd",
    "gadgets.example.com",
    "--type=merge",
    "-p",
    JSON.stringify({ spec: { conversion } }),
  ]);

test.serial("a kind whose conversion webhook is down is a problem, until it can be read again", async (t) => {
  await cluster.apply(GADGETS);
  await cluster.apply({ apiVersion: "example.com/v1", kind: "Gadget", metadata: { name: "one" }, spec: {} });
  const before = running(run("watch --problems"));
  t.teardown(before.stop);
  await before.says(/No problems yet/);

  const clientConfig = { url: `https://127.0.0.1:${webhook.address().port}/convert` };
  await setConversion({ strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } });
  const json = await eventually(async () => {
    const result = await run("status --problems -o json");
    return result.exitCode === 1 && result;
  });
  const { items } = JSON.parse(json.stdout);
  t.like(items, [
    { kind: "CustomResourceDefinition", name: "gadgets.example.com", state: "Unknown", health: "Degraded" },
  ]);
  t.regex(items[0].why, /^gadgets.example.com cannot be read: .*conversion webhook/);
  t.notRegex(json.stderr, /No problems/);

  const row = /customresourcedefinition\/gadgets.example.com .*Degraded .*cannot be read/;
  t.like(await run("status gadgets --problems -o name"), {
    exitCode: 1,
    stdout: "customresourcedefinition.apiextensions.k8s.io/gadgets.example.com",
  });
  const all = await run("status");
  t.is(all.exitCode, 0);
  t.regex(all.stdout, row);

  const during = running(run("watch"));
  t.teardown(during.stop);
  for (const each of [before, during]) await each.says(row);
  await setConversion({ strategy: "None", webhook: null });
  for (const each of [before, during]) await each.says(/gadgets.example.com .*the fault is over/);
  await during.says(/gadget\/one/);
  t.is((await run("status --problems")).exitCode, 0);
});

test.serial("an aggregated API that is down is one problem, in a namespace too", async (t) => {
  await cluster.apply({
    apiVersion: "apiregistration.k8s.io/v1",
    kind: "APIService",
    metadata: { name: "v1.down.example.com" },
    spec: {
      group: "down.example.com",
      version: "v1",
      groupPriorityMinimum: 100,
      versionPriority: 100,
      insecureSkipTLSVerify: true,
      service: { namespace: "default", name: "absent" },
    },
  });
  await eventually(async () => /absent/.test((await run("status --problems")).stdout));
  for (const words of ["status --problems -o json", "status -A --problems -o json"]) {
    const { exitCode, stdout } = await run(words);
    const found = JSON.parse(stdout).items.filter(({ kind }) => kind === "APIService");
    t.deepEqual([exitCode, ...found.map(({ name }) => name)], [1, "v1.down.example.com"]);
    t.regex(found[0].why, /down.example.com\/v1 cannot be read: .*absent/);
  }
  for (const words of ["watch --problems", "watch -A --problems"]) {
    const command = running(run(words));
    t.teardown(command.stop);
    await command.says(/apiservice\/v1.down.example.com .*Degraded/);
    t.is(command.printed.stdout.match(/apiservice\//g).length, 1);
  }
});

test.serial("a type whose list hangs is a problem too, and the rest is still shown", async (t) => {
  const proxy = await startProxy(cluster);
  t.teardown(() => proxy.stop());
  proxy.fault({ when: ({ path }) => path.endsWith("/cronjobs"), action: "stall" });
  const { exitCode, stdout } = await run(
    `status --problems --request-timeout 10s --kubeconfig ${proxy.kubeconfig}`,
  );
  t.is(exitCode, 1);
  t.regex(stdout, /apiservice\/v1.batch .*cronjobs.batch cannot be read: the server did not answer in time/);
  t.regex(stdout, /apiservice\/v1.down.example.com/);
});
