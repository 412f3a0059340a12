import { field, stringifyJson } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import {
  applied,
  condition,
  integer,
  type Judgement,
  listOf,
  needsAction,
  notCurrent,
  text,
  unknown,
  workingOn,
} from "../../signals.ts";
import { negative } from "../default-rule.ts";
import type { Profile } from "../profile.ts";

export const EXTERNAL_SECRETS: Profile = {
  name: "external-secrets",
  owns: ["external-secrets.io/ExternalSecret", "external-secrets.io/PushSecret"],
  judge,
  trigger: {
    annotation: "force-sync",
    acknowledgement: { by: "change", statusField: "syncedResourceVersion" },
    caveat: "the operator fetches the secret from its provider again",
  },
  triggerHarm,
  triggerIgnored: (object) => {
    const setting = neverRefreshes(object);
    return setting && `with ${setting} it is never synced again`;
  },
};

/** Sprig's functions that give a new value each time the template is rendered. */
const RANDOM =
  /\{\{[^{}]*\b(rand(Alpha|AlphaNum|Ascii|Numeric|Bytes|Int)|uuidv4|gen(PrivateKey|CA|SelfSignedCert|SignedCert)\w*)\b/;

function judge(object: KubeObject): Judgement {
  const ready = condition(object, "Ready");
  const synced = integer(/^(\d+)-/.exec(text(object.status, "syncedResourceVersion") ?? "")?.[1]);
  const stale = notCurrent(object, synced);
  // The version advances only on success, so a failure may be this generation's or the last one's.
  if (stale && ready?.status === "False") {
    return { ...negative(ready), code: object.metadata.generation === 1 ? undefined : "Undated" };
  }
  const setting = neverRefreshes(object);
  if (stale?.behind && setting) {
    const why = `with ${setting} the operator will never act on the edit`;
    return needsAction(unknown(why), "delete the Secret so that it is made again, or let it refresh");
  }
  if (stale || !ready) return stale ?? unknown("its status has no Ready condition");
  if (ready.status !== "True") return negative(ready);
  if (ready.reason?.endsWith("Missing")) {
    return needsAction(workingOn(ready), "create the Secret, as creationPolicy Merge does not");
  }
  return applied(`synced at generation ${synced}`, ready.since);
}

/** The setting under which an ExternalSecret that has been synced is left alone. */
function neverRefreshes({ kind, spec, status }: KubeObject): string | undefined {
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
