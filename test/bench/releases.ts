// One fleet of 1,000 objects goes through good and bad releases, while the operator and the sidecar are killed.
// Each figure has a bound, and the group fails if it is passed.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import { type RolloutReport, rolloutStateOf } from "../../lib/rollout/report.ts";
import { BUCKETS } from "../examples/rig.ts";
import { Dice } from "../faults/dice.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { pluginCommand } from "../harness/programs.ts";
import { createBuckets, editBuckets, forEach, NAMESPACES, OPERATOR, refOf, withCluster } from "./fleet.ts";
import { type Figure, ratio } from "./measure.ts";
import { accountEnv, buildGo } from "./operators.ts";
import { PATIENCE, type Release, ReleasePod, VICTIMS } from "./release-pod.ts";
import { runCases, size } from "./sizes.ts";

const FLEET = size(1_000);
const MOST_REACHED = 5;
const SEED = process.env.SEED ?? "releases";
const dice = new Dice(SEED);

type Stage = { cluster: ControlPlane; pod: ReleasePod; version: number };

export function benchReleases(): Promise<Figure[]> {
  return withCluster(async (cluster) => {
    const pod = new ReleasePod({
      cluster,
      program: await buildGo("release", "manager"),
      env: await accountEnv(cluster),
    });
    const stage = { cluster, pod, version: 1 };
    try {
      const adopted = await adopt(stage);
      const results = await runCases({
        fails: () => badRelease(stage, "fails for every object", "-fails=."),
        "not ready": () => badRelease(stage, "never becomes ready", "-not-ready"),
        good: () => goodRelease(stage),
        manual: () => manualRelease(stage),
        some: () => failsForSome(stage),
        lost: () => loseRecords(stage),
      });
      return [adopted, ...Object.values(results).flat()];
    } finally {
      await pod.stop();
    }
  });
}

async function adopt({ cluster, pod }: Stage): Promise<Figure> {
  await forEach(NAMESPACES, (index) => setPassword(cluster, index, "first"));
  await createBuckets(cluster, FLEET);
  await editBuckets(cluster, FLEET / 4, 7);
  await forEach(FLEET, (index) => {
    const status = { observedGeneration: index < FLEET / 4 ? 2 : 1 };
    const options = { type: "merge", subresource: "status", fieldManager: "old-operator" } as const;
    return cluster.client.patch(BUCKETS, refOf(index), { status }, options);
  });
  await underFire(pod, { flags: ["-done-if"] }, FLEET);
  await eventually(
    async () => (await pod.sidecar?.metric("objects", { state: "Applied" })) === FLEET,
    PATIENCE,
  );
  return atMost(0, "A live fleet moves onto steps: seeds that run", pod.ran("seed").size);
}

async function badRelease({ pod, version }: Stage, what: string, flag: string): Promise<Figure[]> {
  await underFire(pod, { flags: ["-version=bad", flag] });
  await eventually(() => pod.ran("restart").size > 0, PATIENCE);
  // The new pod has to find the places that are taken.
  await pod.kill("pod");
  await pod.reported(({ inFlight, maxInFlight }) => inFlight >= maxInFlight);
  await eventually(() => pod.ran("restart").size >= 3, PATIENCE);
  await pod.stop();
  const reached = [...pod.ran("restart")];
  await underFire(pod, { flags: [`-version=${version}`] });
  await pod.reported(isThrough);
  const mended = pod.ran("restart");
  assert.deepEqual([...mended].sort(), reached.sort(), "a rollback runs on the objects that were reached");
  return [
    atMost(MOST_REACHED, `A release ${what}: objects reached`, reached.length),
    atMost(MOST_REACHED, "  its rollback runs on those, and no other", mended.size),
  ];
}

/** Nothing is killed here, as the two times would not compare. */
async function goodRelease(stage: Stage): Promise<Figure[]> {
  const { pod } = stage;
  const timeOf = async (rollout: string): Promise<number> => {
    await pod.deploy({ rollout, flags: [`-version=${++stage.version}`, "-takes=100ms"] });
    await eventually(() => pod.ran("restart").size === FLEET, PATIENCE);
    const ms = performance.now() - pod.startedAt;
    await pod.reported(isThrough);
    return ms;
  };
  // In this order neither gains from what the other has warmed up.
  const total = { paced: 0, immediate: 0 };
  for (const rollout of ["paced", "immediate", "immediate", "paced"] as const)
    total[rollout] += await timeOf(rollout);
  return [ratio("A good release, paced over immediate", total.paced / 2, total.immediate / 2)];
}

