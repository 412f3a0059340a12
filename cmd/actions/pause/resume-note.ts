// What `resume --paced` leaves on an object. By it, a later run knows which objects are its own, and which of those
// the operator has answered.
import { OWN_PREFIX } from "../../../lib/diff/view.ts";
import type { KubeObject } from "../../../lib/json/object.ts";
import { timeOf } from "../../../lib/status/signals.ts";
import { statusHash } from "../status-hash.ts";

export const RESUMED_ANNOTATION = `${OWN_PREFIX}resumedAt`;

/** Times in `managedFields` are whole seconds, so the time alone could not tell a quick answer from none. */
export function resumeNote(object: KubeObject, at: number): string {
  return `${new Date(at).toISOString()} ${statusHash(object)}`;
}

export function resumeNoteOf({ metadata }: KubeObject): { at: number; statusHash: string } | undefined {
  const [time, statusHash] = metadata.annotations?.[RESUMED_ANNOTATION]?.split(" ") ?? [];
  const at = timeOf(time);
  return at !== undefined && statusHash ? { at, statusHash } : undefined;
}
