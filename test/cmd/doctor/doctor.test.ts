import test from "ava";
import { eventually } from "../../harness/eventually.ts";
import { rigs } from "../../sidecar/rig.ts";
import { addWorkload, doctor, doctorOnce } from "./rig.ts";

const rig = rigs(test);
const run = (r, ...args) => r.cluster.kubectl(["reconcile", "doctor", ...args], { reject: false });

test.serial("the plugin alone passes, and the fix for the CRD that a sidecar would need works", async (t) => {
  const r = await rig(t, { start: false });
  const report = await doctor(r, []);
  t.like(report, {
    exitCode: 0,
    items: [
      { check: "crd", result: "ok" },
      { check: "sidecars", result: "ok" },
    ],
  });
  const aboutType = await doctor(r, [r.resource]);
  t.is(aboutType.exitCode, 0, "a type can be asked about before anything is installed");
  t.like(aboutType.of("crd"), { result: "warning", fix: "kubectl reconcile crds | kubectl apply -f -" });
  await r.cluster.apply((await r.cluster.kubectl(["reconcile", "crds"])).stdout);
  await doctorOnce(r, "crd", "ok", [r.resource]);
});

test.serial("a sound installation passes every check, and doctor stores nothing", async (t) => {
  const r = await rig(t, { rules: { ignore: ["spec.note"] } });
  await addWorkload(r);
  await r.apply({ name: "a", note: "n" });
  await r.stamped(1);
  await doctorOnce(r, "inference", "ok");
  const before = await r.get();
  r.forgetRequests();
  const admin = r.cluster.writeKubeconfig({ token: r.cluster.token }, { server: r.proxy.url });
  const { exitCode, items } = await doctor(r, ["--kubeconfig", admin]);
  t.is(exitCode, 0);
  t.deepEqual(new Set(items.map(({ result }) => result)), new Set(["ok"]));
  t.is(
    items.map(({ check }) => check).join(" "),
    "crd sidecars heartbeat problems sidecar-rights sidecar-events your-rights tracking your-rights stamp-place stamp-write stamp-erased inference rules",
  );
  t.deepEqual(await r.get(), before);
  const writes = r.proxy.requests.filter(
    ({ method, path }) => method !== "GET" && !/accessreviews|leases/.test(path),
  );
  t.deepEqual(
    writes.map(({ method, query }) => [method, query.get("dryRun")]),
    [["PATCH", "All"]],
  );
  t.regex(
    (await run(r)).stdout,
    /^ {2}ok +sidecar-rights +.* has every right.*\n\n0 failed, 0 warnings, 0 skipped, 14 ok$/ms,
  );
});

test.serial(
  "a sidecar that never wrote a Lease is found by its workload, with the rights that it lacks",
  async (t) => {
    const r = await rig(t, { start: false });
    const injected = await addWorkload(r);
    const report = await doctor(r);
    t.is(report.exitCode, 1);
    t.regex(report.of("heartbeat").message, /written no Lease/);
    t.regex(
      report.of("heartbeat").fix,
      new RegExp(`kubectl logs deployment/${r.operator} -n ${r.operator} -c reconcile-sidecar`),
    );
    t.regex(
      report.of("sidecar-rights").message,
      /may not .*create, get or update leases.coordination.k8s.io in t\d+$/,
    );
    await r.cluster.apply(injected);
    await doctorOnce(r, "sidecar-rights", "ok");
  },
);

test.serial(
  "a missing right is named to an administrator, and by the Lease to who may not ask",
  async (t) => {
    const r = await rig(t);
    const injected = await addWorkload(r);
    const drop = '[{"op": "remove", "path": "/rules/1"}]';
    await r.cluster.kubectl(["patch", "clusterrole", `${r.operator}-subjects`, "--type=json", "-p", drop]);
    const report = await doctorOnce(r, "sidecar-rights", "failed");
    t.is(
      report.of("sidecar-rights").message,
      `the ServiceAccount ${r.operator} may not patch ${r.resource}/status cluster-wide`,
    );

    await r.apply({ name: "a" });
    const rights = ["--verb=get,list,watch", "--resource=leases,reconcilerecords,deployments"];
    await r.cluster.kubectl(["create", "role", "look", ...rights, "-n", r.operator]);
    await r.cluster.kubectl(["create", "rolebinding", "look", "--role=look", "--user=ann", "-n", r.operator]);
    const limited = await doctorOnce(r, "problems", "failed", [
      "--as=ann",
      `--operator=${r.operator}/${r.operator}`,
    ]);
    t.is(limited.exitCode, 1);
    t.regex(limited.of("problems").message, /may not patch widgets\S+\/status/);
    t.regex(limited.of("problems").fix, /inject again/);
    t.like(limited.of("sidecar-rights"), { result: "skipped" });
    t.like(limited.of("tracking"), { result: "skipped" });

    await r.cluster.apply(injected);
    await r.stamped(1);
    t.is((await doctorOnce(r, "problems", "ok")).exitCode, 0);
  },
);

