// Draws the screen of a terminal emulator.
import type { IBufferCell, IBufferLine, Terminal } from "@xterm/headless";

const [CELL_WIDTH, LINE_HEIGHT, MARGIN] = [8.4, 19, 16];
const [BACKGROUND, FOREGROUND] = ["#16191f", "#dde1e8"];
/** ANSI's eight colours, in its order. The bright ones are drawn the same. */
const COLOURS = ["#8b93a1", "#ff7b72", "#7ee787", "#e3b341", "#79c0ff", "#d2a8ff", "#76e3ea", FOREGROUND];

/** Cells side by side that look the same. */
type Run = { column: number; text: string; style: string };

export function terminalSvg({ buffer: { active }, cols }: Terminal, title: string): string {
  const rows = active.cursorY - 1;
  const texts = Array.from({ length: rows }, (_, row) =>
    runsOf(active.getLine(row)).map((run) => draw(run, row)),
  );
  const [width, height] = [Math.ceil(cols * CELL_WIDTH) + 2 * MARGIN, rows * LINE_HEIGHT + 2 * MARGIN];
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<title>${title}</title>
<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>
<g font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14" fill="${FOREGROUND}">
${texts.flat().join("\n")}
</g>
</svg>
`;
}

/** A run ends at two spaces, which SVG would draw as one. */
function runsOf(line: IBufferLine | undefined): Run[] {
  const runs: Run[] = [];
  for (let column = 0; column < (line?.length ?? 0); column++) {
    const cell = line?.getCell(column);
    if (!cell?.getChars().trim()) continue;
    const [last, style] = [runs.at(-1), styleOf(cell)];
    if (last?.style === style && column - last.column - last.text.length <= 1)
      last.text = last.text.padEnd(column - last.column) + cell.getChars();
    else runs.push({ column, text: cell.getChars(), style });
  }
  return runs;
}

function styleOf(cell: IBufferCell): string {
  return [
    cell.isFgPalette() ? ` fill="${COLOURS[cell.getFgColor() % COLOURS.length]}"` : "",
    cell.isBold() ? ' font-weight="bold"' : "",
    cell.isDim() ? ' opacity="0.65"' : "",
  ].join("");
}

function draw({ column, text, style }: Run, row: number): string {
  const [x, y] = [MARGIN + column * CELL_WIDTH, MARGIN + (row + 0.75) * LINE_HEIGHT];
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return `<text x="${x.toFixed(1)}" y="${y}" textLength="${(text.length * CELL_WIDTH).toFixed(1)}"${style}>${escaped}</text>`;
}
