// Which profile judges an object. docs/reference/profiles.md lists the same profiles, in the same order.
import { type KubeObject, splitApiVersion } from "../../json/object.ts";
import { withoutGuess } from "../switches/amendment.ts";
import { switchesOf } from "../switches/catalogue.ts";
import { findPause } from "../switches/pause.ts";
import { KUBERNETES } from "./built-in.ts";
import { defaultRule } from "./default-rule.ts";
import { ARGO_CD, ARGO_ROLLOUTS } from "./operators/argo.ts";
import { CERT_MANAGER } from "./operators/cert-manager.ts";
import { CLUSTER_API } from "./operators/cluster-api.ts";
import { CROSSPLANE } from "./operators/crossplane.ts";
import { EXTERNAL_SECRETS } from "./operators/external-secrets.ts";
import { FLUX } from "./operators/flux.ts";
import { GARDENER } from "./operators/gardener.ts";
import { GATEWAY_API } from "./operators/gateway-api.ts";
import { GLOO } from "./operators/gloo.ts";
import { OLM } from "./operators/olm.ts";
import { PROMETHEUS } from "./operators/prometheus.ts";
import { STRIMZI } from "./operators/strimzi.ts";
import { UNDATED } from "./operators/undated.ts";
import { JOB, POD } from "./pods.ts";
import type { Profile } from "./profile.ts";
import { WORKLOADS } from "./workloads.ts";

/** The first that owns a kind judges it. */
export const PROFILES: Profile[] = [
  FLUX,
  CERT_MANAGER,
  CROSSPLANE,
  PROMETHEUS,
  CLUSTER_API,
  ARGO_ROLLOUTS,
  ARGO_CD,
  EXTERNAL_SECRETS,
  GATEWAY_API,
  GARDENER,
  OLM,
  GLOO,
  STRIMZI,
  ...UNDATED,
  ...WORKLOADS,
  JOB,
  POD,
  KUBERNETES,
];

/** Also for the Java Operator SDK, where the status is up to each author and nothing marks the framework. */
export const DEFAULT_PROFILE: Profile = {
  name: "the default rule",
  owns: [],
  judge: defaultRule,
};

/** For an operator with steps. It runs them whatever `spec.suspend` says, unless a profile names that field. */
export function withoutGuessedPause(profile: Profile): Profile {
  return { ...profile, switches: [...(profile.switches ?? []), withoutGuess] };
}

const byKind = new Map<string, Profile | undefined>();

/** One entry of a user's profiles file. */
export type ProfileExtension = { owns: string[]; extend: (base: Profile) => Profile };

let extensions: ProfileExtension[] = [];

/** Call it once, before any object is judged. Where several entries own a kind, each adds to those before it. */
export function useProfiles(entries: ProfileExtension[]): void {
  extensions = entries;
}

export function profileOf(object: KubeObject): Profile {
  return extensions
    .filter(({ owns }) => isOwned(object, owns))
    .reduce((base, { extend }) => extend(base), builtInProfileOf(object));
}

function builtInProfileOf(object: KubeObject): Profile {
  const key = `${object.apiVersion}/${object.kind}`;
  if (!byKind.has(key))
    byKind.set(
      key,
      PROFILES.find(({ owns }) => isOwned(object, owns)),
    );
  return byKind.get(key) ?? PROFILES.find(({ recognises }) => recognises?.(object)) ?? DEFAULT_PROFILE;
}

function isOwned({ apiVersion, kind }: KubeObject, owns: string[]): boolean {
  const { group } = splitApiVersion(apiVersion);
  // As in kubectl, the case of a kind does not matter.
  const names = [group, `${group}/${kind}`.toLowerCase()];
  return owns.some((pattern) =>
    pattern.startsWith("*.") ? `.${group}`.endsWith(pattern.slice(1)) : names.includes(pattern.toLowerCase()),
  );
}

/** What pauses the object, if anything does: as a rule, the path of a field or annotation. */
export function pausedBy(object: KubeObject, profile: Profile = profileOf(object)): string | undefined {
  return findPause(object, switchesOf(object, profile));
}
