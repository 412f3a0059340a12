// What the live view shows and what each key does, apart from any terminal.
import { messageOf } from "../../../lib/kube/errors.ts";
import type { Followed } from "../../cluster/watch.ts";
import { heading } from "../../render/status.ts";
import type { Board, Row } from "./board.ts";

type Page = "explain" | "diff";

export type Write = "trigger" | "pause" | "resume" | "undo";

/** `run` gives what to tell the user. Its object is fixed, however the rows move before the answer. */
export type Proposal = { question: string; run(): Promise<string> };

export type Actions = {
  /** Undefined when the object is gone. */
  page(page: Page, key: string): Promise<string[] | undefined>;
  /** It rejects if the write is refused. */
  propose(write: Write, item: Followed): Promise<Proposal>;
  redraw(): void;
  quit(): void;
};

export type OpenPage = { page: Page; key: string; title: string; lines?: string[]; top: number };
type Message = { text: string; bad?: boolean };

export class Screen {
  readonly board: Board;
  filter = "";
  typing = false;
  open?: OpenPage;
  asking?: Proposal;
  message?: Message;
  /** How many rows a page key moves by. The last frame sets it. */
  height = 1;
  /** The first row on show. */
  top = 0;
  readonly #actions: Actions;
  /** Until the user moves, the cursor stays on the worst row. After that it stays with its object. */
  #selected?: string;
  #position = 0;
  /** The question that is being prepared. Any key drops it, so none can answer it before it is on show. */
  #preparing?: Promise<Proposal>;

  constructor(board: Board, actions: Actions) {
    this.board = board;
    this.#actions = actions;
  }

  get cursor(): number {
    const { rows } = this.board.list(this.filter);
    const found = rows.findIndex(({ item }) => item.key === this.#selected);
    this.#position = found >= 0 ? found : Math.max(Math.min(this.#position, rows.length - 1), 0);
    return this.#position;
  }

  get row(): Row | undefined {
    return this.open ? this.board.get(this.open.key) : this.board.list(this.filter).rows[this.cursor];
  }

  /** Text as it came from the terminal: several keys if they were typed fast, or pasted. */
  type(text: string): void {
    const keys = [...text].map((character) => NAMED[character] ?? character);
    // Pasted text such as "pretty" must not ask and answer in one go.
    for (const key of keys) this.press(this.asking && keys.length > 1 ? "n" : key);
  }

  /** A character, or a name such as `up`, `enter` or `escape`. */
  press(key: string): void {
    this.message = undefined;
    const write = WRITES[key];
    const move = MOVES[ALIASES[key] ?? key];
    if (this.#preparing) this.#preparing = undefined;
    else if (this.asking) this.#answer(this.asking, key);
    else if (this.typing && !MOVES[key]) this.#edit(key);
    else if (move) this.#move(move.rows + move.pages * this.height);
    else if (key === "enter" || key === "e") this.#show("explain");
    else if (key === "d") this.#show("diff");
    else if (write) void this.#ask(write);
    else if (this.open && ["escape", "q", "left", "backspace"].includes(key)) this.open = undefined;
    else if (key === "/" && !this.open) this.typing = true;
    else if (key === "escape") this.filter = "";
    else if (key === "q") this.#actions.quit();
    this.#actions.redraw();
  }

  /** Brings the open page up to date. */
  async refresh(): Promise<void> {
    const { open } = this;
    if (!open) return;
    try {
      open.lines = (await this.#actions.page(open.page, open.key)) ?? ["It is gone."];
    } catch (error) {
      this.message = { text: messageOf(error), bad: true };
    }
    this.#actions.redraw();
  }

  #move(by: number): void {
    if (this.open) {
      this.open.top = Math.max(this.open.top + by, 0);
      return;
    }
    const { rows } = this.board.list(this.filter);
    this.#position = Math.max(Math.min(this.cursor + by, rows.length - 1), 0);
    this.#selected = rows[this.#position]?.item.key;
  }

  #edit(key: string): void {
    if (key === "enter" || key === "escape") this.typing = false;
    if (key === "enter") return;
    if (key === "escape" || key === "clear") this.filter = "";
    else if (key === "backspace") this.filter = [...this.filter].slice(0, -1).join("");
    else if (/^\P{C}$/u.test(key)) this.filter += key;
    this.#selected = undefined;
    this.#position = 0;
  }

  #show(page: Page): void {
    const item = this.row?.item;
    if (!item) return;
    this.#selected = item.key;
    this.open = { page, key: item.key, title: heading(item, true), top: 0 };
    void this.refresh();
  }

  async #ask(write: Write): Promise<void> {
    const item = this.row?.item;
    if (!item) return;
    this.#selected = item.key;
    const preparing = this.#actions.propose(write, item);
    this.#preparing = preparing;
    const [result] = await Promise.allSettled([preparing]);
    if (this.#preparing !== preparing) return;
    this.#preparing = undefined;
    if (result.status === "fulfilled") this.asking = result.value;
    else this.message = { text: messageOf(result.reason), bad: true };
    this.#actions.redraw();
  }

  #answer(proposal: Proposal, key: string): void {
    this.asking = undefined;
    if (key !== "y" && key !== "Y") return;
    const tell = (message: Message): void => {
      this.message = message;
      this.#actions.redraw();
    };
    this.message = { text: "Writing…" };
    proposal.run().then(
      (text) => tell({ text }),
      (error) => tell({ text: messageOf(error), bad: true }),
    );
  }
}

const WRITES: Record<string, Write> = { t: "trigger", p: "pause", r: "resume", u: "undo" };
const NAMED: Record<string, string> = {
  "\r": "enter",
  "\n": "enter",
  "\b": "backspace",
  "\u007f": "backspace",
};
const FAR = 1_000_000_000;

/** These keys also move while the filter is being typed. */
const MOVES: Record<string, { rows: number; pages: number }> = {
  up: { rows: -1, pages: 0 },
  down: { rows: 1, pages: 0 },
  pageUp: { rows: 0, pages: -1 },
  pageDown: { rows: 0, pages: 1 },
  home: { rows: -FAR, pages: 0 },
  end: { rows: FAR, pages: 0 },
};

const ALIASES: Record<string, string> = {
  k: "up",
  j: "down",
  b: "pageUp",
  " ": "pageDown",
  g: "home",
  G: "end",
};
