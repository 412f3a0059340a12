// How one object is paused and triggered. Every text here is a clause in lower case.
import type { KubeObject } from "../../json/object.ts";
import { commandLine } from "../../text/words.ts";

export type Switches = {
  /** The operator's name, where it is known. */
  operator?: string;
  /** Any of them pauses the object. The first that the object has, or else the first, is the one to set. */
  pauses?: PauseSwitch[];
  /** `pauses` are only the usual names of such a field. */
  isGuess?: boolean;
  /** Why `pause` has nothing to set on this object, and what to pause instead. */
  noPause?: string;
  /** What pausing would break. It takes `--force`. */
  pauseHarm?: string;
  /** What a pause does not stop. */
  pauseCaveat?: string;
  /** What resuming does not start. */
  resumeCaveat?: string;
  /** A controller that turns the switch on and off as part of its work, so that it is no pause. */
  setBy?: string;
  pausedOtherwise?: OtherPause;
  /** Absent where nothing is known of how the operator wakes. */
  trigger?: Trigger;
  /** Why a trigger would harm this object. It takes `--force`. */
  triggerHarm?: string;
  /** Why the operator would not act on a trigger. It takes `--force`. */
  triggerIgnored?: string;
};

/** A user's profile changes what is built in. */
export type Amendment = (base: Switches, object: KubeObject) => Switches;

/** A pause that has no switch on the object. `by` is a noun, and `toEnd` is in the imperative. */
export type OtherPause = {
  by: string;
  toEnd: string;
  /** The operator is at work on the spec, and has come to a point where it waits. The state is not `Paused`. */
  isGate?: boolean;
};

export type PauseSwitch =
  /** A field of `spec`. It is a boolean, unless `on` and `off` give its two values. */
  | { spec: string; on?: string; off?: string }
  | (({ annotation: string } | { label: string }) & {
      /** The value to set. Without it the key is only ever removed. */
      value?: string;
      /** The values that pause. Without it only `value` does. */
      matches?: RegExp;
    });

export type Trigger = {
  /** The operator's own. Without it any annotation wakes the operator, so ours does. */
  annotation?: string;
  /** The one value that it takes. Without it the value is a fresh timestamp. */
  value?: string;
  /** Without it the operator never says that it saw the request. */
  acknowledgement?: // `sometimes`: not by every implementation.
    | { by: "echo"; statusField: string; sometimes?: boolean }
    | { by: "change"; statusField: string }
    | { by: "removal"; when: "before the work" | "after the work" };
  /** A harmless side effect that the user should know of. */
  caveat?: string;
};

export const ANY_ANNOTATION: Trigger = {};
export const COPIED_ANNOTATION: Trigger = {
  caveat: "the operator copies annotations to the objects that it creates",
};
export const ANY_VALUE = /^/;
export const ROLLS_PODS = "the annotation would reach the pod template, and roll the pods";
export const NEEDS_NO_REQUEST = "its controller acts on every change by itself, and reads no request";
export const HAS_ENDED = "it has ended, so there is nothing to pause";

export const GUESSED: Switches = { pauses: [{ spec: "suspend" }, { spec: "paused" }], isGuess: true };

export function ignoresPause({ kind }: KubeObject, instead?: string): string {
  return `no controller reads a pause on a ${kind}${instead ? `; pause ${instead} instead` : ""}`;
}

export function restartsBy(command: string): string {
  return `${NEEDS_NO_REQUEST}; to restart its pods, run \`${command}\``;
}

/** The command, in the object's namespace. */
export function commandFor({ metadata: { namespace } }: KubeObject, ...words: string[]): string {
  return commandLine(...words, ...(namespace ? ["-n", namespace] : []));
}
