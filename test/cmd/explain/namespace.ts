// explain with no object, and the causes in status. They share the control plane of on-call.test.ts.
import test from "ava";
import pLimit from "p-limit";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import type { ControlPlane } from "../../harness/control-plane.ts";
import { startProxy } from "../../harness/proxy.ts";
import { replay } from "./replay.ts";

const POD = assumedType("v1", "Pod");
const EVENT = assumedType("v1", "Event");

export function namespaceTests(cluster: () => ControlPlane): void {
  test.serial("explain with no object gives each cause once, and status starts with it", async (t) => {
    const { run, get } = await replay(cluster(), "shop", "mall");
    const { selector } = (await get("Deployment/db")).spec;
    for (const [name, labels] of Object.entries({ db: selector.matchLabels, reports: { app: "db2" } })) {
      const spec = { selector: labels, ports: [{ port: 5432 }] };
      await cluster().apply({
        apiVersion: "v1",
        kind: "Service",
        metadata: { name, namespace: "mall" },
        spec,
      });
    }
    const { stdout, exitCode } = await run("explain");
    t.is(exitCode, 0);
    t.deepEqual(stdout.match(/^\w+\/[a-z]+/gm).sort(), ["issuer/letsencrypt", "pod/db", "service/reports"]);
    t.regex(stdout, /^pod\/db-\S+ and 2 more: .*\n +Affects +deployment\/db, .*kustomization\/web/);
    t.regex(stdout, /Affects .*service\/db/);
    t.regex(
      (await run("explain -A")).stdout,
      /^service\/reports in mall: its selector app=db2 matches no pod/m,
    );

    const { items } = JSON.parse((await run("status --problems -o json")).stdout);
    t.regex(items[0].why, /^pod\/db-\S+ and 2 more: container db/);
    t.false(items.some(({ kind, name }) => `${kind}/${name}` === "Service/db"));
    for (const { kind, name, health } of items) {
      for (const command of ["status", "explain"])
        t.is(
          JSON.parse((await run(`${command} ${kind}/${name} -o json`)).stdout).items[0].health,
          health,
          `${command} ${kind}/${name}`,
        );
    }
  });

  test.serial("a stuck pod's cause is found among more warnings than one list takes", async (t) => {
    const namespace = "noisy";
    const { client } = cluster();
    await cluster().apply({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
    const spec = { nodeName: "one", containers: [{ name: "app", image: "app" }] };
    await cluster().apply({ apiVersion: "v1", kind: "Pod", metadata: { name: "zebra", namespace }, spec });
    const containerStatuses = [
      {
        name: "app",
        image: "app",
        imageID: "",
        ready: false,
        restartCount: 0,
        state: { waiting: { reason: "ContainerCreating" } },
      },
    ];
    await client.patch(
      POD,
      { namespace, name: "zebra" },
      { status: { containerStatuses } },
      { type: "merge", subresource: "status" },
    );
    const warn = (name: string, message: string) =>
      client.create(EVENT, {
        apiVersion: "v1",
        kind: "Event",
        metadata: { name: `${name}.1`, namespace },
        involvedObject: { kind: "Pod", name, namespace },
        ...{
          type: "Warning",
          reason: "FailedMount",
          message,
          count: 5,
          lastTimestamp: new Date(Date.now() + 1000).toISOString(),
        },
      });
    await pLimit(16).map(Array.from({ length: 2100 }), (_, index) => warn(`other-${index}`, "noise"));
    await warn("zebra", "mount.nfs: access denied\u001b[2J");
    const proxy = await startProxy(cluster());
    t.teardown(() => proxy.stop());
    const { stdout } = await cluster().kubectl([
      "reconcile",
      "explain",
      "-n",
      namespace,
      "--kubeconfig",
      proxy.kubeconfig,
    ]);
    t.regex(stdout, /^pod\/zebra: FailedMount: mount.nfs: access denied\\u001b\[2J$/m);
    t.is(proxy.requests.filter(({ path }) => path.endsWith("/events")).length, 2);
  });
}
