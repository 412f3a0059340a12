// An operator with steps. Its pass is the TypeScript library's own, which test/contract holds to the same contract as
// the other libraries. Only the steps, the clean-up and the way to the sidecar are the model's.
import { isDeepStrictEqual } from "node:util";
import { SidecarError } from "../../lib/operator/endpoint.ts";
import { Scheme } from "../../lib/operator/scheme.ts";
import { Pass } from "../../lib/operator/steps/pass.ts";
import { pending, TerminalError } from "../../lib/operator/steps/step.ts";
import { CloudError, Unavailable } from "./call.ts";
import { accessFor, bucketFor, keyOf } from "./cloud.ts";
import { NOTE } from "./cluster.ts";

// A pass sends a checkpoint once a second has passed. The model chooses that itself, so that a story always plays alike.
performance.now = () => 0;

/** A step breaks what it works on before it mends it, so a run that is cut short, or comes late, shows at the end. */
const HALF_DONE = { halfDone: true };

/** Returns whether to requeue. */
export async function* reconcileSteps(world, run, calls) {
  const { object } = run;
  const { outcome } = yield* drive((perform) => {
    const planner = {
      begin: (request) => perform(() => calls.begin(request)),
      async finish({ attempt: _, ...report }) {
        const reply = await perform(() => calls.finish(report));
        if (!reply) throw new SidecarError("superseded", { status: 409, code: "superseded" });
        return reply;
      },
      wantsEveryStep: world.steps % 2 === 0,
    };
    return new Pass(declarationOf(world, run, perform), planner, {
      object,
      storeResults: async () => {},
    }).run();
  });
  if (outcome === "done" && object.metadata.deletionTimestamp) {
    yield;
    world.removeFinalizer(object.metadata.uid);
  }
  return !["done", "held", "paused", "stalled"].includes(outcome);
}

/** No step names `spec.unnamed`, though `storage` uses it. */
function declarationOf(world, run, perform) {
  const { cloud, object } = run;
  const { version, release } = world;
  run.version = version;
  const effect = (change): void => {
    cloud.noteEffect(keyOf(object), world.steps);
    change();
  };
  const step = (name, work, rest) => ({
    name,
    readers: new Map(),
    run: (_, why) => perform(() => work(why)),
    ...rest,
  });

  function* storage({ progress }) {
    const { plannedAt } = run;
    const makeBucket = (): void => {
      effect(() => cloud.buckets.set(object.spec.name, bucketFor(object, run.inputs)));
      cloud.plannedAt.storage = Math.max(cloud.plannedAt.storage, plannedAt);
    };
    const operation = world.operations.get(progress);
    if (operation?.state === "failed") throw new CloudError();
    if (operation?.state === "done") return undefined;
    yield;
    if (world.slowCloud) return pending(world.startOperation(run, makeBucket));
    effect(() => cloud.buckets.set(object.spec.name, HALF_DONE));
    yield;
    makeBucket();
  }

  function* access() {
    for (const value of [HALF_DONE, accessFor(object, version)]) {
      yield;
      effect(() => Object.assign(cloud, { access: value }));
      if (run.overtakenAt !== undefined) cloud.unreportedLateRuns.add(run);
    }
    cloud.plannedAt.access = Math.max(cloud.plannedAt.access, run.plannedAt);
  }

  function* cleanUp(earlier) {
    run.cleanUpAt = world.steps;
    for (const { spec } of earlier) {
      yield;
      if (object.metadata.deletionTimestamp || spec.name !== object.spec.name)
        cloud.buckets.delete(spec.name);
    }
    yield;
  }

  const probe = async (_, { redo }) => {
    if (!cloud.lostAccess || release.dropsAccess) return;
    cloud.reasons.give("access", run.plannedAt - 1);
    await redo("access");
    cloud.lostAccess = false;
  };
  const readSecret = async () => {
    if (!world.failsToRead) return { value: "1" };
    world.failsToRead = false;
    throw new CloudError();
  };
  const steps = [
    { name: "probe", readers: new Map(), always: true, run: probe },
    step("storage", storage, {
      on: ["spec.name", `metadata.annotations["${NOTE}"]`],
      readers: new Map([["release", async () => ({ value: run.inputs.release })]]),
      disruptive: true,
    }),
    step("access", access, {
      on: ["spec.users", ...(release.addsPath ? ["spec.region"] : [])],
      readers: new Map([["secret", readSecret]]),
      version,
      resyncAfter: "never",
      check: release.hasCheck && (() => isDeepStrictEqual(cloud.access, accessFor(object, version))),
    }),
  ];
  return {
    steps: release.dropsAccess ? steps.slice(0, -1) : steps,
    ignore: ["spec.comment"],
    cleanUp: (_, earlier) => perform(() => cleanUp(earlier)),
    poll: (_, id) => world.operations.get(id)?.state === "running",
    scheme: new Scheme(),
  };
}

/**
 * Runs asynchronous code as a part of the model's reconcile. The code hands each piece of its work to `perform` as a
 * generator, and stands still while the model takes that generator from one `yield` to the next.
 */
async function* drive(start) {
  let post: (event) => void;
  let event = await new Promise((resolve) => {
    post = resolve;
    const perform = (job) => new Promise((done, fail) => post({ job, done, fail }));
    start(perform).then(
      (result) => post({ result }),
      (error) => post({ error }),
    );
  });
  while (event.job) {
    const next = new Promise((resolve) => {
      post = resolve;
    });
    try {
      event.done(yield* event.job());
    } catch (error) {
      // The pass would report a broken invariant as the failure of a step.
      if (!(error instanceof CloudError || error instanceof Unavailable)) throw error;
      event.fail(error.terminal ? new TerminalError() : error);
    }
    event = await next;
  }
  if (event.error) throw event.error;
  return event.result;
}
