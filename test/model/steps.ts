// An operator with steps, as the client libraries run them.
import { CloudError } from "./call.ts";
import { accessFor, bucketFor, keyOf, viewsIn } from "./cloud.ts";

/** A step breaks what it works on before it mends it, so a run that is cut short, or comes late, shows at the end. */
const HALF_DONE = { halfDone: true };

/** Returns whether to requeue. */
export async function* reconcileSteps(world, run, { begin, finish }) {
  const { cloud } = run;
  const request = world.stepsRequest();
  run.version = world.version;
  let plan = yield* begin(request);
  if (plan.action === "none" && cloud.lostAccess) {
    cloud.reasons.give("access", world.steps);
    run.plannedAt = world.steps + 1;
    plan = yield* begin({ ...request, redo: ["access"] });
    if (plan.attempt) cloud.lostAccess = false;
  }
  if (!plan.attempt) return plan.action === "stale";

  run.todo = plan.steps.map(({ name }) => name);
  if (cloud.lostAccess) {
    cloud.reasons.give("access", world.steps);
    if (!(yield* finish({ outcome: "pending", redo: ["access"] }))) return true;
    cloud.lostAccess = false;
    run.todo = [...new Set([...run.todo, "access"])];
  }
  const report = yield* work(world, run, finish);
  return !report || !(yield* finish(report)) || !(report.outcome === "succeeded" || report.terminal);
}

/** Returns the last report, or nothing after a 409. */
async function* work(world, run, finish) {
  const { plan, cloud, object, todo } = run;
  const operationOf = ({ progress }) => world.operations.get(progress);
  const abandoned = plan.unfinished.flatMap(({ steps }) => steps ?? []).map(operationOf);
  if (abandoned.some(({ state }) => state === "running")) return { outcome: "pending" };

  const effect = (change): void => {
    cloud.noteEffect(keyOf(object), world.steps);
    change();
  };
  const done = [];
  let step: string | undefined;
  try {
    if (todo.includes("storage")) {
      step = "storage";
      const { plannedAt } = run;
      const makeBucket = (): void => {
        effect(() => cloud.buckets.set(object.spec.name, bucketFor(object, run.inputs)));
        cloud.plannedAt.storage = Math.max(cloud.plannedAt.storage, plannedAt);
      };
      const operation = operationOf(plan.steps[0]);
      if (operation?.state === "running") return { outcome: "pending", step };
      if (operation?.state === "failed") return { outcome: "failed", step, progress: "" };
      if (operation?.state !== "done") {
        yield;
        if (world.slowCloud)
          return { outcome: "pending", step, progress: world.startOperation(run, makeBucket) };
        effect(() => cloud.buckets.set(object.spec.name, HALF_DONE));
        yield;
        makeBucket();
      }
      done.push(step);
      step = undefined;
      // Half the time the step counts as slow, and is reported at once.
      if (world.steps % 2 === 0 && !(yield* finish({ outcome: "pending", done: [...done] })))
        return undefined;
    }
    if (todo.includes("access")) {
      step = "access";
      yield;
      effect(() => Object.assign(cloud, { access: HALF_DONE }));
      yield;
      effect(() => Object.assign(cloud, { access: accessFor(object, run.version) }));
      cloud.plannedAt.access = Math.max(cloud.plannedAt.access, run.plannedAt);
      done.push(step);
      step = undefined;
    }
    run.cleanUpAt = world.steps;
    for (const { spec } of viewsIn(plan)) {
      yield;
      if (spec.name !== object.spec.name) cloud.buckets.delete(spec.name);
    }
    yield;
    return { outcome: "succeeded" };
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    return { outcome: "failed", message: "the cloud said no", step, done, terminal: error.terminal };
  }
}
