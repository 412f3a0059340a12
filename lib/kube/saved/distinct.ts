import { type KubeObject, splitApiVersion } from "../../json/object.ts";

/** Each object once. A must-gather has a pod in a list and by itself, and a Velero backup has each object twice. */
export class DistinctObjects {
  readonly #objects = new Map<string | KubeObject, KubeObject>();

  /** The copy with the higher resourceVersion stays. Of two with the same one, the first does, unless `isPreferred`. */
  add(object: KubeObject, isPreferred = false): void {
    const key = identityOf(object) ?? object;
    const kept = this.#objects.get(key);
    const newer = kept ? Number(object.metadata.resourceVersion) - Number(kept.metadata.resourceVersion) : 1;
    // Without resourceVersions the later one stays, as it would if both were applied.
    if (newer > 0 || Number.isNaN(newer) || (newer === 0 && isPreferred)) this.#objects.set(key, object);
  }

  values(): KubeObject[] {
    return [...this.#objects.values()];
  }
}

/** Two groups may serve one object, as for Events, so a uid stands in for the group. */
function identityOf({
  apiVersion,
  kind,
  metadata: { namespace, name, uid },
}: KubeObject): string | undefined {
  return name && [uid ?? splitApiVersion(apiVersion).group, kind, namespace, name].join("/");
}
