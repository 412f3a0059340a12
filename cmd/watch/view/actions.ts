import type { KubeObject } from "../../../lib/diff/object.ts";
import { waitingOf } from "../../../lib/status/changes/waiting.ts";
import { explain } from "../../../lib/status/findings/explain.ts";
import { capitalised, commandLine, objectArguments } from "../../../lib/status/words.ts";
import { loadWarnings } from "../../cluster/events.ts";
import type { ClusterWatch } from "../../cluster/watch.ts";
import { explanationLines } from "../../explain/print.ts";
import { serverNow } from "../../kubectl/clock.ts";
import type { Session } from "../../kubectl/session.ts";
import { diffLines } from "../../output/diff.ts";
import { heading } from "../../output/status.ts";
import { caveatsOf, conventionOf, refusalOf, requestReconcile } from "../../trigger/request.ts";
import type { Actions } from "./screen.ts";

const EVENTS_EVERY_MS = 10_000;

/** What the keys do to the cluster, by the code of `explain`, `diff` and `trigger`. */
export function clusterActions(session: Session, cluster: ClusterWatch): Omit<Actions, "redraw" | "quit"> {
  let warnings: { uid?: string; at: number; events: KubeObject[] } | undefined;
  /** Never waits: the page comes at once from what is watched, and its next refresh has the Events. */
  const eventsOf = (object: KubeObject, now: number): KubeObject[] => {
    const { uid } = object.metadata;
    const known = warnings?.uid === uid ? warnings : undefined;
    if (known && now - known.at < EVENTS_EVERY_MS) return known.events;
    const next = { uid, at: now, events: known?.events ?? [] };
    warnings = next;
    session
      .client()
      .then((client) => loadWarnings(client, [object]))
      // The watch reports an outage.
      .then(
        (events) => Object.assign(next, { events }),
        () => {},
      );
    return next.events;
  };

  return {
    async page(page, key) {
      const item = await cluster.withHistory(key);
      if (!item) return undefined;
      const now = serverNow();
      if (page === "diff") return diffLines(item, waitingOf(item), now);
      const options = { now, events: eventsOf(item.object, now) };
      return explanationLines(explain(item, options), now);
    },
    question(item) {
      const refusal = refusalOf(item);
      const forced = commandLine(
        "kubectl",
        "reconcile",
        "trigger",
        ...objectArguments(item.object),
        "--force",
      );
      if (refusal) throw new Error(`${refusal}. To do it anyway: ${forced}`);
      const caveats = caveatsOf(item).map((caveat) => `${capitalised(caveat)}. `);
      return `${caveats.join("")}Trigger ${heading(item, true)}?`;
    },
    async trigger(item) {
      await requestReconcile(await session.client(), item.type, [item], {});
      return `${heading(item, true)} triggered by ${conventionOf(item).annotation}`;
    },
  };
}
