// With no argument, `watch` keeps up with the cluster's types: one that is installed, removed, or cannot be read.
import { pause } from "../../lib/kube/deadline.ts";
import { unmasked } from "../../lib/masker/masker.ts";
import { condition } from "../../lib/status/signals.ts";
import { type Everything, findEverything } from "../cluster/everything.ts";
import { isForbidden } from "../cluster/operators.ts";
import { unreadKey, unreadRows } from "../cluster/unread.ts";
import type { ClusterWatch, Followed, WatchListener } from "../cluster/watch.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import { concernsOneTarget } from "../kubectl/selection.ts";

const POLL_MS = 3000;
// Discovery is a large answer, so while every watch works it is read only this often.
const POLLS_PER_DISCOVERY = 10;

export function isUnreadKey(key: string): boolean {
  return key.startsWith("unread ");
}

export class Coverage {
  everything: Everything;
  readonly #cluster: ClusterWatch;
  readonly #flags: InspectFlags;
  #unread = new Map<string, Followed>();

  constructor(cluster: ClusterWatch, everything: Everything, flags: InspectFlags) {
    this.#cluster = cluster;
    this.everything = everything;
    this.#flags = flags;
  }

  async keepUp(listener: WatchListener, signal: AbortSignal): Promise<void> {
    for (let poll = 1; ; poll++) {
      await pause(POLL_MS, signal);
      if (signal.aborted) return;
      const isFailing = this.#cluster.errors.some((error) => !isForbidden(error));
      if (!isFailing && this.#unread.size === 0 && poll % POLLS_PER_DISCOVERY !== 0) continue;
      try {
        // This also shows that the server itself is up. Its outage is one warning, and not a row for every type.
        this.everything = await findEverything(this.#cluster.reader, this.#flags);
        await this.#cluster.cover(this.everything.targets);
        await this.showUnread(listener);
      } catch {
        // The watches report the outage.
      }
    }
  }

  /** Gives each type that cannot be read its row, and takes away the row of one that can again. */
  async showUnread(listener: WatchListener): Promise<void> {
    const { reader, errors } = this.#cluster;
    const { targets, broken } = this.everything;
    const watchesServices =
      targets.some(({ type }) => type.kind === "APIService") &&
      !errors.some(({ target }) => target.type.kind === "APIService");
    const faults = errors.filter(concernsOneTarget);
    const rows = (await unreadRows(reader, faults, broken))
      // An APIService that is watched and says that it is down has a row already.
      .filter(({ object }) => !watchesServices || condition(object, "Available")?.status !== "False")
      .map((row) => ({ ...row, id: `unread ${unreadKey(row)}`, key: `unread ${unreadKey(row)}` }));
    const before = this.#unread;
    this.#unread = new Map(rows.map((row) => [row.key, row]));
    for (const row of rows) listener.changed(row);
    for (const [key, row] of before) {
      if (this.#unread.has(key)) continue;
      const assessment = {
        ...row.assessment,
        why: "the fault is over",
        health: { health: null, why: unmasked("") },
      };
      listener.withdrawn(key, { ...row, assessment });
    }
  }
}
