// Who paused an object, and which switches its operator honours.
import * as v from "valibot";
import { isPaused, PAUSED_ANNOTATION } from "../api/annotations.ts";
import { PAUSE_MANAGER } from "../api/managers.ts";
import { OWN_PREFIX } from "../diff/view.ts";
import { writerOf } from "../diff/writers.ts";
import type { KubeObject } from "../json/object.ts";
import { formatPath } from "../json/path.ts";
import { type Masker, unmasked } from "../masker/masker.ts";
import { ago } from "../text/words.ts";
import { type Facts, recordOf } from "./facts.ts";
import { withoutGuessedPause } from "./profiles/catalogue.ts";
import { profileFor } from "./profiles/inference.ts";
import type { Profile } from "./profiles/profile.ts";
import { switchesOf } from "./switches/catalogue.ts";
import { pathOf } from "./switches/pause.ts";
import type { Switches } from "./switches/switches.ts";

/** `pause` writes it beside the switch, as JSON. */
export const PAUSE_NOTE_ANNOTATION = `${OWN_PREFIX}pause-note`;
export const PAUSED_PATH = formatPath(["metadata", "annotations", PAUSED_ANNOTATION]);

const noteSchema = v.object({
  user: v.optional(v.string()),
  time: v.pipe(v.string(), v.isoTimestamp()),
  reason: v.optional(v.string()),
  /** The field of `spec` that the pause added, which `resume` removes again. */
  added: v.optional(v.string()),
});
export type PauseNote = v.InferOutput<typeof noteSchema>;

/** A note outlives a pause that another tool ends, so it counts only while `pause` is the last writer of the switch. */
export function pauseNoteOf({ metadata }: KubeObject, path: string): PauseNote | undefined {
  const text = metadata.annotations?.[PAUSE_NOTE_ANNOTATION];
  if (!text || writerOf(metadata.managedFields, path)?.manager !== PAUSE_MANAGER) return undefined;
  try {
    return v.parse(noteSchema, JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The object's profile, with only the switches that its operator honours. */
export function pauseProfileOf(facts: Facts): Profile {
  const profile = profileFor(facts.object, facts.tracker?.infer);
  return recordOf(facts)?.declared ? withoutGuessedPause(profile) : profile;
}

export function honouredSwitches(facts: Facts): Switches {
  return switchesOf(facts.object, pauseProfileOf(facts));
}

/** Where those switches are, whether or not they are on. */
export function switchPaths(facts: Facts): string[][] {
  return honouredSwitches(facts).pauses?.map(pathOf) ?? [];
}

/** Only an operator with steps honours our annotation. Without the record, a note shows that `pause` checked that. */
export function pausedByAnnotation(facts: Facts): string | undefined {
  if (!isPaused(facts.object.metadata.annotations)) return undefined;
  const record = recordOf(facts);
  const mayHaveRecord = !["untracked", "absent"].includes(facts.missingRecord?.cause ?? "");
  const honoured = record ? record.declared : mayHaveRecord && pauseNoteOf(facts.object, PAUSED_PATH);
  return honoured ? PAUSED_PATH : undefined;
}

/** Such as `alice, 5m ago: moving the database`. A value of our annotation that was set by hand is its reason. */
export function pauseWords(object: KubeObject, path: string, mask: Masker, now: number): string | undefined {
  const note = pauseNoteOf(object, path);
  const value = path === PAUSED_PATH ? object.metadata.annotations?.[PAUSED_ANNOTATION] : undefined;
  const reason = note ? note.reason : value === "true" ? undefined : value;
  const who = note && [note.user, ago(Date.parse(note.time), now)].filter(Boolean).join(", ");
  return [who, reason && mask.text(unmasked(reason))].filter(Boolean).join(": ") || undefined;
}
