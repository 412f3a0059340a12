import { APPROVAL_ANNOTATION } from "../../../lib/api/annotations.ts";
import { approvalValue } from "../../../lib/api/approval.ts";
import { stepStatuses } from "../../../lib/plan/step-status.ts";
import { recordStatusOf } from "../../../lib/record/record-status.ts";
import { world } from "./operator.ts";

export const A = { name: "a", rows: 1, image: "v1", region: "eu", roles: [{ name: "ann" }] };

const STEPS = {
  database: { on: ["spec.name"] },
  seed: { on: ["spec.name", "spec.rows"], resyncAfter: "never", inputs: { dump: "1" } },
  restart: { on: ["spec.image"], disruptive: true },
  password: { on: ["spec.roles[*].name", "spec.tls.cert"], inputs: { secret: "1" } },
};

/** A plan in one line, such as `update: database, seed? / restart (window)`. `?` marks a check. */
export function summary({ action, steps = [], held = [] }): string {
  const run = steps.map(({ name, check }) => `${name}${check ? "?" : ""}`).join(", ");
  const holds = held.map(({ name, why }) => `${name} (${why})`).join(", ");
  return `${action}${run && `: ${run}`}${holds && ` / ${holds}`}`;
}

/** An object of an operator with four steps. Unless `isApplied` is false, its spec is applied. */
export function withSteps({ rules = {}, isApplied = true, spec = A, steps = {} } = {}) {
  const w = world({ rollout: "paced", resyncAfter: "1000h", ...rules });
  let declared = STEPS;
  const request = (more) => ({
    steps: Object.entries(declared).flatMap(([name, step]) => (step ? { name, ...step } : [])),
    ...more,
  });
  Object.assign(w, {
    /** Each key is merged over that step of the first release. `null` drops the step. */
    release(changed = {}) {
      const names = Object.keys({ ...STEPS, ...changed });
      declared = Object.fromEntries(
        names.map((name) => [name, changed[name] !== null && { ...STEPS[name], ...changed[name] }]),
      );
    },
    change: (fields) => w.edit({ ...w.object.spec, ...fields }),
    annotate(key, value) {
      w.object.metadata.annotations = { ...w.object.metadata.annotations, [key]: value };
    },
    approve(more) {
      w.annotate(APPROVAL_ANNOTATION, approvalValue(w.object, { by: "ann", at: `${w.now++}`, ...more }));
    },
    plan: (more) => w.begin(request(more)),
    /** One pass that succeeds. */
    pass(more) {
      const plan = w.plan(more);
      if (plan.attempt) w.finish(plan, "succeeded", { on: more?.on });
      return summary(plan);
    },
    /** One pass in which this step fails. */
    failAt(step, more) {
      const plan = w.plan(more);
      const names = plan.steps.map(({ name }) => name);
      w.finish(plan, "failed", { step, done: names.slice(0, names.indexOf(step)), on: more?.on });
      return summary(plan);
    },
    state: () => recordStatusOf(w.record, w.observed).state,
    statuses: () => stepStatuses(w.record, w.observed, { rules: w.rules, now: w.now }),
  });
  w.release(steps);
  w.edit(spec);
  if (isApplied) w.pass();
  return w;
}
