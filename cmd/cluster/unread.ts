// Not read is not fine. A type that cannot be read for a fault is a problem of its own, as its objects may be broken.

import { type KubeObject, splitApiVersion } from "../../lib/json/object.ts";
import { type ResourceType, resourceName } from "../../lib/kube/resource.ts";
import { unmasked } from "../../lib/masker/masker.ts";
import { text } from "../../lib/status/signals.ts";
import { assumedType, isBuiltIn } from "../../lib/status/well-known-types.ts";
import { listed } from "../../lib/text/words.ts";
import type { TargetError } from "../kubectl/selection.ts";
import { isForbidden } from "./operators.ts";
import type { ClusterReader, InCluster } from "./reader.ts";

const CRD = assumedType("apiextensions.k8s.io/v1", "CustomResourceDefinition", false);
const API_SERVICE = assumedType("apiregistration.k8s.io/v1", "APIService", false);

/** Missing rights are no fault of the cluster's, so they get one line, and no row. */
export function forbiddenLine(errors: TargetError[]): string | undefined {
  const names = new Set(errors.filter(isForbidden).map(({ target }) => resourceName(target.type)));
  return names.size > 0 ? `Could not read ${listed([...names])} (forbidden).` : undefined;
}

/** A clause, with the server's own words. */
export function whyUnread(error: TargetError): string {
  const name = resourceName(error.target.type);
  if (isForbidden(error)) return `you may not list ${name}`;
  const said = error.reason === "Timeout" ? "the server did not answer in time" : error.message;
  return `${name} cannot be read: ${said.replace(/^the API server answered \d+ for \S+ (?=.)/, "")}`;
}

/** A row for each fault, named for what serves the type: its CRD, or its APIService. `broken` are API versions. */
export async function unreadRows(
  reader: ClusterReader,
  errors: TargetError[],
  broken: string[] = [],
): Promise<InCluster[]> {
  const client = await reader.session.client();
  const read = (type: ResourceType, name: string): Promise<KubeObject | undefined> =>
    client.get(type, { name }).catch(() => undefined);

  async function row(type: ResourceType, name: string, why: string): Promise<InCluster> {
    const whole = await read(type, name);
    const object = whole ?? { apiVersion: `${type.group}/v1`, kind: type.kind, metadata: { name } };
    const item = await reader.assess(type, { object });
    const own = item.assessment.health;
    const isKnown = own.health === "Degraded";
    const words = unmasked(isKnown ? `${why}: ${item.mask.text(own.why)}` : why);
    const health = { health: "Degraded" as const, why: words, since: isKnown ? own.since : undefined };
    const assessment = {
      ...item.assessment,
      state: "Unknown" as const,
      why: "",
      evidence: undefined,
      health,
    };
    return { ...item, assessment, outline: whole ? undefined : {} };
  }

  async function ofError(error: TargetError): Promise<InCluster> {
    const [{ type }, why] = [error.target, whyUnread(error)];
    const name = `${type.version}.${type.group}`;
    const service = await read(API_SERVICE, name);
    // Without the right to look, go by the answer that an aggregated API gives when it is down.
    const isAggregated = service ? text(service.spec, "service", "name") !== undefined : error.status === 503;
    return isAggregated || isBuiltIn(type.group)
      ? row(API_SERVICE, name, why)
      : row(CRD, resourceName(type), why);
  }

  const rows = await Promise.all([
    ...errors.filter(isFault).map(ofError),
    ...broken.map((apiVersion) => {
      const { group, version } = splitApiVersion(apiVersion);
      return row(API_SERVICE, `${version}.${group}`, `${apiVersion} cannot be read`);
    }),
  ]);
  return [...new Map(rows.map((each) => [unreadKey(each), each])).values()];
}

/** Also finds the row that an APIService has of its own, which the unread one replaces. */
export function unreadKey({ object }: { object: KubeObject }): string {
  return `${object.kind} ${object.metadata.name}`;
}

/** A name that is not found is an answer. */
function isFault(error: TargetError): boolean {
  const { status, details } = error;
  return status !== 403 && !(status === 404 && details.name);
}
