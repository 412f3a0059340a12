import * as v from "valibot";
import { field, type JsonObject } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { validate } from "../../lib/json/validate.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { assumedType } from "../../lib/status/well-known-types.ts";
import { objectName } from "../../lib/text/words.ts";
import { UsageError } from "../kubectl/exit.ts";
import { fetchTarget, resolveTargets } from "../kubectl/selection.ts";
import type { Session } from "../kubectl/session.ts";
import { injectedOperator } from "./pod.ts";
import { podOf } from "./pod-spec.ts";

export type Workload = KubeObject & { spec: JsonObject };

const SHORT_NAMES: Record<string, string> = { Deployment: "deploy", StatefulSet: "sts", DaemonSet: "ds" };
export const WORKLOAD_TYPES = Object.keys(SHORT_NAMES).map((kind) => assumedType("apps/v1", kind));
/** Annotations that the server and kubectl keep for themselves. */
const BOOKKEEPING =
  /^(kubectl\.kubernetes\.io\/last-applied|deployment\.kubernetes\.io\/|deprecated\.daemonset\.)/;
const KINDS = "a Deployment, StatefulSet or DaemonSet";

export function isWorkload(object: KubeObject): object is Workload {
  return object.apiVersion === "apps/v1" && Object.hasOwn(SHORT_NAMES, object.kind);
}

/** The one that the words name; without words, the only one, or else the only one that has the sidecar. */
export function pickWorkload(objects: KubeObject[], words: string[]): Workload {
  const all = objects.filter(isWorkload);
  if (all.length === 0) throw new Error(`the input has no workload: it needs ${KINDS} of apps/v1`);
  const wanted = words.join("/");
  const injected = all.filter(injectedOperator);
  const matches = wanted ? all.filter((one) => isNamed(one, wanted)) : injected.length === 1 ? injected : all;
  const [only, another] = matches;
  if (only && !another) return checked(only);
  const choice = all.map((each) => objectName(each)).join(", ");
  if (!only) throw new UsageError(`the input has no ${wanted}; it has ${choice}`);
  if (wanted) throw new UsageError(`the input has ${wanted} more than once: inject each file by itself`);
  throw new UsageError(`the input has several workloads; add the operator's as an argument: ${choice}`);
}

function isNamed({ kind, metadata }: Workload, wanted: string): boolean {
  const [type = "", ...name] = wanted.split("/");
  const spellings = [kind.toLowerCase(), `${kind.toLowerCase()}s`, SHORT_NAMES[kind]];
  return (
    name.join("/") === metadata.name && spellings.includes(type.toLowerCase().replace(/(\.v1)?\.apps$/, ""))
  );
}

function checked(workload: Workload): Workload {
  if (!workload.metadata.name) throw new Error(`the ${workload.kind} has no metadata.name`);
  try {
    validate(v.nullish(v.record(v.string(), v.unknown())), field(workload.metadata, "annotations"));
    podOf(workload);
  } catch (cause) {
    throw new Error(`${objectName(workload)}: ${messageOf(cause)}`, { cause });
  }
  return workload;
}

/** The live workload as a manifest: without what the server and kubectl keep for themselves. */
export async function fetchWorkload(session: Session, words: string[]): Promise<Workload> {
  const [target, another] = await resolveTargets(session, words, {});
  if (!target?.name || another) throw new UsageError("name one workload, as deployment/NAME");
  const [live] = await fetchTarget(session, target);
  if (!live || !isWorkload(live)) throw new UsageError(`${words.join("/")} is not ${KINDS}`);
  const { apiVersion, kind, metadata, spec } = live;
  const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => !BOOKKEEPING.test(key));
  const { name, namespace, labels, ownerReferences } = metadata;
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      ...(labels && { labels }),
      ...(kept.length > 0 && { annotations: Object.fromEntries(kept) }),
      ...(ownerReferences && { ownerReferences }),
    },
    spec,
  };
}
