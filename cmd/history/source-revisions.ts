import type { SourceRevision } from "../../lib/status/sources/history.ts";
import { shortRevision } from "../../lib/status/sources/source.ts";
import { ago } from "../../lib/text/words.ts";
import { table } from "../output/table.ts";
import { timestamp } from "../render/diff.ts";

/** A Flux object's revisions, for `history`. There are no lines for any other object. */
export function sourceRevisionLines(
  revisions: SourceRevision[],
  { now, wide }: { now: number; wide?: boolean },
): string[] {
  const rows = revisions.map(({ revision, at, outcome, reason }) => [
    wide ? revision : shortRevision(revision),
    at === undefined ? "-" : ago(at, now),
    reason ? `${outcome} (${reason})` : outcome,
  ]);
  return rows.length > 0 ? table([["REVISION", "WHEN", "OUTCOME"], ...rows]) : [];
}

export function sourceRevisionItems(revisions: SourceRevision[]): object[] {
  return revisions.map(({ revision, at, outcome, reason }) => ({
    revision,
    time: timestamp(at),
    outcome,
    reason: reason ?? null,
  }));
}
