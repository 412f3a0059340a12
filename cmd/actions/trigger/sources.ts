// What `trigger` does about a Flux object's source.

import { field, type Json } from "../../../lib/json/json.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import type { Assessed } from "../../../lib/status/assess.ts";
import { infer } from "../../../lib/status/profiles/inference.ts";
import { foundObject, groupKind, idOf, keyOf, stubOf } from "../../../lib/status/related.ts";
import { listOf, text } from "../../../lib/status/signals.ts";
import type { Source } from "../../../lib/status/sources/judge.ts";
import { appliedRevisionOf, fluxSourceOf } from "../../../lib/status/sources/source.ts";
import { objectName } from "../../../lib/text/words.ts";
import type { Target } from "../../kubectl/selection.ts";
import type { Session } from "../../kubectl/session.ts";
import { targetIdentity } from "../objects.ts";
import { SETTLE_MS, type WaitResult } from "../wait/outcome.ts";

const GENERATOR = "source.extensions.fluxcd.io/ArtifactGenerator";
/** An ArtifactGenerator names its sources by kind alone. */
const FLUX_SOURCE_VERSION = "source.toolkit.fluxcd.io/v1";
const MAX_DEPTH = 8;

/** The sources of these objects, each once, and a chart's repository before the chart. It throws before any write. */
export async function sourceTargets(session: Session, items: Assessed[]): Promise<Target[]> {
  const withSource = items.filter(({ object }) => fluxSourceOf(object));
  if (withSource.length === 0) {
    throw new Error(
      "--with-source is for a Flux Kustomization, HelmRelease or HelmChart, and none is selected",
    );
  }
  const discovery = await session.discovery();
  const targets = new Map<string, Target>();
  for (const { object, source } of withSource) {
    if (!source) throw new Error(`${objectName(object)}: the cluster does not serve the kind of its source`);
    for (const each of [source.source ?? [], source].flat() as Source[]) {
      if (each.result !== "found") {
        const problem = each.result === "absent" ? "does not exist" : `is not to be seen: ${each.why}`;
        throw new Error(`${objectName(object)}: its source ${objectName(stubOf(each.id))} ${problem}`);
      }
      // A HelmRepository of type `oci` is only an address, and an ExternalArtifact is only a result.
      if (infer(each.object).code === "NotReconciled" || isExternalArtifact(each.object)) continue;
      const { apiVersion, kind, namespace, name } = each.id;
      targets.set(keyOf(each.id), { type: await discovery.forKind(apiVersion, kind), namespace, name });
    }
  }
  return [...targets.values()];
}

/**
 * What makes the ExternalArtifacts among these objects' sources, in the order in which to trigger it: the sources of
 * each ArtifactGenerator, and then the makers themselves. It throws before any write.
 */
export async function upstreamTargets(session: Session, items: Assessed[]): Promise<Target[][]> {
  const artifacts = items.flatMap(({ source }) => foundObject(source) ?? []).filter(isExternalArtifact);
  if (artifacts.length === 0) return [];
  const [client, discovery] = await Promise.all([session.client(), session.discovery()]);
  const stages: Target[][] = [];
  const visit = async (from: KubeObject, reference: Json | undefined, depth: number): Promise<void> => {
    const [kind, name] = ["kind", "name"].map((key) => text(reference, key));
    if (!kind || !name) {
      throw new Error(`${objectName(from)}: it does not say what makes it, so leave out --with-source`);
    }
    if (depth > MAX_DEPTH) throw new Error(`${objectName(from)}: its sources form a cycle`);
    const apiVersion = text(reference, "apiVersion") ?? FLUX_SOURCE_VERSION;
    const type = await discovery.forKind(apiVersion, kind);
    const namespace = text(reference, "namespace") ?? from.metadata.namespace;
    const object = await client.get(type, { namespace, name });
    if (!object)
      throw new Error(`${objectName(from)}: its source ${kind.toLowerCase()}/${name} does not exist`);
    if (isExternalArtifact(object)) return visit(object, field(object.spec, "sourceRef"), depth + 1);
    stages[depth] = [...(stages[depth] ?? []), { type, namespace, name }];
    if (groupKind(object) !== GENERATOR) return;
    for (const source of listOf(field(object.spec, "sources"))) await visit(object, source, depth + 1);
  };
  for (const artifact of new Map(artifacts.map((each) => [keyOf(idOf(each)), each])).values())
    await visit(artifact, field(artifact.spec, "sourceRef"), 0);
  return stages
    .filter(Boolean)
    .reverse()
    .map((stage) => [...new Map(stage.map((target) => [targetIdentity(target), target])).values()]);
}

function isExternalArtifact(object: KubeObject): boolean {
  return groupKind(object) === "source.toolkit.fluxcd.io/ExternalArtifact";
}

/** Ends the wait when the source has failed to fetch, and names the revision that a success is about. */
export function withSourceOutcome(result: WaitResult, { object, source, assessment }: Assessed): WaitResult {
  const { bySource, why } = assessment;
  if (result.finalAfterMs === undefined && (bySource === "Failing" || bySource === "Absent")) {
    return { outcome: "failed", why, finalAfterMs: SETTLE_MS };
  }
  const revision = result.outcome === "succeeded" && appliedRevisionOf(object, source);
  return revision ? { ...result, why: `${result.why}; revision ${revision} is applied` } : result;
}
