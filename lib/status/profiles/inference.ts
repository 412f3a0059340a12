import { readStamp } from "../../api/stamp.ts";
import type { KubeObject } from "../../json/object.ts";
import { type ProfileRules, profileRulesOf } from "../../rules/profile-rules.ts";
import type { HealthReading } from "../claims/health.ts";
import { hasStatus } from "../signals.ts";
import { type Inference, unknown } from "../verdict.ts";
import { KUBERNETES } from "./built-in.ts";
import { profileOf } from "./catalogue.ts";
import { judge } from "./judge.ts";
import type { Profile } from "./profile.ts";

/** `profileOf` is there when the kind's rules add to its profile. There is no health where those cannot be read. */
export type Inferrer = ((
  object: KubeObject,
  now?: number,
) => Inference & { rule: string; health?: HealthReading }) & {
  profileOf?: typeof profileOf;
};

/** For a kind that a sidecar tracks. Rejects a bad expression. The CEL evaluator is loaded only when there is one. */
export async function inferrer(rules: ProfileRules = {}): Promise<Inferrer> {
  const own = profileRulesOf(rules);
  if (Object.keys(own).length === 0)
    return (object, now) => judge(object, trackedProfile(profileOf(object)), now);
  const { compileProfile } = await import("./user-profile.ts");
  const extend = compileProfile(own, { fromRules: true });
  const extended = (object: KubeObject): Profile => extend(trackedProfile(profileOf(object)));
  return Object.assign((object: KubeObject, now?: number) => judge(object, extended(object), now), {
    profileOf: extended,
  });
}

/** The object's profile, with what the rules of its tracked kind add. */
export function profileFor(object: KubeObject, tracked?: Inferrer): Profile {
  return (tracked?.profileOf ?? profileOf)(object);
}

/** By the object's profile, or else the default rule. */
export function infer(object: KubeObject, now?: number): ReturnType<typeof judge> {
  const profile = profileOf(object);
  return judge(object, readStamp(object) ? trackedProfile(profile) : profile, now);
}

/** Kubernetes is done with a ConfigMap or a Service at once, but that says nothing of an operator that acts on it. */
function trackedProfile(profile: Profile): Profile {
  return profile === KUBERNETES ? TRACKED_KUBERNETES : profile;
}

const TRACKED_KUBERNETES: Profile = {
  ...KUBERNETES,
  health: (object, _, now) => judge(object, KUBERNETES, now).health,
  judge(object) {
    const found = KUBERNETES.judge(object, []);
    if (found.verdict !== "applied") return found;
    return unknown(
      hasStatus(object) ? "its status does not say what its operator applied" : "it has no status",
    );
  },
};
