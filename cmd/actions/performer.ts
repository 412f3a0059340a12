import type { KubeClient } from "../../lib/kube/client.ts";
import { capitalised } from "../../lib/text/words.ts";
import { note, printLine } from "../output/print.ts";
import { heading } from "../render/status.ts";
import { type Action, type Performed, perform } from "./action.ts";
import { dryRunSuffix, type WriteFlags } from "./flags.ts";

type Style = {
  namespaces?: boolean;
  /** Standard output is kept for what follows the write: the objects that succeed, or a manifest. */
  toStderr?: boolean;
};

export type Performer = (action: Action) => Promise<Performed>;

/** Performs the actions of one command line. It names the object of each forced risk, and says each caveat once. */
export function performer(client: KubeClient, { force, dryRun }: WriteFlags, style: Style = {}): Performer {
  const said = new Set<string>();
  const say = (line: string): void => {
    if (!said.has(line)) note(line);
    said.add(line);
  };
  return async (action) => {
    const name = heading({ object: action.item.object }, style.namespaces);
    const performed = await perform(client, action, {
      force,
      dryRun,
      announce({ risks, caveats }) {
        for (const risk of risks) say(`warning: ${name}: ${risk}`);
        for (const caveat of caveats) say(`${capitalised(caveat)}.`);
      },
    });
    const line = `${name} ${performed.done}${performed.written ? dryRunSuffix(dryRun) : ""}`;
    (style.toStderr ? note : printLine)(line);
    return performed;
  };
}
