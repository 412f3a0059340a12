// Each fault waits until it has seen its own effect, so one that misses fails the run.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { execa } from "execa";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { eventually } from "../harness/eventually.ts";
import type { FaultAction, SeenRequest } from "../harness/proxy.ts";
import { installSidecar } from "../harness/sidecar.ts";
import { widgetCrd } from "../sidecar/rig.ts";
import { NAMES } from "./users.ts";
import { PATIENCE, type World } from "./world.ts";

/** Resolves once the fault is in effect, with what ends it, if anything has to. */
export type Fault = (world: World) => Promise<(() => unknown) | undefined>;

/** Users go on through the fault and stop before it ends, so that no later edit covers for one that was lost. */
export async function suffer(world: World, fault: Fault): Promise<void> {
  world.users.start();
  const { successes } = world.operator;
  await eventually(() => world.operator.successes >= successes + 8, PATIENCE);
  world.operator.refusals.length = 0;
  world.rig.forgetRequests();
  const end = await fault(world);
  await world.users.make(8);
  await world.users.stop();
  await end?.();
}

const isList = ({ path, watch }: SeenRequest): boolean => !watch && path.endsWith("/widgets");
const isRecordWrite = ({ method, path }: SeenRequest): boolean =>
  method !== "GET" && path.includes("/reconcilerecords");
const saw = ({ rig }: World, match: (request: SeenRequest) => boolean) =>
  eventually(() => rig.proxy.requests.some(match), PATIENCE);
const refused = ({ operator }: World, message: RegExp) =>
  eventually(() => operator.refusals.some((text) => message.test(text)), PATIENCE);
const logged = ({ rig }: World, message: RegExp) =>
  eventually(() => rig.logged(message).length > 0, PATIENCE);

async function assertAlive({ sidecar }: World): Promise<void> {
  assert.equal((await fetch(`${sidecar.metricsUrl}/healthz`)).status, 200);
  await eventually(() => sidecar.metric("problems"));
}

/** Just as the API server takes a write to a record, so that the sidecar never hears of it. */
async function killMidWrite({ rig, sidecar }: World): Promise<void> {
  let killed: Promise<number | undefined> | undefined;
  const when = (request: SeenRequest): boolean => isRecordWrite(request) && request.method !== "DELETE";
  const lift = rig.proxy.fault({
    action: "lose-reply",
    when,
    onAnswer: () => (killed ??= sidecar.stop("SIGKILL")),
  });
  await eventually(() => killed !== undefined);
  lift();
  assert.equal(await killed, undefined);
}

/** Does it to one in three of the matching requests. */
function often(actions: FaultAction[], when = (_: SeenRequest) => true): Fault {
  return async ({ rig, dice, operator }) => {
    const hits = actions.map(() => 0);
    const lifts = actions.map((action, index) =>
      rig.proxy.fault({
        action,
        when: (seen) => when(seen) && dice.oneIn(3 * actions.length) && ++hits[index],
      }),
    );
    rig.proxy.resetWatches();
    await eventually(
      () => hits.every((count) => count >= 12 / actions.length) && operator.refusals.length > 0,
      PATIENCE,
    );
    return () => lifts.map((lift) => lift());
  };
}

function corrupt(from: number, effect: (world: World) => unknown): Fault {
  return async (world) => {
    const { dataDir } = world.sidecar;
    assert.equal(await world.sidecar.stop(), 0);
    const file = join(dataDir, "cache.sqlite");
    writeFileSync(file, readFileSync(file).fill("garbage!", from));
    await world.startSidecar({ dataDir });
    await effect(world);
    await logged(world, /^synced/);
    assert.ok(!readFileSync(file).includes("garbage!"));
  };
}

/** Edits one object's record, sees that object refused while others go on, and at the end restores it. */
function tamper(edit: (spec) => object, message: RegExp): Fault {
  return async (world) => {
    const { rig, operator, dice } = world;
    const { client } = rig.cluster;
    const { name, original, edited } = await eventually(async () => {
      const name = dice.pick(NAMES);
      const original = await rig.stored(name);
      const spec = { ...original.spec, ...edit(original.spec) };
      return { name, original, edited: await client.replace(RECORD_TYPE, { ...original, spec }) };
    });
    await eventually(() =>
      assert.rejects(rig.begin(name), { code: "unavailable", message }).then(() => true),
    );
    const { successes } = operator;
    await eventually(() => operator.successes >= successes + 3);
    return async () => {
      assert.equal((await rig.stored(name)).metadata.resourceVersion, edited.metadata.resourceVersion);
      await client.replace(RECORD_TYPE, { ...edited, spec: original.spec });
    };
  };
}

const IN_TMPFS = 'mount -t tmpfs -o size=16m tmpfs "$0" && exec "$@"';

