import { once } from "node:events";
import { createServer, request } from "node:http";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { parseJson, stringifyJson } from "../../lib/json/json.ts";

/** What made an earlier release of the operator differ. Each function edits its first argument. */
export type Release = { request?(begin): void; reply?(plan, begin): void };

/** The steps libraries of 0.2.0, as the sidecar sees them: they send none of these fields, and read none. */
export const RELEASED_LIBRARY: Release = {
  request({ steps }) {
    for (const step of steps) {
      Object.assign(step.inputs ?? {}, step.formerInputs);
      for (const field of ["formerInputs", "doneIf", "disruptive"]) delete step[field];
    }
  },
  reply(plan) {
    for (const field of ["held", "editHeld"]) delete plan[field];
  },
};

/**
 * Stands between an operator and its sidecar. It sees when the operator has nothing left to do, and it turns
 * today's example into an earlier release of itself, so that no example needs a flag for tests.
 */
export class Relay {
  release: Release = {};
  /** Each plan's action, `held` for a plan that holds a step, and each accepted outcome, after the object's name, as in `photos succeeded`. */
  readonly seen = new Set<string>();
  /** The objects that have begun a new version of a step and not reported its success, and the most that there have been. */
  readonly atWork = { names: new Set<string>(), most: 0 };
  readonly #objects = new Map<string, string>();
  readonly #server = createServer((incoming, outgoing) => {
    this.#forward(incoming, outgoing).catch(() => outgoing.destroy());
  });
  readonly #sidecar: string;

  constructor(sidecarSocket: string) {
    this.#sidecar = sidecarSocket;
  }

  async listen(socket: string): Promise<void> {
    await once(this.#server.listen(socket).unref(), "listening");
  }

  async #forward(incoming, outgoing): Promise<void> {
    const { method, url: path } = incoming;
    const { release } = this;
    const body = method === "POST" ? parseJson(await text(incoming)) : undefined;
    const { atWork } = this;
    if (path === "/v1/begin") release.request?.(body);
    // Before the sidecar hears of it, as it then gives the place to another object.
    if (body?.outcome === "succeeded") atWork.names.delete(this.#objects.get(body.attempt));
    const headers = { "content-type": "application/json" };
    const sent = request({ socketPath: this.#sidecar, method, path, headers, agent: false });
    const [answer] = await once(sent.end(body && stringifyJson(body)), "response");
    outgoing.writeHead(answer.statusCode, {
      ...headers,
      "reconcile-features": answer.headers["reconcile-features"],
    });
    if (!body || answer.statusCode !== 200) return pipeline(answer, outgoing);
    const reply = parseJson(await text(answer));
    if (path === "/v1/begin") {
      if (reply.held) this.seen.add(`${body.object.metadata.name} held`);
      if (reply.steps?.some(({ reasons }) => reasons.includes("version-changed")))
        atWork.most = Math.max(atWork.most, atWork.names.add(body.object.metadata.name).size);
      release.reply?.(reply, body);
      this.#objects.set(reply.attempt, body.object.metadata.name);
    }
    this.seen.add(`${this.#objects.get(body.attempt ?? reply.attempt)} ${body.outcome ?? reply.action}`);
    outgoing.end(stringifyJson(reply));
  }
}
