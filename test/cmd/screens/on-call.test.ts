import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { faultTests } from "../explain/faults.ts";
import { holdTests } from "../explain/holds.ts";
import { incidentTests } from "../explain/incidents.ts";
import { namespaceTests } from "../explain/namespace.ts";
import { golden, timeless } from "./golden.ts";
import { BUCKET_CRD, stage } from "./stage.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
});
test.after.always(() => cluster?.stop());

/** Repeats a write until the test ends, or the result is called. */
function keepDoing(t, pauseMs: number, write: (round: number) => Promise<unknown>): () => Promise<void> {
  let going = true;
  const done = (async () => {
    for (let round = 0; going; round++) await write(round).then(() => sleep(pauseMs));
  })();
  const stop = (): Promise<void> => {
    going = false;
    return done;
  };
  t.teardown(stop);
  return stop;
}

test.serial(
  "with the operator dead and Ready left over, the waiting edits and the silence show",
  async (t) => {
    const { create, edit, setReady, run, sidecar } = await stage(t, cluster, "dead");
    const operator = await sidecar();
    await create("photos", { name: "photos-v1", retentionDays: 30 });
    await operator.reconcile("photos");
    await setReady("photos");
    await edit("photos", { retentionDays: 90 }, "kubectl-patch");
    await edit("photos", { name: "photos-v2" }, "argocd-controller");

    golden(t, "failed-status", timeless((await run("status buckets")).stdout));
    golden(t, "failed-explain", timeless((await run("explain bucket/photos")).stdout));
    golden(t, "failed-history", timeless((await run("history bucket/photos")).stdout));
    const [item] = JSON.parse((await run("explain bucket/photos -o json")).stdout).items;
    t.deepEqual(
      item.findings.map(({ name, evidence }) => `${name} ${evidence}`),
      [
        "waitingEdits observed",
        "appliedRevision reported",
        "lastRun reported",
        "staleReady observed",
        "silentOperator observed",
      ],
    );
    t.like(item.findings[0].changes[0], {
      path: "spec.name",
      old: "photos-v1",
      manager: "argocd-controller",
    });

    await operator.stop();
    golden(t, "failed-explain-sidecar-down", timeless((await run("explain bucket/photos")).stdout));
  },
);

test.serial(
  "an operator that wakes itself with slow passes is named, by the Lease or by a sample",
  async (t) => {
    const { create, setStatus, run, sidecar } = await stage(t, cluster, "loop");
    const operator = await sidecar();
    await create("logs", { name: "logs" });
    await operator.reconcile("logs");
    keepDoing(t, 1100, () => setStatus("logs", { lastSyncTime: new Date().toISOString() }));
    const looping = (words: string) =>
      eventually(async () => {
        const { stdout } = await run(words);
        return stdout.includes("in a loop") && stdout;
      });

    golden(t, "loop-explain", timeless(await looping("explain bucket/logs")));
    await operator.stop();
    await cluster.kubectl(["delete", "leases", "--all", "-n", operator.namespace]);
    t.regex(
      await looping("explain bucket/logs --sample 7s"),
      /Loop +bucket-operator rewrites status.lastSyncTime, \d\.\d writes/,
    );
  },
);

test.serial("a fight shows the path, both writers and both values, and history folds it", async (t) => {
  const { create, edit, run, sidecar } = await stage(t, cluster, "fight");
  const operator = await sidecar();
  await create("assets", { name: "assets", tier: "standard" });
  await operator.reconcile("assets");
  const stop = keepDoing(t, 200, async () => {
    await edit("assets", { tier: "STANDARD" }, "bucket-operator");
    await operator.reconcile("assets");
    await sleep(200);
    await edit("assets", { tier: "standard" }, "argocd-controller");
    await operator.reconcile("assets");
  });
  await eventually(async () => (await operator.lease()).busy.length > 0);
  await stop();

  const uncounted = (screen: string): string =>
    timeless(screen)
      .replace(/(generation |2-)\d+/g, "$1<n>")
      .replace(/^\d+(?= .* argocd-controller +applied)/m, "<n>")
      .replace(/\d+ times/, "<n> times");
  golden(t, "fight-explain", uncounted((await run("explain bucket/assets")).stdout));
  golden(t, "fight-history", uncounted((await run("history bucket/assets")).stdout));
});

