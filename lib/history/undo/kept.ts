// What an undo leaves as it is, although the earlier spec differs there.

import { contentOf } from "../../diff/content.ts";
import { type Change, diff } from "../../diff/diff.ts";
import { writersOf } from "../../diff/writers.ts";
import { getOrCreate } from "../../json/get-or-create.ts";
import { equalJson, field, type Json } from "../../json/json.ts";
import type { KubeObject, ManagedFieldsEntry } from "../../json/object.ts";
import { formatPath, type Path, parsePath } from "../../json/path.ts";
import { edited, upToPosition, valueAt } from "../../json/with-value.ts";
import { unmasked } from "../../masker/masker.ts";
import type { Assessed } from "../../status/assess.ts";
import { isCrossplanes } from "../../status/switches/crossplane.ts";
import { listed } from "../../text/words.ts";
import { isApplier } from "../appliers.ts";
import { shrinksVolume } from "./volumes.ts";

export type Kept = {
  /** A masked clause, such as `the current value of spec.replicas stays, as an autoscaler sets it`. */
  words: string;
  /** A person set it, and so may have meant `undo` to take back just that. */
  isByPerson: boolean;
};

const REASONS = {
  grown: { why: "a volume cannot shrink without losing data", isByPerson: true },
  scaled: { why: "`kubectl scale` set it", isByPerson: true },
  autoscaled: { why: "it was scaled, as by an autoscaler", isByPerson: false },
  controller: { why: "the object's own controller wrote it", isByPerson: false },
};
type Reason = keyof typeof REASONS;
type Place = { path: Path; value: Json | undefined; reason: Reason };

/** Crossplane finds what it has made by these, and deletes nothing that they do not name. */
const CROSSPLANE_REFERENCES = ["resourceRefs", "resourceRef", "claimRef"];

export function withKept(item: Assessed, wanted: KubeObject): { restored: KubeObject; kept: Kept[] } {
  const { object, tracker, mask } = item;
  const references = crossplaneReferences(object, wanted);
  const rest = edited(
    wanted,
    references.map(({ path, value }) => [path, value]),
  );
  const changes = diff(contentOf(object), contentOf(rest), { listKeys: tracker?.kind.listKeys });
  const places = changes.flatMap(placeFinder(item));

  const byReason = new Map<Reason, Set<string>>();
  for (const { reason, path } of [...references, ...places])
    getOrCreate(byReason, reason, () => new Set()).add(formatPath(path));
  return {
    restored: edited(
      rest,
      places.map(({ path, value }) => [path, value]),
    ),
    kept: [...byReason].map(([reason, paths]) => ({
      words: mask.text(
        unmasked(`the current value of ${listed([...paths], 10)} stays, as ${REASONS[reason].why}`),
      ),
      isByPerson: REASONS[reason].isByPerson,
    })),
  };
}

function placeFinder(item: Assessed): (change: Change) => Place[] {
  const { object } = item;
  const entries = object.metadata.managedFields ?? [];
  const controllers = controllersOf(entries);
  const isControllers = ({ manager }: ManagedFieldsEntry): boolean => controllers.has(manager);
  const controller = writersOf(entries.filter(isControllers));
  const other = writersOf(entries.filter((entry) => !isControllers(entry)));

  return (change) => {
    if (change.op === "move") return [];
    const path = parsePath(change.path);
    if (shrinksVolume(path, change)) return [{ path, value: change.old, reason: "grown" }];
    const isOwn = controller(change.path) && !other(change.path);
    const reason = scaledBy(item, change.path) ?? (isOwn ? "controller" : undefined);
    const whole = upToPosition(path);
    return reason ? [{ path: whole, value: valueAt(object as Json, whole), reason }] : [];
  };
}

/** Who set this path through the scale subresource, if anyone did. */
export function scaledBy(item: Assessed, path: string): "scaled" | "autoscaled" | undefined {
  const scalers = item.object.metadata.managedFields?.filter(({ subresource }) => subresource === "scale");
  const manager = writersOf(scalers)(path)?.manager;
  if (manager) return manager.startsWith("kubectl") ? "scaled" : "autoscaled";
  return path === "spec.replicas" && wasScaledUnowned(item) ? "autoscaled" : undefined;
}

/** Whoever writes an object's status reconciles it. Flux also applies such objects, and kubectl is a person. */
function controllersOf(entries: ManagedFieldsEntry[]): Set<string | undefined> {
  const managers = entries
    .filter(
      ({ manager, fieldsV1 }) =>
        field(fieldsV1, "f:status") || manager === "apiextensions.crossplane.io/composite",
    )
    .flatMap(({ manager }) => manager ?? []);
  return new Set(managers.filter((manager) => !manager.startsWith("kubectl") && !isApplier(manager)));
}

/** Where a manifest that is applied server-side leaves `replicas` out, the API server records no manager for scaling. */
function wasScaledUnowned({ object, schema }: Assessed): boolean {
  const { managedFields = [] } = object.metadata;
  const replicas = field(object.spec, "replicas");
  const byDefault = schema?.properties?.spec?.properties?.replicas?.default ?? 1;
  const isUnowned = managedFields.length > 0 && !writersOf(managedFields)("spec.replicas");
  return isUnowned && replicas !== undefined && replicas !== byDefault;
}

/** These are kept whoever `managedFields` names, as a restore or an apply of a saved object takes them over. */
function crossplaneReferences(object: KubeObject, wanted: KubeObject): Place[] {
  const isOfVersion1 = isCrossplanes(object) || field(object.spec, "compositionRef") !== undefined;
  return [["spec", "crossplane"], ...(isOfVersion1 ? [["spec"]] : [])]
    .flatMap((parent) => CROSSPLANE_REFERENCES.map((name) => [...parent, name]))
    .map((path): Place => ({ path, value: field(object, ...path), reason: "controller" }))
    .filter(({ path, value }) => !equalJson(value, valueAt(wanted as Json, path)));
}
