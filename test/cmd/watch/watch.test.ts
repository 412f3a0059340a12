import { setTimeout as sleep } from "node:timers/promises";
import test from "ava";
import { looksLike } from "../../../lib/loops/activity.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { startProxy } from "../../harness/proxy.ts";
import { annotation, applied } from "../buckets.ts";
import { running } from "../running.ts";
import { golden, timeless } from "../screens/golden.ts";
import { BUCKET_CRD, stage } from "../screens/stage.ts";
import { inTerminal } from "./terminal.ts";

const ESCAPES = "\u001b]0;owned\u0007\u001b[2J";
const RESTORED = { raw: false, screen: "$ an earlier command" };
const [DOWN, ESCAPE] = ["\u001b[B", "\u001b"];

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
});
test.after.always(() => cluster?.stop());

/** Writes until the test ends. */
function repeat(t, everyMs, write) {
  const stop = new AbortController();
  const loop = (async () => {
    for (let pass = 0; !stop.signal.aborted; pass++) await Promise.all([write(pass), sleep(everyMs)]);
  })();
  t.teardown(() => {
    stop.abort();
    return loop;
  });
}

async function loopAndFight(t, s) {
  for (const name of ["logs", "assets", "keys", "calm"]) await s.create(name, { name });
  const writer = (pass) => ["argocd-controller", "bucket-operator"][pass % 2];
  repeat(t, 1200, () => s.setStatus("logs", { lastSyncTime: new Date().toISOString() }));
  repeat(t, 200, (pass) =>
    s.edit("assets", { tier: ["standard", `STANDARD\u009b`][pass % 2] }, writer(pass)),
  );
  repeat(t, 500, (pass) => s.edit("keys", { password: `hunter${pass % 2}` }, writer(pass)));
  for (const reason of ["Pending", "Creating", "Configuring"]) await s.setReady("calm", "False", { reason });
  await s.setReady("calm");
}

test.serial(
  "the sidecar names a slow loop and a fight on its Lease, without values, and the live view shows them",
  async (t) => {
    const s = await stage(t, cluster, "lease");
    const sidecar = await s.sidecar();
    const view = inTerminal(t, ["watch", "-n", "lease"], cluster.env);
    await loopAndFight(t, s);
    const busy = await eventually(async () => {
      const { busy } = await sidecar.lease();
      return busy.length >= 3 && busy;
    });
    const found = Object.fromEntries(busy.map((each) => [each.name, looksLike(each)]));
    t.deepEqual(Object.keys(found).sort(), ["assets", "keys", "logs"]);
    t.like(found, {
      logs: { pattern: "wakes itself", path: { path: "status.lastSyncTime", writers: ["bucket-operator"] } },
      assets: {
        pattern: "a fight",
        path: { path: "spec.tier", writers: ["argocd-controller", "bucket-operator"] },
      },
    });
    t.true(busy.every(({ writesPerSecond }) => writesPerSecond > 0));
    t.notRegex(JSON.stringify(busy), /standard|hunter/i);

    await view.shows(/^> assets .*\n {2}keys .*\n {2}logs .*in a loop.*\n {2}calm /m);
    view.type("/loop\r");
    await view.shows(/> logs[\s\S]*1\/1$/);
  },
);

test.serial("with no sidecar, watch --summary finds them, with masked and printable values", async (t) => {
  const s = await stage(t, cluster, "sample");
  await loopAndFight(t, s);
  const [table, json, calm] = await Promise.all([
    s.run("watch buckets --summary 10s"),
    s.run("watch bucket/keys --summary 6s -o json --show-secrets"),
    s.run("watch bucket/calm --summary 1s"),
  ]);
  const inOrder = (_, a, b) => [a, b].sort().join(" ⇄ ");
  const [header, ...rows] = timeless(table.stdout)
    .replace(/\d+\.\d/g, "<rate>")
    .replace(/(\S+) ⇄ (\S+)/g, inOrder)
    .split("\n");
  golden(t, "watch-summary", [header, ...rows.sort()].join("\n"));
  const [keys] = JSON.parse(json.stdout).items;
  t.like(keys, { name: "keys", looksLike: "a fight" });
  t.deepEqual(keys.paths[0].values.sort(), ['"hunter0"', '"hunter1"']);
  t.like(calm, { exitCode: 0, stdout: "", stderr: "No loop or fight: 0 writes to 1 object in 1s." });
  t.is((await s.run("watch bucket/nope --summary 1s")).exitCode, 1);
});

test.serial("piped, watch prints a line for each change, and none for other writes", async (t) => {
  const s = await stage(t, cluster, "piped");
  const sidecar = await s.sidecar();
  await s.create("photos", { name: "photos" });
  await sidecar.reconcile("photos");
  const [command, json] = [running(s.run("watch")), running(s.run("watch buckets -o json"))];
  await command.says(/Applied/);
  await json.says(/Applied/);
  await s.setStatus("photos", { lastSyncTime: "now" });
  await s.edit("photos", { tier: "gold", password: "hunter2-hunter2" });
  await command.says(/Pending/);
  await json.says(/Pending/);
  await sidecar.reconcile("photos", "failed", { message: `bad hunter2-hunter2 ${ESCAPES}` });
  await command.says(/Failed/);
  await sidecar.reconcile("photos");
  await command.says(/Applied {2}gen 2/);
  await cluster.kubectl(["delete", "bucket", "photos", "-n", "piped"]);
  for (const each of [command, json]) {
    await each.says(/Gone.*\n/);
    each.stop();
  }
  golden(t, "watch-piped", command.printed.stdout.trimEnd().replace(/^\S+Z/gm, "<time>"));
  const items = json.printed.stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  t.like(items.at(0), { name: "photos", state: "Applied", generation: 1 });
  t.notRegex(json.printed.stdout, /hunter2|[^\n -~]/);
  t.like(await s.run("watch bucket/nope"), { exitCode: 1, stdout: "" });
});

