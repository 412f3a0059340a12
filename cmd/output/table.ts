import { withoutMiddle } from "../../lib/text/middle.ts";
import { printable } from "./printable.ts";

export type Paint = (text: string) => string;

/** Raw text, perhaps with a colour. The table makes it printable, so no view can forget to. */
export type Cell = string | [text: string, paint: Paint];

// One long value must not push every other row's later columns off the screen.
const MAX_PADDING = 64;
const MIN_LAST_COLUMN = 24;

/** Aligned lines. Columns that are empty throughout are left out. With `width`, the last column loses its middle to fit. */
export function table(rows: Cell[][], { width }: { width?: number } = {}): string[] {
  const texts = rows.map((row) => row.map((cell) => printable(typeof cell === "string" ? cell : cell[0])));
  const widths: number[] = [];
  for (const row of texts) {
    row.forEach((text, column) => {
      const fits = text.length <= MAX_PADDING || rows.length === 1;
      widths[column] = Math.max(widths[column] ?? 0, fits ? text.length : MAX_PADDING);
    });
  }
  const before = widths.slice(0, -1).reduce((sum, each) => sum + (each > 0 ? each + 2 : 0), 0);
  const room = width ? Math.max(width - before, MIN_LAST_COLUMN) : Number.POSITIVE_INFINITY;

  return texts.map((row, index) => {
    const end = row.findLastIndex(Boolean);
    let line = "";
    row.slice(0, end + 1).forEach((whole, column) => {
      const size = widths[column] ?? 0;
      if (size === 0) return;
      const text = column === widths.length - 1 ? withoutMiddle(whole, room) : whole;
      const cell = rows[index]?.[column];
      line += typeof cell === "object" ? cell[1](text) : text;
      if (column < end) line += " ".repeat(Math.max(size - text.length, 0) + 2);
    });
    return line;
  });
}

export function cut(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