/** These touch only their own world. */
export const LOCAL_FAULTS: Record<string, Fault> = {
  async "stalled watches"(world) {
    await eventually(async () => !(await world.sidecar.metric("problems")));
    const restarts = await world.sidecar.metric("watch_restarts_total");
    world.rig.proxy.stallWatches();
    return () =>
      eventually(async () => (await world.sidecar.metric("watch_restarts_total")) > restarts, PATIENCE);
  },

  async "kill -9"(world) {
    for (let round = 0; round < 2; round++) {
      await killMidWrite(world);
      await world.startSidecar({ dataDir: world.sidecar.dataDir });
    }
    await killMidWrite(world);
    return () => world.startSidecar({ dataDir: world.sidecar.dataDir });
  },

  async "kill -9 and a lost disk"(world) {
    await killMidWrite(world);
    await world.startSidecar();
    await killMidWrite(world);
    return () => world.startSidecar();
  },

  async "a change of leader"(world) {
    const old = world.sidecar;
    await world.startSidecar();
    await eventually(
      async () => (await world.sidecar.metric("lease_held")) && !(await old.metric("lease_held")),
    );
    return async () => assert.equal(await old.stop(), 0);
  },

  "a corrupt SQLite header": corrupt(0, () => {}),
  // The first pages hold the schema and the settings, so the file opens and fails later.
  // The first four pages are read when the file is opened, and damage there is met before any call.
  "corrupt SQLite pages": corrupt(4 * 4096, (world) => logged(world, /SQLite cache .* malformed/)),

  async "a full disk"(world) {
    const dataDir = await mkdtemp(join(world.rig.cluster.dir, "tmpfs-"));
    await world.sidecar.stop();
    // The mount is the sidecar's alone, and goes with it.
    await world.startSidecar({
      dataDir,
      wrapper: ["unshare", "--map-root-user", "--mount", "sh", "-c", IN_TMPFS, dataDir],
    });
    await logged(world, /^synced/);
    const filler = `/proc/${world.sidecar.pid}/root${dataDir}/filler`;
    assert.throws(() => writeFileSync(filler, Buffer.alloc(16 << 20)), { code: "ENOSPC" });
    await refused(world, /disk is full.*free space/);
    await assertAlive(world);
    return async () => {
      rmSync(filler);
      await logged(world, /^recovered/);
    };
  },

  async "a disk that fails writes"(world) {
    const limit = (bytes: string) => execa("prlimit", [`--pid=${world.sidecar.pid}`, `--fsize=${bytes}:`]);
    await limit("1");
    await refused(world, /I\/O error.*free space/);
    await assertAlive(world);
    return () => limit("unlimited");
  },

  "429": often([{ status: 429, retryAfter: 1 }, { status: 429 }]),
  "5xx": often([
    { status: 500 },
    { status: 502, body: "<html>Bad Gateway</html>" },
    { status: 504 },
    "reset",
  ]),
  "requests that hang": often(["stall"], ({ watch }) => !watch),
  "a gateway's own 200": often(["", "{}\n", "<html>\n"].map((body) => ({ status: 200, body }))),

  async "lost replies"(world) {
    const some = await often(["lose-reply"])(world);
    // From here the sidecar hears of its writes only through its watch.
    const all = world.rig.proxy.fault({ action: "lose-reply", when: isRecordWrite });
    return async () => {
      await eventually(() => world.operator.idle);
      some();
      all();
    };
  },

  async "a rotated token"(world) {
    const { cluster, operator } = world.rig;
    await cluster.kubectl(["delete", "serviceaccount", "-n", operator, operator]);
    await saw(world, ({ status }) => status === 401);
    await refused(world, /refused your credentials/);
    world.rig.proxy.resetWatches();
    await assertAlive(world);
    return () => world.renewToken();
  },

  async "rights revoked and restored"(world) {
    const { cluster, operator, resource, proxy } = world.rig;
    await cluster.kubectl(["delete", "clusterrolebinding", `${operator}-subjects`]);
    await refused(world, /cannot get resource "widgets"/);
    await cluster.kubectl(["delete", "rolebinding", "-n", operator, `${operator}-records`]);
    await saw(world, ({ path, status }) => path.includes("/reconcilerecords") && status === 403);
    // An open watch outlives its right.
    proxy.resetWatches();
    await saw(world, ({ watch, status }) => watch && status === 403);
    await assertAlive(world);
    return () => installSidecar(cluster, { operator, track: [resource] });
  },

  async "a tracked CRD deleted and reinstalled"(world) {
    const { cluster, resource, group } = world.rig;
    await cluster.kubectl(["delete", "crd", resource, "--timeout=150s"]);
    await eventually(() => world.sidecar.logs.some(({ source }) => source === resource));
    await assertAlive(world);
    await cluster.apply(widgetCrd(group));
  },

  "a record edited by hand": tamper(({ state }) => ({ state: state.slice(0, -9) }), /is damaged; restore it/),
  "a record of a newer format": tamper(() => ({ format: 99 }), /has format 99.*upgrade/),
};

/** These touch every world on the control plane. */
export const CLUSTER_FAULTS: Record<string, Fault> = {
  async "an API server restart"(world) {
    await world.rig.cluster.restartApiServer(async () => {
      await logged(world, /cannot reach the cluster/);
      await assertAlive(world);
    });
  },

  async compaction(world) {
    const { cluster, proxy } = world.rig;
    const lift = proxy.fault({ action: "reset", when: ({ watch }) => watch });
    proxy.resetWatches();
    return async () => {
      world.rig.forgetRequests();
      await cluster.etcd.compact();
      if (world.watchCache) await cluster.restartApiServer();
      lift();
      await saw(world, isList);
      assert.deepEqual(world.rig.logged(/too old/), []);
    };
  },
};
