import { getOrCreate } from "../../lib/json/get-or-create.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { Lookup, Reference } from "../../lib/status/related.ts";
import type { Source } from "../../lib/status/sources/judge.ts";
import { readSources } from "../../lib/status/sources/read.ts";
import { targetOf } from "../../lib/status/well-known-types.ts";
import type { Target } from "../kubectl/selection.ts";
import type { Feed } from "./feed.ts";
import { concernsOneRead } from "./operators.ts";
import { type RelatedObjects, whyUnread } from "./related.ts";

/** Those of one type in one namespace, by name. `dependents` has a callback for the id of each object with that source. */
type Sources = {
  objects: Map<string, KubeObject>;
  dependents: Map<string, Map<string, () => void>>;
  unread?: string;
};

/** Finds an object's source, and calls `changed` at that source's next event. */
export type SourceOf = (object: KubeObject, id: string, changed: () => void) => Promise<Source | undefined>;

/** Keeps the sources of watched objects current, with one watch for each type and namespace, started on first use. */
export function watchSources(types: RelatedObjects, feed: Feed): SourceOf {
  const watched = new Map<string, Promise<Sources>>();

  async function start(target: Target): Promise<Sources> {
    const sources: Sources = { objects: new Map(), dependents: new Map() };
    const notify = (name: string): void => {
      const dependents = sources.dependents.get(name);
      sources.dependents.delete(name);
      for (const changed of dependents?.values() ?? []) changed();
    };
    await feed.follow(target, {
      changed(object, gone) {
        const { name = "" } = object.metadata;
        if (gone) sources.objects.delete(name);
        else sources.objects.set(name, object);
        notify(name);
      },
      failed(error) {
        if (!concernsOneRead(error)) return feed.fail(error);
        // The watch may be refused after the list was allowed.
        sources.unread = whyUnread(error, target.type, target.namespace);
        for (const name of [...sources.dependents.keys()]) notify(name);
      },
    });
    return sources;
  }

  return async (dependent, dependentId, changed) => {
    const lookUp = async (reference: Reference): Promise<Lookup | undefined> => {
      const type = await types.typeOf(reference);
      if (!type) return undefined;
      const id = targetOf(reference, type);
      const { namespace, name } = id;
      const sources = await getOrCreate(watched, `${resourceName(type)} ${namespace}`, () =>
        start({ type, namespace }),
      );
      getOrCreate(sources.dependents, name, () => new Map()).set(dependentId, changed);
      if (sources.unread) return { result: "unread", id, why: sources.unread };
      const object = sources.objects.get(name);
      return object ? { result: "found", id, object } : { result: "absent", id };
    };
    const [source] = await readSources([dependent], (references) => Promise.all(references.map(lookUp)));
    return source;
  };
}
