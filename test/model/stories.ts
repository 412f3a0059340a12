import fc from "fast-check";
import { PAUSED_ANNOTATION, WINDOW_ANNOTATION } from "../../lib/api/annotations.ts";
import { PLANNER } from "../../lib/plan/planner.ts";
import { GRACE_MS, NOTE, RULES } from "./cluster.ts";
import { LIMITS, World } from "./world.ts";

const pick = (choices, n: number) => choices[n % choices.length];

async function work(world: World, pod, goOn: (steps: number) => boolean): Promise<void> {
  for (let steps = 1; await pod.step(); steps++) {
    await world.check();
    if (!goOn(steps)) return;
  }
}

function catchUp(pod): void {
  pod.watch(Infinity);
  pod.sidecar.watchObjects(Infinity);
  pod.sidecar.watchRecords(Infinity);
  pod.sidecar.evaluate();
}

/** What moves by itself in a healthy system, each with its weight. `n` is 0 to 11. */
const PROGRESS = {
  work: [6, (world, pod, n) => work(world, pod, (steps) => steps <= n % 6)],
  plan: [4, (world, pod) => work(world, pod, () => pod.run && !pod.run.plan)],
  reconcile: [4, (world, pod) => work(world, pod, () => pod.run)],
  catchUp: [4, (_, pod) => catchUp(pod)],
  create: [1, ({ cluster }) => cluster.create()],
  cache: [2, (_, pod, n) => pod.watch(pick([9, 9, 1], n))],
  cacheObject: [2, (_, pod, n) => pod.sidecar.watchObjects(pick([9, 9, 1], n))],
  cacheRecord: [1, (_, pod, n) => pod.sidecar.watchRecords(pick([9, 9, 1], n))],
  evaluate: [2, (_, pod) => pod.sidecar.evaluate()],
  backgroundWrite: [1, (_, pod) => pod.sidecar.backgroundWrite()],
  rest: [1, (world) => world.rest()],
  land: [1, (world) => world.land()],
  complete: [1, (world) => world.completeOperation()],
};

