import type { Plan } from "../../api/protocol.ts";
import { equalJson } from "../../json/json.ts";
import { decodeView, leftOut } from "../plan.ts";
import type { Resource, Scheme } from "../scheme.ts";

/**
 * The plan's earlier specs, each once. Failing for one that cannot be read would block this object, and its deletion,
 * for good. Its id goes to `uncleaned`, and the sidecar keeps it for a release that can read it.
 */
export async function earlierSpecs<T>(
  { previous, previousApiVersion, previousId, currentId, unfinished }: Plan,
  object: Resource,
  scheme: Scheme,
): Promise<{ earlier: T[]; uncleaned: string[] }> {
  const applied = previous ? [{ view: previous, apiVersion: previousApiVersion, id: previousId }] : [];
  const views = [...applied, ...unfinished];
  const earlier: T[] = [];
  const uncleaned: string[] = [];
  for (const view of views) {
    const first = views.find((it) => it.apiVersion === view.apiVersion && equalJson(it.view, view.view));
    // In a deletion, the object itself stands for its own spec.
    if (first !== view || (currentId && view.id === currentId)) continue;
    try {
      earlier.push((await decodeView(view, object, scheme)) as T);
    } catch (error) {
      process.emitWarning(leftOut(error));
      if (view.id) uncleaned.push(view.id);
    }
  }
  return { earlier, uncleaned };
}
