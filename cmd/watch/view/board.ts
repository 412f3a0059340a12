import { fight, loop } from "../../../lib/explain/findings/edits.ts";
import { getOrCreate } from "../../../lib/json/get-or-create.ts";
import { severity } from "../../../lib/status/attention.ts";
import { operatorId } from "../../../lib/status/facts.ts";
import { groupKind } from "../../../lib/status/related.ts";
import { STATES, type State } from "../../../lib/status/state.ts";
import { objectName } from "../../../lib/text/words.ts";
import type { Followed } from "../../cluster/watch.ts";
import { printable } from "../../output/printable.ts";
import { generationText, readyText, stateText, whyText } from "../../render/status.ts";

const COLUMNS = ["namespace", "name", "operator", "state", "health", "gen", "ready"] as const;
export type Column = (typeof COLUMNS)[number];

/** Its texts are printable, and made once for each change rather than for each frame. */
export type Row = Record<Column | "why" | "typeAndName", string> & {
  item: Followed;
  rank: number;
  order: string;
  text: string;
};

export type Listing = {
  /** Those that match the filter, worst first. */
  rows: Row[];
  /** Of all those, so that scrolling does not move the columns. */
  widths: Record<Column, number>;
  /** Whatever the filter. */
  counts: Map<State, number>;
};

// Just below what is broken. By its state, a fight would jump about, and a loop would hide among the applied.
const CHURN_RANK = STATES.length - 0.5;

/** The rows of the live view. Sorting waits until a frame asks for them. */
export class Board {
  readonly #rows = new Map<string, Row>();
  /** The API groups that each kind has been seen in. Two may each have a kind of one name, such as Cluster. */
  readonly #groups = new Map<string, Set<string>>();
  readonly #everything: boolean;
  #listing?: Listing & { filter: string };

  /** Names are given as TYPE/NAME once there has been more than one type, or if nothing else says which it is. */
  constructor({ everything = false } = {}) {
    this.#everything = everything;
  }

  get size(): number {
    return this.#rows.size;
  }

  get(key: string): Row | undefined {
    return this.#rows.get(key);
  }

  set(item: Followed, now: number): void {
    const { object, tracker, assessment } = item;
    const groups = getOrCreate(this.#groups, object.kind, () => new Set());
    if (groups.size < groups.add(groupKind(object)).size)
      for (const row of this.#rows.values()) this.set(row.item, now);
    const typeAndName = printable(objectName(object, groups.size > 1));
    const isTyped = this.#groups.size > 1 || groups.size > 1 || (this.#everything && !tracker);
    const churn = assessment.state === "Failed" ? undefined : churnOf(item, now);
    const texts = {
      namespace: printable(object.metadata.namespace ?? ""),
      typeAndName,
      name: isTyped ? typeAndName : printable(object.metadata.name ?? ""),
      operator: tracker?.shared ? printable(operatorId(tracker.operator)) : "",
      state: stateText(assessment),
      health: assessment.health.health ?? "",
      gen: generationText(item),
      ready: printable(readyText(item)),
      why: printable(churn ?? whyText(item, now)),
    };
    const order = `${texts.namespace} ${texts.name} ${texts.operator}`;
    const text =
      `${texts.namespace}/${texts.name} ${texts.operator} ${texts.state} ${texts.health} ${texts.why}`.toLowerCase();
    const rank = churn ? CHURN_RANK : severity(assessment);
    this.#rows.set(item.key, { ...texts, item, order, text, rank });
    this.#listing = undefined;
  }

  delete(key: string): void {
    if (this.#rows.delete(key)) this.#listing = undefined;
  }

  /** A row matches if it has every word of the filter, in any case. */
  list(filter: string): Listing {
    if (this.#listing?.filter === filter) return this.#listing;
    const all = [...this.#rows.values()];
    const words = filter.toLowerCase().split(" ");
    const rows = all
      .filter(({ text }) => words.every((word) => text.includes(word)))
      .sort((a, b) => a.rank - b.rank || (a.order < b.order ? -1 : 1));
    const widths = { namespace: 0, name: 0, operator: 0, state: 0, health: 0, gen: 0, ready: 0 };
    for (const row of rows) {
      for (const column of COLUMNS) widths[column] = Math.max(widths[column], row[column].length);
    }
    const counts = new Map<State, number>();
    for (const { state } of all.map(({ item }) => item.assessment))
      counts.set(state, (counts.get(state) ?? 0) + 1);
    this.#listing = { rows, widths, counts, filter };
    return this.#listing;
  }
}

/** A loop or a fight that the Lease tells of. It is the cause, whatever state the object is caught in. */
function churnOf(item: Followed, now: number): string | undefined {
  const found = { ...item, now, record: undefined };
  return (fight(found) ?? loop(found))?.also;
}
