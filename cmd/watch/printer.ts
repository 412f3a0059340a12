import { stringifyJson } from "../../lib/json/json.ts";
import { formatTime } from "../../lib/json/object.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { capitalised } from "../../lib/text/words.ts";
import type { Followed } from "../cluster/watch.ts";
import { serverNow } from "../kubectl/clock.ts";
import { reportError } from "../kubectl/exit.ts";
import { note, print } from "../output/print.ts";
import { escapeLines, printable } from "../output/printable.ts";
import { type RolloutItem, rolloutLines } from "../render/rollouts.ts";
import {
  generationText,
  heading,
  identity,
  readyText,
  stateText,
  statusItem,
  whyText,
  worstFirst,
} from "../render/status.ts";
import type { View } from "./listener.ts";

type PrinterOptions = { json: boolean; namespaces: boolean; problems?: boolean };

/** Prints each object, worst first, and then a line whenever what it would say of one changes. */
export class Printer implements View {
  readonly #options: PrinterOptions;
  readonly #shown = new Map<string, { item: Followed; said: string }>();
  readonly #noted = new Set<string>();
  #ready = false;
  #interrupted = false;

  constructor(options: PrinterOptions) {
    this.#options = options;
  }

  changed(item: Followed): void {
    const said = this.#options.json ? stringifyJson(statusItem(item)) : this.#words(item);
    const news = said !== this.#shown.get(item.key)?.said;
    this.#shown.set(item.key, { item, said });
    if (news && this.#ready) print([this.#line(item)]);
  }

  deleted(key: string): void {
    const item = this.#shown.get(key)?.item;
    this.#shown.delete(key);
    if (item && this.#ready) print([this.#line(item, true)]);
  }

  /** A last line says how it stopped being a problem. */
  withdrawn(key: string, item?: Followed): void {
    if (item) this.changed(item);
    this.#shown.delete(key);
  }

  note(text: string): void {
    if (!this.#noted.has(text)) note(text);
    this.#noted.add(text);
  }

  rollouts(rollouts: RolloutItem[]): void {
    const time = formatTime(Date.now());
    const lines = rollouts.length > 0 ? rolloutLines(rollouts) : ["No rollout is under way"];
    if (this.#options.json) print([escapeLines(stringifyJson({ time, rollouts }))]);
    else print(lines.map((line) => printable(`${time}  ${line}`)));
  }

  ready(errors: KubeError[]): void {
    errors.forEach(reportError);
    this.#ready = true;
    const items = worstFirst([...this.#shown.values()].map(({ item }) => item));
    print(items.map((item) => this.#line(item)));
    if (items.length === 0) note(this.#options.problems ? "No problems yet." : "No resources found yet.");
    const missingRecord = items.find(
      ({ missingRecord }) => missingRecord?.cause === "hidden" || missingRecord?.cause === "unreadable",
    )?.missingRecord;
    if (missingRecord) note(`${capitalised(missingRecord.why)}, so this is what the object alone shows.`);
  }

  interrupted(error?: KubeError): void {
    if (Boolean(error) === this.#interrupted) return;
    this.#interrupted = Boolean(error);
    note(error ? `warning: ${error.message}; retrying` : "Watching again.");
  }

  #line(item: Followed, gone = false): string {
    const time = formatTime(Date.now());
    if (this.#options.json) {
      const fields = gone ? { ...identity(item), state: "Gone" } : statusItem(item);
      return escapeLines(stringifyJson({ time, ...fields }));
    }
    const { namespace = "-" } = item.object.metadata;
    const where = this.#options.namespaces ? [namespace] : [];
    return printable([time, ...where, heading(item), gone ? "Gone" : this.#words(item)].join("  "));
  }

  #words(item: Followed): string {
    const [generation, ready] = [generationText(item), readyText(item)];
    const words = [
      stateText(item.assessment),
      item.assessment.health.health,
      generation !== "-" && `gen ${generation}`,
      ready !== "-" && `ready ${ready}`,
      whyText(item, serverNow()),
    ];
    return words.filter(Boolean).join("  ");
  }
}