test.serial("a deletion that waits names the finalizer and who added it", async (t) => {
  const { create, patch, get, run, sidecar } = await stage(t, cluster, "stuck");
  const operator = await sidecar();
  await create("tmp", { name: "tmp" });
  await patch("tmp", { metadata: { finalizers: ["demo.example.com/bucket"] } }, "bucket-operator");
  await operator.reconcile("tmp");
  await cluster.kubectl(["delete", "bucket/tmp", "-n", "stuck", "--wait=false"]);
  await operator.reconcile("tmp", "failed", { message: "BucketNotEmpty" });

  golden(t, "deleting-status", timeless((await run("status bucket/tmp")).stdout));
  golden(t, "deleting-explain", timeless((await run("explain bucket/tmp")).stdout));
  // The server sets the timestamp, so only a saved copy can be two days old.
  const saved = await get("tmp");
  saved.metadata.deletionTimestamp = new Date(Date.now() - 49 * 3_600_000).toISOString();
  const { stdout } = await run("explain --local -f -", { input: JSON.stringify(saved) });
  t.regex(stdout, /^Deleting for 2d: waiting for finalizer demo.example.com\/bucket\./);
  t.regex(stdout, /added by bucket-operator/);
});

test.serial("a restored status from a later generation is not Applied", async (t) => {
  const { create, edit, setStatus, run, sidecar } = await stage(t, cluster, "restored");
  await sidecar();
  await create("backup", { name: "backup" });
  await edit("backup", { tier: "cold" });
  await setStatus("backup", {
    observedGeneration: 7,
    conditions: [{ type: "Ready", status: "True", observedGeneration: 7 }],
    lastApplied: { hash: "sha256:0", generation: 2, evidence: "reported" },
  });
  // The sidecar records the edit that it saw a few seconds later.
  await eventually(async () => !(await run("explain bucket/backup")).stdout.includes("no record"));
  golden(t, "restored-status", timeless((await run("status bucket/backup")).stdout));
  golden(t, "restored-explain", timeless((await run("explain bucket/backup")).stdout));
});

test.serial("an object with no status is Unknown, with or without a sidecar", async (t) => {
  const { create, run, sidecar } = await stage(t, cluster, "mute");
  await create("plain", { name: "plain" });
  t.like(JSON.parse((await run("status bucket/plain -o json")).stdout).items, [
    { state: "Unknown", evidence: null },
  ]);
  await sidecar();
  golden(t, "no-status-status", timeless((await run("status")).stdout));
  golden(t, "no-status-explain", timeless((await run("explain bucket/plain")).stdout));
  t.is((await run("diff bucket/plain")).exitCode, 2);
});

