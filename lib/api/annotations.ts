// The annotations by which people steer an operator that uses the sidecar.
import { OWN_PREFIX } from "../diff/view.ts";

export const TRIGGER_ANNOTATION = `${OWN_PREFIX}requestedAt`;
export const PAUSED_ANNOTATION = `${OWN_PREFIX}paused`;
/** When disruptive steps may start. window.ts reads it. */
export const WINDOW_ANNOTATION = `${OWN_PREFIX}window`;
/** A person's answer to the steps that are held. approval.ts makes and reads it. */
export const APPROVAL_ANNOTATION = `${OWN_PREFIX}approved`;

/** Any value but `false` pauses, so the value can say who paused the object and why. */
export function isPaused(annotations: Record<string, string> | undefined): boolean {
  const value = annotations?.[PAUSED_ANNOTATION];
  return value !== undefined && value.toLowerCase() !== "false";
}

/** A value for the trigger annotation, such as `2027-01-01T10:00:00.123456789Z steps=seed,roles`. */
export function triggerToken(time: string, steps: readonly string[] = []): string {
  return steps.length > 0 ? `${time} steps=${steps.join(",")}` : time;
}

/** The steps that a token names. None means that it asks for every step that allows a resync. */
export function triggeredSteps(token: string | undefined): string[] {
  return (
    token
      ?.match(/(?:^| )steps=(\S+)/)?.[1]
      ?.split(",")
      .filter(Boolean) ?? []
  );
}
