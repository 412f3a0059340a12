// Containers' logs among saved files.

import { MAX_LOG_BYTES } from "./limits.ts";

export type LogName = { namespace?: string; pod?: string; container: string; previous?: boolean };

const NEWLINE = 0x0a;
const START = "==== START logs for container ";
const START_LINE = /^==== START logs for container (\S+) of pod ([^\s/]+)\/(\S+) ====\r?$/;
/** A must-gather asks for each line's time, which the kubelet writes to the nanosecond. */
const KUBELET_TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{9}(?:Z|[+-]\d\d:\d\d) /gm;

/** The end of each log, in whole lines. It is not masked. */
export class SavedLogs {
  readonly #logs = new Map<string, Buffer>();
  bytes = 0;

  add(name: LogName, log: Buffer | string): void {
    const whole = typeof log === "string" ? Buffer.from(log) : log;
    const from = whole.length - MAX_LOG_BYTES;
    const lineEnd = from > 0 ? whole.subarray(0, -1).indexOf(NEWLINE, from - 1) : -1;
    // A copy, which lets go of the file.
    const tail = Buffer.from(whole.subarray(lineEnd < 0 ? Math.max(from, 0) : lineEnd + 1));
    // A must-gather leaves an empty file where a request failed, beside the one from its second try.
    if (tail.length === 0 && this.#logs.has(keyOf(name))) return;
    this.#logs.set(keyOf(name), tail);
    this.bytes += tail.length;
  }

  get(name: LogName): string | undefined {
    return this.#logs.get(keyOf(name))?.toString().replace(KUBELET_TIME, "");
  }
}

function keyOf({ namespace, pod, container, previous = false }: LogName): string {
  return [namespace, pod, container, previous].join("/");
}

/**
 * `kubectl cluster-info dump` puts each log between two marker lines. This moves them to `logs`, and gives the
 * ranges of bytes that are left.
 */
export function takeDumpedLogs(bytes: Buffer, logs: SavedLogs): [start: number, end: number][] {
  const rest: [number, number][] = [];
  let restStart = 0;
  for (let at = bytes.indexOf(START); at >= 0; at = bytes.indexOf(START, Math.max(at + 1, restStart))) {
    // An indented marker is in an object's text.
    if (at > 0 && bytes[at - 1] !== NEWLINE) continue;
    const logStart = endOfLine(bytes, at);
    const marker = bytes.toString("utf8", at, logStart).trimEnd();
    const [, container, namespace, pod] = START_LINE.exec(marker) ?? [];
    if (!container) continue;
    // The last line of a log may have no end, so this marker need not start a line.
    const found = bytes.indexOf(marker.replace("START", "END"), logStart);
    const logEnd = found < 0 ? bytes.length : found;
    const log = bytes.subarray(logStart, logEnd);
    if (!/^Request log error: /.test(log.toString("latin1", 0, 32)))
      logs.add({ namespace, pod, container }, log);
    rest.push([restStart, at]);
    restStart = endOfLine(bytes, logEnd);
  }
  return [...rest, [restStart, bytes.length]];
}

function endOfLine(bytes: Buffer, at: number): number {
  return bytes.indexOf(NEWLINE, at) + 1 || bytes.length;
}
