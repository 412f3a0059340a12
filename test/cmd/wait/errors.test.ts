import { once } from "node:events";
import test from "ava";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { startProxy } from "../../harness/proxy.ts";
import { annotation, applied, viewRole } from "../buckets.ts";
import { running } from "../running.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
  await cluster.apply(viewRole());
});
test.after.always(() => cluster?.stop());

for (const command of ["trigger", "wait", "watch"]) {
  test.serial(`${command} says in one line why it cannot start, and has examples in its help`, async (t) => {
    const s = await stage(t, cluster, command);
    await s.create("photos", { name: "photos" });
    const stranger = await cluster.serviceAccountKubeconfig(command, "stranger");
    const proxy = await startProxy(cluster);
    t.teardown(() => proxy.stop());
    proxy.fault({ action: "reset" });
    for (const [object, KUBECONFIG, pattern] of [
      ["bucket/photos", proxy.kubeconfig, /127\.0\.0\.1/],
      ["bucket/photos", cluster.writeKubeconfig({ token: "expired" }), /log ?in|credentials/i],
      ["bucket/photos", stranger, /may not|forbidden/],
      ["buckit/photos", cluster.kubeconfig, /"buckit"/],
      ["bucket/nope", cluster.kubeconfig, /"nope" not found/],
    ]) {
      const result = await s.run(`${command} ${object}`, { env: { KUBECONFIG } });
      t.like(result, { exitCode: 1, stdout: "" });
      t.regex(result.stderr, /^error: [^\n]+$/);
      t.regex(result.stderr, pattern);
    }
    t.regex(
      (await s.run(`${command} --help`)).stdout,
      new RegExp(`Examples:\n.*\n  kubectl reconcile ${command} `),
    );
  });
}

test.serial(
  "with only the view role, watch shows what the object does, and trigger is refused",
  async (t) => {
    const { s } = await applied(t, cluster, "viewer", "photos");
    const env = { KUBECONFIG: await cluster.viewerKubeconfig() };
    const command = running(s.run("watch buckets", { env }));
    t.teardown(command.stop);
    await command.says(/bucket\/photos {2}Applied[\s\S]*this is what the object alone shows/);
    await s.edit("photos", { tier: "gold" });
    await command.says(/Pending.* gen 1→2/);

    const refused = await s.run("trigger bucket/photos --wait", { env });
    t.like(refused, { exitCode: 1, stdout: "" });
    // Until the object has its stamp, a viewer knows nothing of its operator, and a caveat comes first.
    t.regex(refused.stderr.split("\n").at(-1), /^error: .*patch/);
    t.is(await annotation(s, "photos"), undefined);
  },
);

test.serial("watch ends quietly when its pipe is closed", async (t) => {
  const s = await stage(t, cluster, "pipe");
  await s.create("photos", { name: "photos" });
  const child = s.run("watch buckets");
  await once(child.stdout, "data");
  child.stdout.destroy();
  await s.create("video", { name: "video" });
  t.like(await child, { exitCode: 141, stderr: "" });
});
