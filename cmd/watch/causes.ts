// Gives rows the causes that `explain` finds: a row at once when it goes wrong, and all of them every so often, since an
// Event or a Service that selects nothing changes no row.
import { pause } from "../../lib/kube/deadline.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import { isBroken, isStuck, needsAttention } from "../../lib/status/attention.ts";
import { withWhole } from "../cluster/outlines.ts";
import { Rows } from "../cluster/rows.ts";
import type { Survey } from "../cluster/survey.ts";
import type { ClusterWatch, Followed, WatchListener } from "../cluster/watch.ts";
import { withCauses } from "../explain/search.ts";
import { serverNow } from "../kubectl/clock.ts";
import type { InspectFlags } from "../kubectl/common-flags.ts";
import type { TargetError } from "../kubectl/selection.ts";
import { whyText } from "../render/status.ts";
import type { View } from "./listener.ts";

type Options = InspectFlags & {
  problems?: boolean;
  /** No type was named. */
  everything: boolean;
  /** Whether the object has a row by itself, whatever is found. */
  isAsked(row: Followed): boolean;
  ready(errors: TargetError[]): Promise<void>;
  signal: AbortSignal;
};

/** What a search found for a row, which holds for as long as the row says `basis`. */
type Found = {
  basis: string;
  at: number;
  cause?: string;
  isProblem: boolean;
  health: Followed["assessment"]["health"];
};

type RowEvent = { row?: Followed; pass(row?: Followed): void };

const SEARCH_EVERY_MS = 10_000;
// A search reads Events and logs, so a row that still says the same is left alone for this long.
const FOUND_FOR_MS = 60_000;
// In a big cluster, searching takes no more than this share of the time.
const MAX_SHARE = 0.05;

export class Causes implements WatchListener {
  /** What the cluster's changes go to. It passes its rows on to this. */
  readonly rows: Rows;
  readonly #cluster: ClusterWatch;
  readonly #view: View;
  readonly #options: Options;
  readonly #found = new Map<string, Found>();
  readonly #events: RowEvent[] = [];
  #passing = Promise.resolve();
  #isReady = false;

  constructor(cluster: ClusterWatch, view: View, options: Options) {
    this.#cluster = cluster;
    this.#view = view;
    this.#options = options;
    const shows = (row: Followed): boolean =>
      this.#foundFor(row)?.isProblem ||
      (options.isAsked(row) && (!options.problems || needsAttention(row.assessment, serverNow())));
    this.rows = new Rows(this, { rootsOnly: options.everything, shows });
  }

  changed(row: Followed): void {
    this.#add({ row, pass: (completed = row) => this.#view.changed(completed) });
  }

  deleted(key: string): void {
    this.#found.delete(key);
    this.#add({ pass: () => this.#view.deleted(key) });
  }

  withdrawn(key: string, row?: Followed): void {
    this.#found.delete(key);
    this.#add({ pass: () => this.#view.withdrawn(key, row) });
  }

  interrupted(error?: KubeError): void {
    this.#view.interrupted(error);
  }

  async ready(errors: TargetError[]): Promise<void> {
    const { signal } = this.#options;
    while (!signal.aborted) {
      const start = performance.now();
      // The watches report an outage.
      await this.#searchAll().catch(() => {});
      if (!this.#isReady) this.#add({ pass: () => void this.#options.ready(errors) });
      this.#isReady = true;
      await pause(Math.max(SEARCH_EVERY_MS, (performance.now() - start) / MAX_SHARE), signal);
      this.rows.refresh();
    }
  }

  async #searchAll(): Promise<void> {
    const { everything, isAsked, selector } = this.#options;
    const now = serverNow();
    const isSettled = (row: Followed): boolean =>
      needsAttention(row.assessment, now) && now - (this.#foundFor(row)?.at ?? 0) < FOUND_FOR_MS;
    const rows = this.rows.all.filter((row) => isAsked(row) && !isSettled(row));
    const { items } = this.rows;
    const types = new Set(
      everything && !selector ? this.#cluster.listed.map(({ type }) => resourceName(type)) : [],
    );
    const unasked = [...this.#found.keys()].filter((key) => {
      const item = this.rows.get(key);
      return !item || !isAsked(item);
    });
    const changed = await this.#search(
      { rows, items, listed: (type) => types.has(resourceName(type)) },
      unasked,
    );
    for (const key of changed) this.rows.touch(key);
  }

  /** Gives the keys of the rows for which it found something else than before. `cleared` lose what they had, unless it is found again. */
  async #search(
    surveyed: { rows: Followed[]; items: Followed[]; listed: Survey["listed"] },
    cleared: string[] = [],
  ): Promise<string[]> {
    const { reader } = this.#cluster;
    const bases = new Map(surveyed.rows.map((row) => [row.key, row]));
    const rows = await withWhole(reader, surveyed.rows);
    const flags = { ...this.#options, note: (text: string) => this.#view.note(text) };
    const searched = (await withCauses({ ...surveyed, rows, reader }, flags)).rows as (Followed &
      Omit<Found, "health">)[];
    const changed = new Set(cleared);
    const before = new Map(this.#found);
    for (const key of cleared) this.#found.delete(key);
    for (const { key, cause, isProblem, assessment } of searched) {
      const base = bases.get(key) ?? this.rows.get(key);
      const old = before.get(key);
      if (base && isProblem)
        this.#found.set(key, {
          basis: basisOf(base),
          at: serverNow(),
          cause,
          isProblem,
          health: assessment.health,
        });
      else this.#found.delete(key);
      if (old?.cause !== cause || (cause && old?.basis !== this.#found.get(key)?.basis)) changed.add(key);
    }
    return [...changed];
  }

  #foundFor(row: Followed): Found | undefined {
    const found = this.#found.get(row.key);
    return found && found.basis === basisOf(row) ? found : undefined;
  }

  /** Events keep their order. Those that come while one batch waits for its causes make the next. */
  #add(event: RowEvent): void {
    if (this.#events.push(event) > 1) return;
    this.#passing = this.#passing.then(async () => {
      const events = this.#events.splice(0);
      const rows = events.flatMap(({ row }) => row ?? []);
      const completed = (await this.#complete(rows).catch(() => rows)).values();
      for (const { row, pass } of events) pass(row && completed.next().value);
    });
  }

  async #complete(given: Followed[]): Promise<Followed[]> {
    const now = serverNow();
    const rows = await withWhole(this.#cluster.reader, given);
    const latest = new Map(given.map((row) => [row.key, row]));
    const fresh = [...latest.values()].filter(
      (row) => (isBroken(row.assessment) || isStuck(row.assessment, now)) && !this.#foundFor(row),
    );
    if (this.#isReady && fresh.length > 0) {
      const items = fresh.flatMap((row) => [this.rows.get(row.key) ?? row, ...(row.descendants?.() ?? [])]);
      await this.#search({ rows: fresh, items, listed: () => false });
    }
    return rows.map((row, index) => {
      const { cause, health } = this.#foundFor(given[index] ?? row) ?? {};
      return cause && health ? { ...row, cause, assessment: { ...row.assessment, health } } : row;
    });
  }
}

function basisOf(row: Followed): string {
  const { state, health } = row.assessment;
  return [
    row.object.metadata.uid,
    row.object.metadata.generation,
    state,
    health.health,
    whyText(row, serverNow()),
  ].join(" ");
}
