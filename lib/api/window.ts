// When an object's disruptive steps may start.
import { Cron } from "croner";
import { parseDuration } from "../json/duration.ts";

/** `manual` never opens. */
export type Window = "manual" | { schedule: Cron; lengthMs: number };

/** `opensAt` is absent if the window is open, or never opens. `error` says why a window cannot be read. */
export type WindowState = { isOpen: boolean; opensAt?: number; error?: string };

const EXAMPLE = 'write manual, or a schedule, a length and a zone, like "0 2 * * SAT for 2h Europe/Berlin"';
const MAX_LENGTH = 256;

/** Throws an error that names the mistake and the fix. */
export function parseWindow(text: string): Window {
  const trimmed = text.trim();
  if (trimmed === "manual") return "manual";
  try {
    if (trimmed.length > MAX_LENGTH) throw new Error(`it is longer than ${MAX_LENGTH} characters`);
    const [, cron, length, timezone = "UTC"] =
      /^(@\w+|(?:\S+\s+){4}\S+)\s+for\s+(\S+)(?:\s+(\S+))?$/.exec(trimmed) ?? [];
    if (!cron || !length) throw new Error('it needs five cron fields, "for" and a length');
    const lengthMs = parseDuration(length);
    if (lengthMs < 1000) throw new Error("its length must be at least 1s");
    // This refuses an unknown zone with a clearer message than the schedule would.
    new Intl.DateTimeFormat("en", { timeZone: timezone });
    const schedule = new Cron(cron, timezone === "UTC" ? { utcOffset: 0 } : { timezone });
    if (!schedule.nextRun(new Date(0))) throw new Error("its schedule names no day that exists");
    return { schedule, lengthMs };
  } catch (cause) {
    const why = (cause as Error).message.replace(/^CronPattern: |; write it like.*|\.$/g, "");
    throw new SyntaxError(`the window cannot be read (${why}); ${EXAMPLE}`, { cause });
  }
}

/** A fleet shares a few windows, and time zone arithmetic is slow. Each answer is kept for as long as it holds. */
const answers = new Map<string, { from: number; until: number; state: WindowState }>();
const MAX_ANSWERS = 1000;

/** With no window, a step may always start. One that cannot be read stays closed. */
export function windowAt(text: string | undefined, now: number): WindowState {
  if (text === undefined) return { isOpen: true };
  let answer = answers.get(text);
  if (!answer || now < answer.from || now >= answer.until) {
    if (answers.size >= MAX_ANSWERS) answers.clear();
    answer = { from: now, ...answerAt(text, now) };
    answers.set(text, answer);
  }
  return answer.state;
}

function answerAt(text: string, now: number): { until: number; state: WindowState } {
  let window: Window;
  try {
    window = parseWindow(text);
  } catch (error) {
    return { until: Infinity, state: { isOpen: false, error: (error as Error).message } };
  }
  if (window === "manual") return { until: Infinity, state: { isOpen: false } };
  // The first opening whose end is still to come.
  const opensAt = window.schedule.nextRun(new Date(now - window.lengthMs))?.getTime();
  if (opensAt !== undefined && opensAt <= now)
    return { until: opensAt + window.lengthMs, state: { isOpen: true } };
  return { until: opensAt ?? Infinity, state: { isOpen: false, opensAt } };
}
