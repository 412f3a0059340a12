import { field, stringifyJson } from "../../json/json.ts";
import type { KubeObject } from "../../json/object.ts";
import { listOf, text } from "../signals.ts";
import type { Switches } from "./switches.ts";

/** Sprig's functions that give a new value each time the template is rendered. */
const RANDOM =
  /\{\{[^{}]*\b(rand(Alpha|AlphaNum|Ascii|Numeric|Bytes|Int)|uuidv4|gen(PrivateKey|CA|SelfSignedCert|SignedCert)\w*)\b/;

export function externalSecrets(object: KubeObject): Switches | undefined {
  if (object.kind !== "ExternalSecret" && object.kind !== "PushSecret") return undefined;
  const setting = neverRefreshes(object);
  return {
    trigger: {
      annotation: "force-sync",
      acknowledgement: { by: "change", statusField: "syncedResourceVersion" },
      caveat: "the operator fetches the secret from its provider again",
    },
    triggerHarm: triggerHarm(object),
    triggerIgnored: setting && `with ${setting} it is never synced again`,
  };
}

/** The setting under which an ExternalSecret that has been synced is left alone. */
export function neverRefreshes({ kind, spec, status }: KubeObject): string | undefined {
  if (kind !== "ExternalSecret" || !text(status, "syncedResourceVersion")) return undefined;
  const policy = text(spec, "refreshPolicy") ?? "Periodic";
  if (policy === "CreatedOnce") return "refreshPolicy CreatedOnce";
  const interval = text(spec, "refreshInterval");
  return policy === "Periodic" && interval && !/[1-9]/.test(interval) ? "refreshInterval 0" : undefined;
}

function triggerHarm({ spec }: KubeObject): string | undefined {
  const sources = ["data", "dataFrom"]
    .flatMap((key) => listOf(field(spec, key)))
    .map((each) => field(each, "sourceRef"));
  const generator = [...sources, field(spec, "selector")]
    .map((each) => field(each, "generatorRef"))
    .find(Boolean);
  if (generator)
    return `its generator would run again, and replace the generated ${text(generator, "kind") ?? "value"}`;
  const template = field(spec, "target", "template") ?? field(spec, "template") ?? null;
  return RANDOM.test(stringifyJson(template)) ? "its template would generate a new random value" : undefined;
}