async function board(t, namespace) {
  const { s, sidecar } = await applied(t, cluster, namespace, "archive", "logs", "photos", "video");
  await s.edit("video", { retentionDays: 90, password: "hunter3-hunter3" });
  await s.edit("photos", { tier: ESCAPES });
  await sidecar.reconcile("photos", "failed", {
    message: `AccessDenied: kms:CreateGrant on key 7f3a ${ESCAPES}`,
  });
  return { s, sidecar };
}

test.serial("the live view lists worst first, filters, explains, diffs and resizes", async (t) => {
  await board(t, "view");
  const view = inTerminal(t, ["watch", "-n", "view"], cluster.env);
  golden(t, "watch-list", timeless(await view.shows(/1\/4$/)));

  view.type("\r");
  await view.shows(/^explain bucket\/photos[\s\S]*Failed: AccessDenied.*\\u001b[\s\S]*esc back$/);
  view.type(ESCAPE);
  await view.shows(/1\/4$/);
  view.type(DOWN);
  await view.shows(/> video/);
  view.type("d");
  t.notRegex(await view.shows(/spec.retentionDays +30 → 90[\s\S]*esc back$/), /hunter/);
  view.type("q");
  await view.shows(/2\/4$/);

  view.type("/ARCH\r");
  t.notRegex(await view.shows(/> archive[\s\S]*1\/1$/), /video/);
  view.type(ESCAPE);
  await view.shows(/1\/4$/);

  await view.resize(200, 40);
  await view.shows(
    /^everything in view.*\n.*READY.*\n> photos .*key 7f3a \\u001b\]0;owned(.*\n){36}.{197}1\/4$/,
  );
  await view.resize(50, 6);
  view.type("G");
  await view.shows(/^.*1 Failed.*\n.*NAME.*\n {2}archive.*\n> logs.*\n.*$/);

  view.type("q");
  const ended = await view.ended();
  t.like(ended, { exitCode: 0, ...RESTORED });
  t.false(ended.stdout.includes("\u001b]0;"));
  t.false(ended.stdout.includes("\u001b[3J"));
});

test.serial(
  "the live view asks before it triggers, and triggers the object that it asked about",
  async (t) => {
    const { s, sidecar } = await board(t, "keys");
    const triggered = async (name) => Boolean(await annotation(s, name));
    const view = inTerminal(t, ["watch", "buckets", "-n", "keys"], cluster.env);
    await view.shows(/1\/4$/);
    view.type("tyj");
    await view.shows(/> video/);
    view.type("t");
    await view.shows(/Trigger bucket\/video in keys\? \[y\/N\]$/);
    view.type("\r");
    await view.shows(/2\/4$/);
    t.deepEqual([await triggered("photos"), await triggered("video")], [false, false]);

    view.type("t");
    await view.shows(/y\/N/);
    await sidecar.reconcile("video");
    await view.shows(/logs.*\n> video +Applied/);
    view.type("y");
    await view.shows(/video .*a trigger is unanswered[\s\S]*bucket\/video in keys triggered/);
    t.deepEqual([await triggered("archive"), await triggered("video")], [false, true]);
    view.type("\u0003");
    t.like(await view.ended(), { exitCode: 0, ...RESTORED });
  },
);

test.serial(
  "the live view says when it is not up to date, and restores the terminal when killed",
  async (t) => {
    const s = await stage(t, cluster, "outage");
    const proxy = await startProxy(cluster);
    t.teardown(() => proxy.stop());
    const view = inTerminal(t, ["watch", "buckets", "-n", "outage"], {
      ...cluster.env,
      KUBECONFIG: proxy.kubeconfig,
    });
    await view.shows(/Nothing to show yet/);
    // The list is drawn before the watch opens, and one that is still opening would escape both faults.
    await eventually(() => proxy.requests.some(({ watch, status }) => watch && status));
    const lift = proxy.fault({ action: "reset" });
    proxy.resetWatches();
    await view.shows(/Not up to date/);
    await s.create("photos", { name: "photos" });
    lift();
    await view.shows(/> photos(?![\s\S]*Not up to date)[\s\S]*1\/1$/);
    view.kill("SIGTERM");
    t.like(await view.ended(), { exitCode: 143, ...RESTORED });
  },
);

test.serial("Ctrl-Z gives the terminal back, and the live view takes it again when resumed", async (t) => {
  await board(t, "suspend");
  const view = inTerminal(t, ["watch", "buckets", "-n", "suspend"], cluster.env);
  await view.shows(/1\/4$/);
  view.type("\u001a");
  await eventually(() => view.written().includes("\u001b[?1049l"));
  view.type("j");
  await view.shows(/^buckets in suspend[\s\S]*2\/4$/);
  view.type("q");
  const { modes, ...ended } = await view.ended();
  t.deepEqual(modes.slice(0, 3), [true, false, true]);
  t.like(ended, { exitCode: 0, ...RESTORED });
});
