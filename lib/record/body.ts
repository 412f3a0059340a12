// A record's state and history as text, and what gives way when they would not fit in one object.
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { field, type Json, parseJson, stringifyJson } from "../json/json.ts";
import { chain } from "./chain.ts";
import type { Attempt, ObjectRecord } from "./record.ts";

/** etcd takes 1.5 MiB. `begin` stops short of that, so that the `finish` of what it began always fits. */
export const SIZE_LIMITS = { begin: 1_400_000, finish: 1_500_000 };
/**
 * How far past its limit a `begin` may go, so that a full record still takes the edit that repairs its object. A small
 * edit gets less than a return to a view that is stored already, so such a return always has room.
 */
const RESERVE = { smallEdit: 30_000, knownView: 60_000 };
const SMALL_EDIT = 8 * 1024;
/** Smaller records stay readable with `kubectl get`. */
const COMPRESS_ABOVE = 32 * 1024;
/** Bounds the memory that reading a record takes, whatever it compresses to. */
const MAX_EXPANSION = 10;
/** Every call that writes parses the history, and a parsed list of small maps takes ten times its text. */
const MAX_HISTORY = 2_000_000;
/** A state and a history of this size fit in one record, so neither needs the slower compression. */
const QUICK_BELOW = 600_000;
/** `[]`, compressed. */
const NO_HISTORY = "iwCAW10D";

export class RecordTooLarge extends Error {}

export type Body = { encoding: "json" | "brotli"; state: string; history: string };

/** Each attempt's view is stored as its difference from the one before. With `linked`, it refers to an equal view if there is one. */
export function encodeBody(record: ObjectRecord, limit: number, linked = false): Body {
  const { operator: _, subject, history, ...rest } = record;
  const base = record.applied?.snapshot;
  const hashes = [base?.hash, ...rest.attempts.map(({ snapshot }) => snapshot.hash)];
  const firstCopy = (index: number): number =>
    hashes[index] === hashes[index + 1] ? index : Math.min(hashes.indexOf(hashes[index + 1]), index);
  const attempts = chain(rest.attempts, "snapshot", base, linked ? firstCopy : undefined);
  const uncleaned = rest.uncleaned && chain(rest.uncleaned, "snapshot", base);
  const stateText = stringifyJson({ ...rest, attempts, uncleaned });
  const revisions = chain(history.toReversed(), "view", base?.view);
  const texts = newestThatFit(revisions);
  const historyText = `[${texts.join()}]`;
  if (stateText.length + historyText.length <= COMPRESS_ABOVE && texts.length === revisions.length) {
    return { encoding: "json", state: stateText, history: historyText };
  }

  const state = compress(stateText);
  const expanded = Buffer.byteLength(stateText);
  const fits = (room: number, text: string, compressed: string): boolean =>
    state.length + compressed.length <= room && expanded + Buffer.byteLength(text) <= room * MAX_EXPANSION;
  const isKnown = hashes.indexOf(hashes.at(-1)) < hashes.length - 1;
  const isSmall = stringifyJson(field(attempts.at(-1), "snapshot") ?? {}).length <= SMALL_EDIT;
  const reserve = isKnown ? RESERVE.knownView : isSmall ? RESERVE.smallEdit : 0;
  const room = Math.min(limit + reserve, Math.max(limit, SIZE_LIMITS.finish));
  for (let count = texts.length; fits(room, "[]", NO_HISTORY); count >>= 1) {
    const keptText = `[${texts.slice(0, count).join()}]`;
    const kept = compress(keptText);
    if (count === 0 || fits(limit, keptText, kept)) return { encoding: "brotli", state, history: kept };
  }

  if (!linked && new Set(hashes).size < hashes.length) return encodeBody(record, limit, true);
  // A view that was only seen may never have been worked on, so it must not keep the object from being reconciled.
  const oldestSeen = record.uncleaned?.findIndex(({ seen }) => seen) ?? -1;
  if (oldestSeen >= 0) {
    const others = record.uncleaned?.toSpliced(oldestSeen, 1);
    return encodeBody({ ...record, uncleaned: others?.length ? others : undefined }, limit);
  }
  // A deletion is never refused. It makes nothing to clean up, so its attempt needs no view.
  if (record.attempts.some(isDeleteWithView)) {
    const bare = record.attempts.map((attempt) =>
      isDeleteWithView(attempt) ? { ...attempt, snapshot: { ...attempt.snapshot, view: {} } } : attempt,
    );
    return encodeBody({ ...record, attempts: bare }, limit);
  }
  throw new RecordTooLarge(
    `the applied view and ${rest.attempts.length} unfinished attempts of ${subject.kind} ${subject.name} ` +
      `do not fit in a record (${expanded} bytes, ${state.length} compressed; the limits are ${limit * MAX_EXPANSION} and ${limit}); ` +
      "return to an earlier spec, make a small edit of the last one, or ignore the large fields in the rules",
  );
}

/** The text of each revision, newest first, up to MAX_HISTORY in all. */
function newestThatFit(revisions: object[]): string[] {
  const texts: string[] = [];
  let length = 1;
  for (const revision of revisions) {
    const text = stringifyJson(revision);
    length += text.length + 1;
    if (length > MAX_HISTORY) break;
    texts.push(text);
  }
  return texts;
}

function isDeleteWithView({ action, snapshot }: Attempt): boolean {
  return action === "delete" && Object.keys(snapshot.view).length > 0;
}

function compress(text: string): string {
  // The 4 MiB window finds the second copy of a large spec, which gzip's 32 KiB would not.
  const at = (quality: number): string => {
    const params = { [constants.BROTLI_PARAM_QUALITY]: quality, [constants.BROTLI_PARAM_LGWIN]: 22 };
    return brotliCompressSync(text, { params }).toString("base64");
  };
  const quick = at(2);
  return quick.length <= QUICK_BELOW ? quick : at(5);
}

export function expand({ encoding }: Body, text: string): Json {
  if (encoding === "json") return parseJson(text);
  const maxOutputLength = SIZE_LIMITS.finish * MAX_EXPANSION;
  return parseJson(brotliDecompressSync(Buffer.from(text, "base64"), { maxOutputLength }).toString());
}