test.serial("a sidecar that may not create Events gets a warning, and doctor still passes", async (t) => {
  const r = await rig(t);
  await addWorkload(r);
  const drop =
    '[{"op": "test", "path": "/rules/2/resources/0", "value": "events"}, {"op": "remove", "path": "/rules/2"}]';
  await r.cluster.kubectl(["patch", "clusterrole", `${r.operator}-subjects`, "--type=json", "-p", drop]);
  const report = await doctorOnce(r, "sidecar-events", "warning");
  t.regex(report.of("sidecar-events").message, /may not create events cluster-wide/);
  t.like(report.of("sidecar-rights"), { result: "ok" });
  t.is(report.exitCode, 0);
});

test.serial("a user who may not read records is given a command that lets them", async (t) => {
  const r = await rig(t);
  await r.cluster.apply(await addWorkload(r));
  await r.cluster.kubectl(["create", "role", "look", "--verb=get", "--resource=leases", "-n", r.operator]);
  await r.cluster.kubectl(["create", "rolebinding", "look", "--role=look", "--user=bob", "-n", r.operator]);
  const args = ["--as=bob", `--operator=${r.operator}/${r.operator}`];
  const { fix } = (await doctorOnce(r, "your-rights", "warning", args)).of("your-rights");
  await r.cluster.kubectl(fix.split("kubectl ")[1].replace("USER", "bob").split(" "));
  t.is(
    (await doctorOnce(r, "your-rights", "ok", args)).of("your-rights").message,
    "you may read its records",
  );
});

test.serial("a tenant passes, and is told that a sidecar may run unseen", async (t) => {
  const r = await rig(t, { start: false });
  const report = await doctor(r, ["--as=nobody"]);
  t.is(report.exitCode, 0);
  t.like(report.of("crd"), { result: "ok" });
  t.like(report.of("sidecars"), { result: "skipped" });
  t.regex(report.of("sidecars").message, /^there may be a sidecar: you may not list leases/);
  t.like((await doctor(r, ["deployments", "--as=nobody"])).of("tracking"), { result: "skipped" });
});

test.serial(
  "a sidecar that has shut down fails its heartbeat, until its Lease is deleted as advised",
  async (t) => {
    const r = await rig(t);
    await doctorOnce(r, "heartbeat", "ok");
    await r.sidecar.stop();
    const { message, fix } = (await doctor(r)).of("heartbeat");
    t.regex(message, /shut down \d+s ago/);
    await r.cluster.kubectl(fix.split("kubectl ").at(-1).split(" "));
    t.like(await run(r, "--operator", r.operator), { exitCode: 2, stdout: "" });
  },
);

test.serial(
  "a Lease that was left to run out fails too, and its text cannot drive the terminal",
  async (t) => {
    const r = await rig(t, { sidecar: { env: { POD_NAME: "pod\u001b[2J" } } });
    await eventually(() => r.lease());
    await r.sidecar.stop("SIGKILL");
    const old = JSON.stringify({ spec: { renewTime: "2020-01-01T00:00:00.000000Z" } });
    await r.cluster.kubectl([
      "patch",
      "lease",
      `reconcile-sidecar-${r.operator}`,
      "-n",
      r.operator,
      "--type=merge",
      "-p",
      old,
    ]);
    const { stdout, exitCode } = await run(r, "--operator", r.operator);
    t.is(exitCode, 1);
    t.regex(
      stdout,
      /failed +heartbeat +the sidecar in pod\\u001b\[2J has not renewed its Lease for \d+d\n +Fix: /,
    );
    t.false(stdout.includes("\u001b"));
  },
);

test.serial("what keeps doctor from running is one line, and exit code 2", async (t) => {
  const r = await rig(t, { start: false });
  await r.proxy.stop();
  const down = r.cluster.writeKubeconfig({ token: r.cluster.token }, { server: r.proxy.url });
  for (const [args, message] of [
    [["--kubeconfig", down], /cannot reach the cluster/],
    [["--operator=nope"], /found no operator "nope"/],
    [["--operator=a/b/c"], /NAME or NAMESPACE\/NAME/],
    [["nothings"], /nothings/],
    [["secrets"], /Secrets are never tracked/],
    [["deploy/web"], /doctor takes types/],
  ]) {
    const { exitCode, stdout, stderr } = await run(r, ...args);
    t.deepEqual([exitCode, stdout, stderr.split("\n").length], [2, "", 1]);
    t.regex(stderr, message);
  }
});
