import { join } from "node:path";
import type { Command } from "commander";
import type { KubeClient } from "../../lib/kube/client.ts";
import { kubeFolder } from "../../lib/kube/config/paths.ts";
import type { ConnectionFlags } from "../../lib/kube/config/settings.ts";
import type { Discovery } from "../../lib/kube/discovery/discovery.ts";
import { scrubByDefault } from "../../lib/masker/server.ts";
import { printable } from "../output/printable.ts";
import { writeErr } from "../output/streams.ts";
import { useClockOf } from "./clock.ts";
import { VERSION } from "./version.ts";

/** The cluster that the standard flags name. Nothing is read or loaded until it is asked for. */
export class Session {
  /** `flags.namespace` is set only when the user gave `-n`. */
  readonly flags: ConnectionFlags;
  readonly #warned = new Set<string>();
  #client?: Promise<KubeClient>;
  #discovery?: Promise<Discovery>;

  constructor(flags: ConnectionFlags) {
    this.flags = flags;
  }

  client(): Promise<KubeClient> {
    this.#client ??= import("../../lib/kube/connect.ts").then(({ connect }) =>
      connect(this.flags, {
        userAgent: `kubectl-reconcile/${VERSION}`,
        onWarning: (text) => this.#warn(text),
        scrubByDefault,
      }).then(useClockOf),
    );
    return this.#client;
  }

  discovery(): Promise<Discovery> {
    const cacheDir = this.flags.cacheDir ?? (process.env.KUBECACHEDIR || join(kubeFolder(), "cache"));
    this.#discovery ??= Promise.all([this.client(), import("../../lib/kube/discovery/discovery.ts")]).then(
      ([client, { Discovery }]) => new Discovery(client, { cacheDir }),
    );
    return this.#discovery;
  }

  /** `-n`, else the context's, else the pod's, else `default`. It needs no cluster. */
  async namespace(): Promise<string> {
    if (this.#client) return (await this.#client).namespace;
    const { defaultNamespace } = await import("../../lib/kube/connect.ts");
    return defaultNamespace(this.flags);
  }

  /** As kubectl does: on stderr, and each text once. */
  #warn(text: string): void {
    if (!this.#warned.has(text)) writeErr(`Warning: ${printable(text)}\n`);
    this.#warned.add(text);
  }
}

type Run<Flags> = (session: Session, args: string[], flags: Flags) => Promise<void>;

/** A command's action. Every command is defined on every run, so only the chosen one loads its code. */
export function lazyAction<Flags>(
  load: () => Promise<Run<Flags>>,
): (args: string[], flags: Flags, command: Command) => Promise<void> {
  return async (args, flags, command) => {
    const run = await load();
    await run(new Session((command.parent ?? command).opts()), args, flags);
  };
}
