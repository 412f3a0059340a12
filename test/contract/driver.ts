// Runs the contract's cases against one library. Its operator is a puppet, which asks this server what to do at every
// call, and reaches the sidecar and the cluster through it. So one log has all that a pass does, in order.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { request as httpsRequest } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import test from "ava";
import { parse } from "yaml";
import { FEATURES, KEYED_INPUT } from "../../lib/api/protocol.ts";
import { sha256 } from "../../lib/diff/hash.ts";
import { run } from "../examples/rig.ts";
import type { ControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { API_VERSION, casesIn, finishLine, lineOf, withoutSpareCheckpoints } from "./cases.ts";

const THINGS = {
  group: "contract.example.com",
  version: "v1",
  kind: "Thing",
  plural: "things",
  namespaced: true,
};
const SECRETS = { group: "", version: "v1", kind: "Secret", plural: "secrets", namespaced: true };
const ANNOTATION = "kubectl-reconcile.dev/steps";
const REQUIRED_STATUS = { provisioned: false, schemas: [] };
const STAMP = { hash: "sha256:0", generation: 1, evidence: "reported" };

export type Library = {
  /** Starts the puppet, which gets this server's address as its last argument. */
  command: string[];
  /** Whether the CRD requires status fields, which a library can only fill in from a type. */
  requiredStatus: boolean;
  /** The hash that 0.2.0 kept with no sidecar, for a step with the input `secret` and no version. */
  releasedHash(uid: string, generation: number, secretVersion: string): string;
};

export function testContract(cluster: ControlPlane, library: Library): void {
  const driver = new Driver(cluster, library);
  let started: Promise<void> | undefined;
  test.after.always(() => driver.stop());
  for (const [index, scenario] of casesIn("passes", "results", "no-sidecar").entries()) {
    test.serial(`contract: ${scenario.title}`, async (t) => {
      started ??= driver.start();
      await started;
      await driver.create(`case-${index}`);
      for (const [number, pass] of scenario.passes.entries()) {
        const { lines, error } = await driver.pass(scenario, pass);
        t.deepEqual(withoutSpareCheckpoints(lines, pass.expect), pass.expect, `pass ${number + 1}: ${error}`);
      }
    });
  }
}

class Driver {
  readonly #cluster: ControlPlane;
  readonly #library: Library;
  readonly #server = createServer(async (request, response) => {
    const [status, body] = await this.#answer(request, await text(request)).catch((error) => {
      this.#lines.push(`the driver failed: ${error.message}`);
      return refusal(400);
    });
    const headers = {
      "content-type": "application/json",
      "reconcile-features": this.#pass?.features ?? FEATURES,
    };
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  #puppet;
  readonly #puppetSays = new EventEmitter();
  /** Answers the puppet's request for the next pass. */
  #order;
  #ref;
  #given;
  #pass;
  #lines: string[] = [];
  #inputs: string[] = [];

  constructor(cluster: ControlPlane, library: Library) {
    this.#cluster = cluster;
    this.#library = library;
  }

  async start(): Promise<void> {
    const crd = parse(readFileSync(new URL("crd.yaml", import.meta.url), "utf8"));
    const { status } = crd.spec.versions[0].schema.openAPIV3Schema.properties;
    if (this.#library.requiredStatus) status.required = Object.keys(REQUIRED_STATUS);
    await this.#cluster.apply(crd);
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const address = `127.0.0.1:${this.#server.address().port}`;
    const KUBECONFIG = join(this.#cluster.dir, "contract-kubeconfig");
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [
        { name: "driver", cluster: { server: `http://${address}`, "insecure-skip-tls-verify": true } },
      ],
      users: [{ name: "driver", user: {} }],
      contexts: [{ name: "driver", context: { cluster: "driver", user: "driver" } }],
      "current-context": "driver",
    };
    writeFileSync(KUBECONFIG, JSON.stringify(config));
    this.#puppet = run([...this.#library.command, address], {
      KUBECONFIG,
      RECONCILE_SIDECAR_ADDRESS: undefined,
    });
    await this.#idle();
  }

  /** How the puppet's last pass ended, once it asks for the next. */
  async #idle() {
    const exited = this.#puppet.exited.then(() => assert.fail(this.#puppet.log.join("\n")));
    const [ending] = await Promise.race([once(this.#puppetSays, "idle"), exited]);
    return ending;
  }

  async stop(): Promise<void> {
    await this.#puppet?.stop("SIGKILL");
    this.#server.close().closeAllConnections();
  }

  async create(name: string): Promise<void> {
    this.#ref = { namespace: "default", name };
    this.#inputs = [];
    const metadata = { ...this.#ref, finalizers: ["example.com/cleanup"] };
    await this.#cluster.apply({ apiVersion: API_VERSION, kind: "Thing", metadata, spec: { name: "now" } });
  }

  async pass({ sidecar, poll, conditions = true }, pass) {
    await this.#edit(pass);
    this.#pass = { ...pass, plans: [...pass.plans] };
    this.#lines = [];
    if (!pass.staleCopy) this.#given = await this.#get();
    this.#order({ sidecar, poll, conditions, steps: pass.steps, object: this.#given });
    const { requeue, error } = await this.#idle();
    const end = lineOf("end", { requeue, error: Boolean(error), upgrade: /upgrade its image/.test(error) });
    return { lines: [...this.#lines, end], error };
  }

  #get(type = THINGS) {
    return this.#cluster.client.get(type, this.#ref);
  }

  async #edit({ patch, status, secret, decide, releasedDone, delete: deleted }): Promise<void> {
    const { client } = this.#cluster;
    const merge = (type, body, subresource?) =>
      client.patch(type, this.#ref, body, { type: "merge", subresource });
    const annotate = (value) => merge(THINGS, { metadata: { annotations: { [ANNOTATION]: value } } });
    if (patch) await merge(THINGS, patch);
    if (status) await merge(THINGS, { status: { ...REQUIRED_STATUS, ...status } }, "status");
    if (secret === null) await client.delete(SECRETS, this.#ref);
    else if (secret && (await this.#get(SECRETS))) await merge(SECRETS, secret);
    else if (secret)
      await this.#cluster.apply({ apiVersion: "v1", kind: "Secret", metadata: this.#ref, ...secret });
    if (deleted) await client.delete(THINGS, this.#ref);
    if (decide)
      await annotate((await this.#get()).metadata.annotations[ANNOTATION].replace('"doubt"', `"${decide}"`));
    if (releasedDone) {
      const [{ metadata }, input] = [await this.#get(), await this.#get(SECRETS)];
      const hash = this.#library.releasedHash(
        metadata.uid,
        metadata.generation,
        input.metadata.resourceVersion,
      );
      await annotate(JSON.stringify({ done: { [releasedDone]: hash } }));
    }
  }

  async #answer(request, body: string) {
    const routes = {
      "/next": this.#nextPass,
      "/call": this.#call,
      "/v1/begin": this.#begin,
      "/v1/finish": this.#finish,
    };
    const route = routes[request.url];
    return route ? route.call(this, JSON.parse(body)) : this.#forward(request, body);
  }

  #nextPass(ending) {
    return new Promise((resolve) => {
      this.#order = (order) => resolve([200, order]);
      this.#puppetSays.emit("idle", ending);
    });
  }

  async #call({ call, progress, role, earlier }) {
    this.#lines.push(lineOf(call, { progress: progress || undefined, role: role || undefined, earlier }));
    const actions = this.#pass.does[call] ?? [
      { answer: this.#pass.running.some((id) => call === `poll ${id}`) },
    ];
    for (const { meanwhile, untilReported } of actions) {
      if (meanwhile) await this.#edit(meanwhile);
      if (untilReported) await eventually(() => this.#lines.includes(`finish pending done=${untilReported}`));
    }
    return [200, actions];
  }

  async #begin({ steps, redo }) {
    const having = (flag) => steps.filter((step) => step[flag]).map(({ name }) => name);
    const { inputs, formerInputs } = steps.find((step) => step.inputs?.secret) ?? {};
    let input = inputs?.secret;
    if (input && input !== "unreadable") {
      const { name, uid, resourceVersion } = (await this.#get(SECRETS)).metadata;
      assert.equal(formerInputs?.secret, resourceVersion, "the former input");
      assert.deepEqual(
        { ...KEYED_INPUT.exec(input)?.groups },
        { source: name, keyId: sha256(uid).slice(0, 8) },
      );
      this.#inputs = [...new Set([...this.#inputs, input])];
      input = this.#inputs.indexOf(input) + 1;
    }
    this.#lines.push(
      lineOf("begin", { doneIf: having("doneIf"), disruptive: having("disruptive"), input, redo }),
    );
    const plan = this.#pass.plans.shift();
    return plan ? [200, { ...plan, attempt: plan.attempt ?? undefined }] : refusal(400);
  }

  async #finish(report) {
    this.#lines.push(finishLine(report));
    if (typeof this.#pass.refuse === "number") return refusal(this.#pass.refuse);
    const stamp = report.outcome === "succeeded" ? STAMP : undefined;
    return [200, { recheckAfterSeconds: 0, stamp, message: report.message?.replaceAll("hunter2", "***") }];
  }

  async #forward({ method, url, headers }, body: string) {
    const refused = { status: /\/status\b/, secret: /\/secrets\// }[this.#pass?.refuse];
    if (refused?.test(url))
      return [403, { kind: "Status", apiVersion: "v1", code: 403, reason: "Forbidden" }];
    if (method === "PATCH" && this.#pass.outage-- > 0)
      return [503, { kind: "Status", apiVersion: "v1", code: 503 }];
    const before = method !== "GET" && (await this.#get());
    const { url: server, token, certFile } = this.#cluster;
    const sent = httpsRequest(`${server}${url}`, {
      method,
      ca: readFileSync(certFile),
      headers: {
        accept: "application/json",
        authorization: `Bearer ${token}`,
        "content-type": headers["content-type"] ?? "application/json",
      },
    });
    const [answer] = await once(sent.end(body), "response");
    const reply = [answer.statusCode, await text(answer)];
    if (before) this.#lines.push(...writeLines(before, await this.#get()));
    return reply;
  }
}

function refusal(status: number) {
  return [status, { error: { code: status === 409 ? "superseded" : "invalid", message: "scripted" } }];
}

/** What one write changed, if it is part of the contract. */
function writeLines(before, after): string[] {
  if (!after) return ["gone"];
  const [old, now] = [before, after].map(({ status: { role = "", conditions = [] } = {} }) => {
    const others = conditions.filter(({ type }) => !["Ready", "Reconciling", "Stalled"].includes(type));
    const ready = conditions.find(({ type }) => type === "Ready");
    const abnormal = conditions.filter(({ type }) => ["Reconciling", "Stalled"].includes(type));
    const kstatus = { Applied: [], Stalled: ["Stalled"] }[ready?.reason ?? "Applied"] ?? ["Reconciling"];
    assert.deepEqual(
      abnormal.map(({ type }) => type),
      kstatus,
    );
    return {
      role,
      ...Object.fromEntries(others.map(({ type, status }) => [type, status])),
      Ready: ready && [`${ready.status} ${ready.reason}`, ready.message].filter(Boolean).join(": "),
    };
  });
  const changed = Object.keys({ ...old, ...now }).filter((key) => old[key] !== now[key]);
  return changed.length > 0 ? [`status ${changed.map((key) => `${key}=${now[key]}`).join(" ")}`] : [];
}
