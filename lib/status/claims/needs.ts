// A status that asks for a person, by a condition's type, a flag or a phase.
import type { JsonObject } from "../../json/json.ts";
import { text } from "../signals.ts";
import type { Claim } from "./claim.ts";
import { wordsOf } from "./vocabulary.ts";

const ACTIONS: Record<string, string> = {
  restart: "restart it, so that the edit takes effect",
  reboot: "reboot it, so that the edit takes effect",
  recreate: "make it anew, so that the edit takes effect",
  approval: "approve it, as its operator's manual says",
  intervention: "do what its message asks",
  action: "do what its message asks",
};
const NEED = `(${Object.keys(ACTIONS).join("|")})`;
const NEEDS_PERSON = new RegExp(
  `^(?!no )(?:\\w+ )?${NEED} (?:is )?(?:required|needed)$|^(?:needs|requires) ${NEED}$|^pending (restart|reboot|approval)$|^(restart|reboot|approval) pending$`,
);

/** What a person must do, if a name such as RestartRequired or PendingApproval asks for that. */
export function actionAskedBy(name: string | undefined): string | undefined {
  const need = NEEDS_PERSON.exec(wordsOf(name))?.slice(1).find(Boolean);
  return need && ACTIONS[need];
}

export function needClaim(status: JsonObject): Claim | undefined {
  for (const [key, value] of Object.entries(status)) {
    const action = actionAskedBy(
      value === true ? key : /^(phase|state)$/.test(key) ? text(value) : undefined,
    );
    if (action) return { says: "blocked", why: `its ${key} is ${value}`, action };
  }
  return undefined;
}