/** What users and faults do. There are few values, so that reverts are common. */
const EVENTS = {
  rename: [4, ({ cluster }, _, n) => cluster.edit({ name: pick(["a", "b", "c"], n) })],
  editUsers: [2, ({ cluster }, _, n) => cluster.edit({ users: pick(["ann", "bob"], n) })],
  editIgnored: [1, ({ cluster }, _, n) => cluster.edit({ description: `text ${n}` })],
  annotate: [4, ({ cluster }, _, n) => cluster.annotate(NOTE, pick(["x", "y"], n))],
  newInputs: [
    1,
    (world, _, n) => {
      world.inputs = { release: pick(["1", "2"], n) };
      world.leader.queued = world.other.queued = true;
    },
  ],
  trigger: [2, (world) => world.trigger()],
  delete: [1, ({ cluster }) => cluster.startDeletion()],
  forceDelete: [1, ({ cluster }) => cluster.remove()],
  spuriousWake: [
    2,
    (_, pod) => {
      pod.queued = true;
    },
  ],
  slowCloud: [
    2,
    (world, _, n) => {
      world.slowCloud = n % 3 < 2;
    },
  ],
  cloudError: [3, (_, pod, n) => pod.interrupt("cloud", { cleaned: n % 2 === 1 })],
  loseReply: [
    3,
    (world, pod, n) => {
      world.tries = pick([2, 1], n);
      world.lateWrites = n % 3 === 2;
      return pod.interrupt("call");
    },
  ],
  failOperation: [1, (world) => world.completeOperation("failed")],
  repeatFinish: [2, (_, pod) => pod.repeatFinish()],
  crashOperator: [1, (_, pod) => pod.alive && pod.start()],
  crashSidecar: [2, (_, pod, n) => pod.restartSidecar(pick(["nothing", "sqlite", "all"], n))],
  losePod: [
    1,
    async (_, pod) => {
      await pod.restartSidecar("all");
      if (pod.alive) await pod.start();
    },
  ],
  replacePod: [2, (world, pod) => world.replaceCleanly(pod)],
  editUnnamed: [1, ({ cluster }, _, n) => cluster.edit({ unnamed: pick(["p", "q"], n) })],
  failOver: [2, (world) => world.failOver()],
  wait: [3, (world, _, n) => world.wait(pick([1_000, GRACE_MS / 2, GRACE_MS], n))],
  fallDue: [
    2,
    async (world) => {
      await world.wait(RULES.resyncAfterMs * 1.5);
      catchUp(world.leader);
    },
  ],
};
/** What only an operator with steps meets. */
const STEP_EVENTS = {
  editComment: [2, ({ cluster }, _, n) => cluster.edit({ comment: pick(["c", "d"], n) })],
  newVersion: [
    1,
    (world, _, n) => {
      world.version = pick(["1", "2"], n);
      world.leader.queued = world.other.queued = true;
    },
  ],
  triggerStep: [2, (world) => world.trigger(["access"])],
  pause: [2, ({ cluster }, _, n) => cluster.annotate(PAUSED_ANNOTATION, pick(["true", "false"], n))],
  terminalError: [2, (_, pod) => pod.interrupt("cloud", { terminal: true })],
  window: [
    3,
    ({ cluster }, _, n) => cluster.annotate(WINDOW_ANNOTATION, pick(["manual", "manual", undefined], n)),
  ],
  approve: [2, (world) => world.approve()],
  dropStep: [2, (world, _, n) => world.deploy({ dropsAccess: n % 2 === 0 })],
  addPath: [1, (world, _, n) => world.deploy({ addsPath: n % 2 === 0 })],
  addCheck: [1, (world, _, n) => world.deploy({ hasCheck: n % 3 < 2 })],
  unreadableInput: [
    2,
    (world) => {
      world.failsToRead = true;
      world.leader.queued = true;
    },
  ],
  // Chance alone seldom leads to a doubt.
  takeBackHalfway: [
    2,
    async (world, pod, n) => {
      const users = world.cluster.live.object?.spec.users;
      world.cluster.edit({ users: "cy" });
      catchUp(pod);
      await work(world, pod, (steps) => steps < 60 && !world.cloud.access?.halfDone);
      await pod.interrupt("cloud");
      world.cluster.edit({ users });
      if (n % 2 === 1) world.deploy({ hasCheck: true });
    },
  ],
  oldToken: [2, (world, _, n) => world.putBackToken(n)],
  loseAccess: [
    1,
    (world) => {
      Object.assign(world.cloud, { access: undefined, lostAccess: true });
      world.leader.queued = world.other.queued = true;
    },
  ],
};
const STEPS = { ...PROGRESS, ...EVENTS, ...STEP_EVENTS };

function stories(names: string[]) {
  const step = fc.tuple(
    fc.constantFrom(...names.flatMap((name) => Array(STEPS[name][0]).fill(name))),
    fc.constantFrom("leader", "leader", "other"),
    fc.nat(11),
  );
  return fc.array(step, { maxLength: 150, size: "max" });
}

/** Each story draws on only some kinds of event, as a restart every few steps would heal what a subtler fault breaks. */
export function storiesOf(events?: string[], withSteps = false) {
  const chosen = events
    ? fc.constant(events)
    : fc.subarray(Object.keys({ ...EVENTS, ...(withSteps && STEP_EVENTS) }), { minLength: 2, maxLength: 8 });
  return chosen.chain((names) => stories([...Object.keys(PROGRESS), ...names]));
}

/** Throws at the first broken invariant. A story is a list of `[step, pod, n]`. */
export async function play(story, planner = PLANNER, limits = LIMITS, withSteps = false): Promise<World> {
  const world = new World(planner, limits, withSteps);
  try {
    await world.leader.start();
    for (const [name, pod = "leader", n = 0] of story) {
      await STEPS[name][1](world, world.other.alive ? world[pod] : world.leader, n);
      await world.check();
    }
    await world.settle();
    return world;
  } finally {
    for (const { sidecar } of [world.leader, world.other]) sidecar.close();
  }
}