async function manualRelease(stage: Stage): Promise<Figure[]> {
  const { cluster, pod } = stage;
  const plugin = (...args: string[]) => execa(...pluginCommand(args), { env: cluster.env });
  await underFire(pod, { rollout: "manual", flags: [`-version=${++stage.version}`] });
  await pod.reported(({ rollouts }) => rollouts[0]?.held === FLEET);
  type Item = { name: string; steps: { name: string }[] };
  const { items } = JSON.parse((await plugin("status", "buckets", "-A", "-o", "json")).stdout) as {
    items: Item[];
  };
  const owed = items.flatMap(({ name, steps }) => steps.map((step) => `${step.name} ${name}`));

  const rotatedAt = performance.now();
  await setPassword(cluster, 0, "second");
  await eventually(() => pod.ran("password").size === FLEET / NAMESPACES, PATIENCE);
  const rotationMs = performance.now() - rotatedAt;
  assert.equal(pod.ran("restart").size, 0, "nothing restarts before it is approved");
  await eventually(
    async () => (await pod.sidecar?.metric("objects", { state: "Applied" })) === FLEET,
    PATIENCE,
  );
  pod.ran("password").clear();

  await plugin("approve", "buckets", "--all", "-A");
  await killEach(pod, FLEET);
  await pod.reported(isThrough);
  const ran = ["seed", "restart", "password"].flatMap((step) =>
    [...pod.ran(step)].map((name) => `${step} ${name}`),
  );
  assert.deepEqual(ran.sort(), owed.sort(), "what status says is owed is what runs");
  return [
    {
      name: "Manual: steps that ran, over those that status showed",
      value: ran.length / owed.length,
      from: `${ran.length} steps`,
    },
    {
      name: "  a Secret rotates meanwhile: seconds until its step has run",
      value: rotationMs / 1000,
      from: `${FLEET / NAMESPACES} objects`,
    },
  ];
}

async function failsForSome(stage: Stage): Promise<Figure[]> {
  const { pod } = stage;
  const broken = Math.ceil(FLEET / 100);
  await underFire(pod, { flags: [`-version=${++stage.version}`, "-fails=07$"] }, FLEET);
  const { rollouts } = await pod.reported(
    (report) => rolloutStateOf(report) === "stopped" && report.rollouts[0]?.waiting === 0,
  );
  assert.deepEqual([rollouts[0]?.done, rollouts[0]?.failed], [FLEET - broken, broken]);
  return [
    {
      name: `A release fails for ${broken} objects: those that are done`,
      value: FLEET - broken,
      from: `of ${FLEET}`,
    },
  ];
}

async function loseRecords({ cluster, pod, version }: Stage): Promise<Figure[]> {
  await pod.stop();
  await cluster.kubectl([
    "delete",
    "--raw",
    `/apis/${RECORD_TYPE.group}/${RECORD_TYPE.version}/namespaces/${OPERATOR}/${RECORD_TYPE.plural}`,
  ]);
  assert.deepEqual(await cluster.client.list(RECORD_TYPE), []);
  await underFire(pod, { flags: [`-version=${version}`] });
  const doubts = { step: "seed", why: "doubt" };
  await eventually(async () => (await pod.sidecar?.metric("held_steps", doubts)) === FLEET, PATIENCE);
  return [atMost(0, "The records are lost: seeds that run", pod.ran("seed").size)];
}

async function underFire(pod: ReleasePod, release: Release, restarts = 0): Promise<void> {
  await pod.deploy(release);
  await killEach(pod, restarts);
}

/** The operator, the sidecar and the whole pod, in any order. The kills are spread over that many restarts. */
async function killEach(pod: ReleasePod, restarts: number): Promise<void> {
  for (const [index, victim] of dice.shuffle([...VICTIMS]).entries()) {
    const after = Math.floor((restarts * (index + dice.below(100) / 100)) / (VICTIMS.length + 1));
    await eventually(() => pod.ran("restart").size >= after, PATIENCE);
    if (restarts === 0) await sleep(dice.below(3_000));
    await pod.kill(victim);
  }
}

function isThrough(report: RolloutReport): boolean {
  return rolloutStateOf(report) === "through";
}

function atMost(bound: number, name: string, value: number): Figure {
  assert.ok(value <= bound, `${name}: ${value}, and at most ${bound} may; the seed is ${SEED}`);
  return { name, value, from: `of ${FLEET}` };
}

function setPassword(cluster: ControlPlane, index: number, password: string): Promise<unknown> {
  const metadata = { namespace: refOf(index).namespace, name: "password" };
  return cluster.apply({ apiVersion: "v1", kind: "Secret", metadata, stringData: { password } });
}
