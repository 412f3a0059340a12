// What a user's profile says of pausing and triggering.
import type { KubeObject } from "../../json/object.ts";
import type { Amendment, PauseSwitch, Switches } from "./switches.ts";

type UserSwitches = {
  pause?: PauseSwitch;
  trigger?: { annotation?: string; value?: string; echoedIn?: string };
  isPaused(object: KubeObject): boolean;
  isHarmful(object: KubeObject): boolean;
  /** The rules come from a Lease that others wrote, so they may not replace an operator's known annotation. */
  fromRules: boolean;
};

export function amendmentOf(user: UserSwitches): Amendment {
  return (base, object) => ({
    ...base,
    ...(user.pause && { pauses: [user.pause], isGuess: false, noPause: undefined }),
    ...(user.isPaused(object) && {
      pausedOtherwise: { by: "pausedWhen", toEnd: "edit it so that its profile's pausedWhen is false" },
    }),
    ...withTrigger(base, user),
    ...(user.isHarmful(object) && { triggerHarm: "its harmfulWhen is true" }),
  });
}

/** For an operator with steps. It runs them whatever `spec.suspend` says, unless a profile names that field. */
export function withoutGuess(base: Switches): Switches {
  return base.isGuess
    ? { ...base, pauses: [], isGuess: false, pauseHarm: undefined, setBy: undefined }
    : base;
}

function withTrigger(base: Switches, { trigger, fromRules }: UserSwitches): Switches {
  if (!trigger) return {};
  const { annotation, value, echoedIn } = trigger;
  if (base.trigger?.annotation && (fromRules || !annotation)) return {};
  const acknowledgement = echoedIn ? ({ by: "echo", statusField: echoedIn } as const) : undefined;
  return {
    trigger: { annotation, value, acknowledgement },
    ...(annotation && { triggerIgnored: undefined }),
  };
}
