// Picks the line of a container's log that says why it failed.
import { text } from "../../status/signals.ts";

// A program says why it stops shortly before it does. This counts lines that are no frames of a stack.
const LINES_READ = 60;
// Masking reads no further in a message either.
const MAX_LINE_LENGTH = 4096;
/** A line loses a point for each so many lines that follow it. */
const LINES_A_POINT = 20;

const COLOUR = /\p{Cc}\[[\d;]*m/gu;
/** Frames of Java, Node, Python, Go and Ruby, and lines with no word. */
const FRAME =
  /^\s+(at |from |File "|\.\.\. \d+ |\/\S+:\d+)|^goroutine \d+ |^created by |^[\w./*()-]+\((0x[^)]*|\.\.\.|\{.*)?\)$|^[^\p{L}]*$/u;
const REASON =
  /denied|refused|forbidden|unauthori[sz]ed|authentication|already in use|no such|not found|not exist|unknown ?host|unreachable|timed out|timeout\b|deadline exceeded|no space|read-only|out ?of ?memory|too many|invalid|missing|required|not set|undefined|unrecognized|unknown (flag|option|command)|certificate|format error/i;
const ERROR = /error|exception|fail|cannot|can't|could not|unable to|^E\d{4} /i;
const FATAL =
  /\b(fatal|panic|emerg|crit(ical)?)\b|^Caused by: |^F\d{4} |^[\w.]*(Error|Exception)\b[^:]{0,30}: /i;
const ROUTINE = /\b(INFO|DEBUG|TRACE|NOTICE|WARN(ING)?)\b|level"?[=:] ?"?(info|debug|warn)|^[IW]\d{4} /;

/** The end of a log, without colours and stack frames. Mask it as a whole, as a credential may span lines. */
export function logTail(log: string): string {
  return log
    .replace(COLOUR, "")
    .split(/\r?\n|\r/)
    .map((line) => line.slice(0, MAX_LINE_LENGTH))
    .filter((line) => !FRAME.test(line))
    .slice(-LINES_READ)
    .join("\n");
}

/** The line that most looks like a reason for failing, or else the last. Undefined if the log is empty. */
export function tellingLine(tail: string): string | undefined {
  const lines = tail.split("\n").map(readable).filter(Boolean);
  let best = { line: lines.at(-1), points: 0.5 };
  for (const [index, line] of lines.entries()) {
    const points = pointsOf(line) - (lines.length - 1 - index) / LINES_A_POINT;
    if (points >= best.points) best = { line, points };
  }
  return best.line;
}

function pointsOf(line: string): number {
  const has = (pattern: RegExp): number => Number(pattern.test(line));
  return 2 * has(REASON) + has(ERROR) + 1.5 * has(FATAL) - 2.5 * has(ROUTINE);
}

/** Of a line of JSON, the level, the message and the error. */
function readable(line: string): string {
  if (!line.startsWith("{")) return line.trim();
  try {
    const entry: unknown = JSON.parse(line);
    const first = (...keys: string[]): string | undefined =>
      keys.map((key) => text(entry, key) ?? text(entry, key, "message")).find(Boolean);
    const words = [first("msg", "message"), first("error", "err", "exception")].filter(Boolean).join(": ");
    const level = first("level", "severity")?.toUpperCase();
    return words ? `${level ? `${level} ` : ""}${words.split("\n")[0]}` : line;
  } catch {
    return line;
  }
}
