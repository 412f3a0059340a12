// Which fields a manifest removes depends on how the object was last applied, so a preview applies it the same way.

import { isObject, type Json, type JsonObject, parseJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { fetchSchema } from "../../lib/kube/discovery/openapi.ts";
import { objectPath } from "../../lib/kube/resource.ts";
import type { Scrub } from "../../lib/masker/server.ts";
import { ownsContent } from "../../lib/status/edits.ts";
import type { Target } from "../kubectl/selection.ts";
import { clientSidePatch } from "./apply-patch.ts";

const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";

/** The object as it would be after the target's manifest was applied. `manager` asks for a server-side apply. */
export async function dryRun(
  client: KubeClient,
  target: Target,
  live: KubeObject | undefined,
  { manager, scrub }: { manager?: string; scrub: Scrub },
): Promise<KubeObject> {
  const { type, namespace, name = "" } = target;
  const appliers = (live?.metadata.managedFields ?? [])
    .filter((entry) => entry.operation === "Apply" && !entry.subresource && ownsContent(entry))
    .map((entry) => entry.manager);
  const last = appliers.includes("kubectl") || manager ? undefined : lastApplied(live);
  if (last) return applyClientSide(client, target, { last, live: live as Json }, scrub);
  const fieldManager = manager ?? (appliers.length === 1 ? appliers[0] : undefined) ?? "kubectl";
  return client.patch(type, { namespace, name }, target.manifest, {
    dryRun: true,
    strict: true,
    type: "apply",
    force: true,
    fieldManager,
    scrub,
  });
}

export function lastApplied(live: KubeObject | undefined): JsonObject | undefined {
  try {
    const last = parseJson(live?.metadata.annotations?.[LAST_APPLIED] ?? "");
    return isObject(last) ? last : undefined;
  } catch {
    return undefined;
  }
}

async function applyClientSide(
  client: KubeClient,
  target: Target,
  { last, live }: { last: Json; live: Json },
  scrub: Scrub,
): Promise<KubeObject> {
  const { type, namespace, name = "" } = target;
  const manifest = target.manifest as KubeObject;
  // kubectl fills these in before it stores a manifest.
  const metadata = { annotations: {}, ...manifest.metadata, ...(namespace && { namespace }) };
  const next = { ...manifest, metadata } as Json;
  return (await client.request({
    method: "PATCH",
    path: objectPath(type, { namespace, name }),
    query: { dryRun: "All", fieldValidation: "Strict" },
    scrub,
    ...clientSidePatch({ last, live, next }, await fetchSchema(client, type)),
  })) as KubeObject;
}
