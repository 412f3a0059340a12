import type { KubeObject } from "../../json/object.ts";
import { text, trueCondition } from "../signals.ts";
import { commandFor, ignoresPause, type Switches, type Trigger } from "./switches.ts";

const SUSPEND = [{ spec: "suspend" }];
const REQUEST: Trigger = {
  annotation: "reconcile.fluxcd.io/requestedAt",
  acknowledgement: { by: "echo", statusField: "lastHandledReconcileAt" },
};

export function flux(object: KubeObject): Switches {
  const { apiVersion, kind, spec } = object;
  if (kind === "ExternalArtifact") {
    const [maker, name] = ["kind", "name"].map((key) => text(spec, "sourceRef", key));
    const instead = maker && name ? `${maker.toLowerCase()}/${name}` : "the object that makes it";
    return {
      noPause: ignoresPause(object, instead),
      triggerIgnored: `nothing answers a request on an ExternalArtifact; trigger ${instead} instead`,
    };
  }
  if (kind === "HelmRepository" && text(spec, "type") === "oci") {
    const why = "a HelmRepository of type oci is only an address";
    return {
      noPause: `${why}; pause its HelmReleases instead`,
      triggerIgnored: `${why}; trigger its HelmCharts instead`,
    };
  }
  // These are read for each event, and are no longer reconciled.
  if ((kind === "Alert" || kind === "Provider") && !/\/v1beta[12]$/.test(apiVersion)) {
    return { pauses: SUSPEND, triggerIgnored: `nothing answers a request on a Flux ${kind}` };
  }
  if (kind !== "Kustomization" && kind !== "HelmRelease") return { pauses: SUSPEND, trigger: REQUEST };
  return {
    pauses: SUSPEND,
    pauseCaveat: `a ${kind} that is deleted while it is paused leaves all that it has applied behind`,
    trigger: { ...REQUEST, caveat: outOfRetries(object) },
  };
}

/** The request is still answered, and picks up a new chart or new values. */
function outOfRetries(object: KubeObject): string | undefined {
  if (trueCondition(object, "Stalled")?.reason !== "RetriesExceeded") return undefined;
  const reset = commandFor(object, "flux", "reconcile", "helmrelease", object.metadata.name ?? "", "--reset");
  return `a trigger gives a HelmRelease no more retries of the same chart and values; \`${reset}\` does`;
}

export function artifactGenerator({ kind }: KubeObject): Switches | undefined {
  if (kind !== "ArtifactGenerator") return undefined;
  return {
    pauses: [
      { annotation: "source.extensions.fluxcd.io/reconcile", value: "disabled", matches: /^disabled$/i },
    ],
    resumeCaveat: "an ArtifactGenerator that is resumed may need a trigger to start again",
    trigger: REQUEST,
  };
}
