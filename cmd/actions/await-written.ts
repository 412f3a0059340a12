import type { ClusterReader, InCluster } from "../cluster/reader.ts";
import { setExitCode } from "../kubectl/exit.ts";
import type { Target } from "../kubectl/selection.ts";
import { note } from "../output/print.ts";
import { heading, operatorOf } from "../render/status.ts";
import type { Written } from "./action.ts";
import { identityOf, targetIdentity, type Views } from "./objects.ts";
import { GONE, OUTCOMES, type WaitResult } from "./wait/outcome.ts";
import { awaitOutcomes } from "./wait/waiter.ts";

/** `views` are the object as each of its operators saw it just before. */
export type WrittenObject = Written & { views: Views };

type AwaitOptions = {
  timeoutMs: number;
  namespaces: boolean;
  /** Asked once for each operator of each object, with its view from before the write. */
  judgeFor(written: WrittenObject, earlier: InCluster): (item: InCluster) => WaitResult;
};

/** Waits for what comes of these writes, among `targets`. Gives whether all of them succeeded. */
export async function awaitWritten(
  reader: ClusterReader,
  targets: Target[],
  objects: WrittenObject[],
  options: AwaitOptions,
): Promise<boolean> {
  if (objects.length === 0) return true;
  const byIdentity = new Map(objects.map((written) => [identityOf(written.views[0]), written]));
  const unseen = new Set(objects);
  const wanted = (target: Target): boolean => !target.name || byIdentity.has(targetIdentity(target));
  const { unread, outcomes } = await awaitOutcomes(reader, targets.filter(wanted), {
    ...options,
    judgeFor(first) {
      const written = byIdentity.get(identityOf(first));
      if (written) unseen.delete(written);
      return written && options.judgeFor(written, earlierView(written, first));
    },
  });
  for (const { after } of unread ? [] : unseen) {
    note(`error: ${heading({ object: after }, options.namespaces)}: ${GONE.outcome}: ${GONE.why}`);
    setExitCode(OUTCOMES[GONE.outcome]);
  }
  return unseen.size === 0 && outcomes.every((outcome) => outcome === "succeeded");
}

export function earlierView({ views }: WrittenObject, item: InCluster): InCluster {
  return views.find((view) => operatorOf(view) === operatorOf(item)) ?? item;
}
