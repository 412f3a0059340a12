// A profile that a user wrote. Each field replaces one part of the profile that the object would otherwise have.
import type { KubeObject } from "../../json/object.ts";
import type { ProfileRules } from "../../rules/profile-rules.ts";
import { claimedGenerations, hasStatus, observedGeneration } from "../signals.ts";
import { amendmentOf } from "../switches/amendment.ts";
import type { PauseSwitch } from "../switches/switches.ts";
import { applied, failed, type Inference, notCurrent, unknown, working } from "../verdict.ts";
import { compileExpression, type Expression } from "./expression.ts";
import { verdictOf } from "./judge.ts";
import type { Profile } from "./profile.ts";

/** A profiles file may also name fixed values to write. The rules may not, as they come from a Lease that others wrote. */
type UserProfile = ProfileRules & { trigger?: { value?: string }; pause?: PauseSwitch };

/** Throws if an expression is not valid. */
export function compileProfile(user: UserProfile, { fromRules = false } = {}): (base: Profile) => Profile {
  const compile = (name: string, source?: string, result?: "string"): Expression | undefined =>
    source === undefined ? undefined : compileExpression(name, source, result);
  const appliedWhen = compile("appliedWhen", user.appliedWhen);
  const failedWhen = compile("failedWhen", user.failedWhen);
  const message = compile("failureMessage", user.failureMessage, "string");
  const pausedWhen = compile("pausedWhen", user.pausedWhen);
  const harmfulWhen = compile("trigger.harmfulWhen", user.trigger?.harmfulWhen);
  const amendment = amendmentOf({
    pause: user.pause,
    trigger: user.trigger,
    isPaused: (object) => pausedWhen?.evaluate(object).value === true,
    isHarmful: (object) => harmfulWhen !== undefined && harmfulWhen.evaluate(object).value !== false,
    fromRules,
  });

  return (base) => ({
    ...base,
    name: appliedWhen ? "appliedWhen" : base.name,
    judge(object, claims) {
      const builtIn = (): Inference => verdictOf(object, base, claims);
      const found = (failedWhen && failure(object, failedWhen, message)) ?? pauseError(object, pausedWhen);
      if (found?.verdict === "failed") return found;
      // An expression that throws must not hide a failure that the status shows anyway.
      if (found) return builtIn().verdict === "failed" ? builtIn() : found;
      return appliedWhen ? success(object, appliedWhen, builtIn()) : base.judge(object, claims);
    },
    switches: [...(base.switches ?? []), amendment],
  });
}

/** A switch that is off is usually left out, so a field that the object lacks is no error here. */
function pauseError(object: KubeObject, pausedWhen: Expression | undefined): Inference | undefined {
  const { error, lacksField } = pausedWhen?.evaluate(object) ?? {};
  return lacksField ? undefined : notEvaluated("pausedWhen", error);
}

function failure(object: KubeObject, failedWhen: Expression, message?: Expression): Inference | undefined {
  const stale = staleness(object);
  if (stale?.behind) return undefined;
  const result = failedWhen.evaluate(object);
  if (result.lacksField && !hasStatus(object) && failedWhen.variables.includes("status"))
    return { ...unknown("it has no status"), code: "NotEvaluated" };
  const advice = result.lacksField ? "; correct the field's name, or guard it with has()" : "";
  if (result.value !== true) return notEvaluated("failedWhen", result.error && result.error + advice);
  const { value } = message?.evaluate(object) ?? {};
  const found = failed(typeof value === "string" && value ? value : "failedWhen is true");
  return stale && object.metadata.generation !== 1 ? { ...found, code: "Undated" } : found;
}

/** Only the expression can say `applied`. Where it does not, `builtIn` may tell why. */
function success(object: KubeObject, appliedWhen: Expression, builtIn: Inference): Inference {
  const otherwise = (inference: Inference): Inference =>
    builtIn.verdict === "failed" || builtIn.behind ? builtIn : inference;
  const { value, error } = appliedWhen.evaluate(object);
  const doubt = notEvaluated("appliedWhen", error);
  if (doubt) return otherwise(doubt);

  // A phase of Ready may be left over from the last generation, unless something ties it to this one.
  const stale = staleness(object);
  if (stale?.behind) return value ? stale : otherwise(stale);
  if (!value) return otherwise(working("appliedWhen is false"));
  if (stale && appliedWhen.variables.every((name) => name === "status")) {
    return unknown("appliedWhen is true, but neither it nor the status says for which generation");
  }
  return applied("appliedWhen is true");
}

/** The code keeps `judge` from trying again with an observedGeneration that the object does not have. */
function notEvaluated(name: string, error: string | undefined): Inference | undefined {
  if (error === undefined) return undefined;
  return { ...unknown(`${name} cannot be evaluated: ${error}`), code: "NotEvaluated" };
}

function staleness(object: KubeObject): Inference | undefined {
  const claimed = claimedGenerations(object);
  return notCurrent(
    object,
    observedGeneration(object) ?? (claimed.length > 0 ? Math.max(...claimed) : undefined),
  );
}