test.serial("escape codes in values, messages and Events are text in every format", async (t) => {
  const { create, edit, setReady, get, run, sidecar } = await stage(t, cluster, "escapes");
  const operator = await sidecar();
  const nasty = "\u001b[2J\u009b31m\u202e\r\nx";
  await create("evil", { name: "evil", tier: "a" });
  await operator.reconcile("evil");
  await edit("evil", { tier: nasty });
  await operator.reconcile("evil", "failed", { message: `no such tier ${nasty}` });
  await setReady("evil", "False", { reason: "Broken", message: nasty });
  const involvedObject = {
    kind: "Bucket",
    namespace: "escapes",
    name: "evil",
    uid: (await get("evil")).metadata.uid,
  };
  const event = { apiVersion: "v1", kind: "Event", involvedObject, reason: "Refused", message: nasty };
  const events = await cluster.discovery.forKind("v1", "Event");
  for (const type of ["Warning", "Normal"]) {
    const metadata = { name: type.toLowerCase(), namespace: "escapes" };
    await cluster.client.create(events, { ...event, metadata, type, count: 3 });
  }

  golden(t, "escapes-explain", timeless((await run("explain bucket/evil")).stdout));
  const forms = [
    "status",
    "status -o json",
    "status -o yaml",
    "diff",
    "diff -u",
    "diff -o json",
    "history",
    "explain -o yaml",
  ];
  for (const form of forms) {
    const { stdout } = await run(`${form} bucket/evil`);
    t.notRegex(stdout.replace(/[\n\t]/g, ""), /[\p{Cc}\p{Bidi_Control}]/u, form);
    t.regex(stdout, /\[2J\\u009b31m\\u202e/, form);
  }
  t.is(JSON.parse((await run("status bucket/evil -o json")).stdout).items[0].changes[0].new, nasty);
});

test.serial("status puts the worst first, and history shows failures, gaps and triggers", async (t) => {
  const { create, edit, patch, setReady, run, sidecar } = await stage(t, cluster, "fleet");
  const operator = await sidecar();
  for (const name of ["assets", "held", "photos", "video"]) {
    await create(name, { name, retentionDays: 30 });
    await operator.reconcile(name);
    await setReady(name);
  }
  await create("inferred", { name: "inferred" });
  await setReady("inferred");
  await create("new", { name: "new" });
  await edit("held", { suspend: true, tier: "cold" });
  await edit("photos", { tier: "vault" });
  await operator.reconcile("photos", "failed", { message: "AccessDenied: kms:CreateGrant" });
  await edit("video", { tier: "cold" });
  await operator.reconcile("video", "pending", { progress: "op-7f3a" });

  await edit("assets", { name: "asets" });
  await operator.reconcile("assets", "failed", { message: "name taken" });
  await edit("assets", { name: "assets" });
  await edit("assets", { retentionDays: 60 });
  await edit("assets", { retentionDays: 90 }, "argocd-controller");
  await operator.reconcile("assets");
  await patch(
    "assets",
    { metadata: { annotations: { "kubectl-reconcile.dev/requestedAt": "now" } } },
    "kubectl",
  );
  t.regex((await run("explain bucket/assets")).stdout, /^Applied, but a trigger is unanswered\./);
  await operator.reconcile("assets");
  await setReady("assets");
  await eventually(async () => (await run("history bucket/inferred")).stdout.includes("applied (inferred)"));

  golden(t, "fleet-status", timeless((await run("status")).stdout));
  golden(t, "fleet-history", timeless((await run("history bucket/assets")).stdout));
  golden(
    t,
    "fleet-explain-paused",
    timeless((await run("explain bucket/held")).stdout).replace(/Operator .*\n/, ""),
  );
  t.regex(
    (await run("explain bucket/photos")).stdout,
    /^Failed: AccessDenied: kms:CreateGrant\. Last reported/,
  );
});

test.serial("explain says when an edit was ignored, and when it was undone", async (t) => {
  const { create, edit, run, sidecar } = await stage(t, cluster, "futile");
  const operator = await sidecar();
  await create("docs", { name: "docs", tier: "standard" });
  await operator.reconcile("docs");
  const verdict = async (): Promise<string> =>
    timeless((await run("explain bucket/docs")).stdout).split("\n")[0];

  await edit("docs", { description: "manuals" });
  t.is(await verdict(), "Applied. Your edit to spec.description is ignored by this operator's rules.");
  await edit("docs", { tier: "cold" });
  await operator.reconcile("docs");
  t.is(await verdict(), "Applied.");
  await edit("docs", { tier: "standard" }, "argocd-controller");
  await operator.reconcile("docs");
  t.is(
    await verdict(),
    "Applied, but your edit was undone: argocd-controller set spec.tier back after <age>.",
  );
});

test.serial("an inferred baseline gives a diff, and does not keep a failing object Applied", async (t) => {
  const { create, edit, setReady, run, sidecar } = await stage(t, cluster, "unmodified");
  await sidecar();
  const item = async () => JSON.parse((await run("status bucket/old -o json")).stdout).items[0];
  await create("old", { name: "old", tier: "a" });
  await setReady("old");
  await eventually(async () => (await run("diff bucket/old")).exitCode === 0);
  t.like(await item(), { state: "Applied", evidence: "inferred", appliedGeneration: 1 });

  await setReady("old", "False", { reason: "Lost" });
  t.like(await item(), { state: "Failed", evidence: "inferred", changes: [] });
  await edit("old", { tier: "b" });
  t.like(await item(), { state: "Pending", changes: [{ path: "spec.tier", old: "a", new: "b" }] });

  await setReady("old", "False", { reason: "NoSuchTier" });
  const revisions = async () =>
    JSON.parse((await run("history bucket/old -o json")).stdout).items[0].revisions;
  // Only a row from the record has a hash.
  await eventually(async () => (await revisions()).some(({ generation, hash }) => generation === 2 && hash));
  t.deepEqual(
    (await revisions()).map(({ generation, outcome }) => `${generation} ${outcome}`),
    ["2 failed", "1 applied"],
  );
  await edit("old", { tier: "a" });
  await setReady("old");
  await eventually(async () => (await revisions())[0].generation === 3);
  golden(t, "inferred-history", timeless((await run("history bucket/old")).stdout));
});

incidentTests(() => cluster);
faultTests(() => cluster);
holdTests(() => cluster);
namespaceTests(() => cluster);
