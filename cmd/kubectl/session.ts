import { homedir } from "node:os";
import { join } from "node:path";
import type { Command } from "commander";
import type { KubeClient } from "../../lib/kube/client.ts";
import type { ConnectionFlags } from "../../lib/kube/connect.ts";
import type { Discovery } from "../../lib/kube/discovery/discovery.ts";
import { useClockOf } from "./clock.ts";
import { VERSION } from "./version.ts";

/** The cluster that the standard flags name. Nothing is read or loaded until it is asked for. */
export class Session {
  /** `flags.namespace` is set only when the user gave `-n`. */
  readonly flags: ConnectionFlags;
  #client?: Promise<KubeClient>;
  #discovery?: Promise<Discovery>;

  constructor(flags: ConnectionFlags) {
    this.flags = flags;
  }

  client(): Promise<KubeClient> {
    this.#client ??= import("../../lib/kube/connect.ts").then(({ connect }) =>
      connect(this.flags, { userAgent: `kubectl-reconcile/${VERSION}` }).then(useClockOf),
    );
    return this.#client;
  }

  discovery(): Promise<Discovery> {
    const cacheDir = this.flags.cacheDir ?? (process.env.KUBECACHEDIR || join(homedir(), ".kube", "cache"));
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
}

/** For a command's action, which gets its `Command` as the last argument. */
export function sessionOf(command: Command): Session {
  return new Session((command.parent ?? command).opts());
}
