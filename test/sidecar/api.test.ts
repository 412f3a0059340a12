// The HTTP API as other languages and browsers meet it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { Ajv2020 } from "ajv/dist/2020.js";
import test from "ava";
import { parse } from "yaml";
import { REASONS } from "../../lib/api/protocol.ts";
import { rigs } from "./rig.ts";

const rig = rigs(test);
const openapi = parse(readFileSync("docs/openapi.yaml", "utf8"));
const { schemas } = openapi.components;
// Clients must ignore fields that they do not know, but this release must send none that it does not document.
for (const schema of Object.values(schemas)) if (schema.properties) schema.additionalProperties = false;
const ajv = new Ajv2020({ strict: false }).addSchema(openapi, "api");

function conforms(t, pointer: string, value: unknown): void {
  const valid = ajv.validate(`api#/${pointer}/schema`, value);
  t.true(valid, `${ajv.errorsText()} in ${JSON.stringify(value)}`);
}
const JSON_BODY = "content/application~1json";

async function send(
  { address },
  path: string,
  headers: object,
  body?: object,
  method = body ? "POST" : "GET",
) {
  const sent = request(`http://${address}${path}`, { method, headers });
  const [response] = await once(sent.end(JSON.stringify(body)), "response");
  return response;
}

test("real requests and replies are as openapi.yaml says", async (t) => {
  const r = await rig(t, { rules: { groups: { naming: ["spec.name"] } } });
  const seen = new Set<string>();
  const call = async (route: string, sent: object) => {
    const { status, body } = await r.sidecar.post(`/v1/${route}`, sent);
    const operation = `paths/~1v1~1${route}/post`;
    if (status !== 400) conforms(t, `${operation}/requestBody/${JSON_BODY}`, sent);
    conforms(
      t,
      `${status === 200 ? `${operation}/responses/200` : "components/responses/Error"}/${JSON_BODY}`,
      body,
    );
    for (const word of [body.action, body.error?.code, ...(body.changes ?? []).map(({ op }) => op)])
      seen.add(word);
    return body;
  };
  const begin = async (object) =>
    call("begin", { object: object ?? (await r.get()), inputs: { secret: "1" } });
  const finish = ({ attempt }, outcome, more = {}) => call("finish", { attempt, outcome, ...more });

  const first = await r.create({ spec: { name: "a", old: 1, args: ["x", "y"] } });
  t.truthy((await finish(await begin(), "succeeded")).stamp);
  await begin();
  await r.patch({ metadata: { annotations: { "kubectl-reconcile.dev/requestedAt": "1" } } });
  await finish(await begin(), "pending", { progress: "op-1", message: "waiting" });
  const superseded = await begin();
  await r.set({ name: "b", args: ["y", "x", "z"] });
  await finish(await begin(), "failed", { cleaned: false });
  await finish(superseded, "succeeded");
  await begin(first);
  await begin({ ...first, kind: "Gadget" });
  await begin({ ...first, kind: "" });
  await begin({ ...first, spec: "x".repeat(5_000_000) });

  const steps = [
    { name: "seed", on: ["spec.name"], inputs: { secret: "1" }, version: "1", resyncAfter: "never" },
  ];
  const beginSteps = async () => call("begin", { object: await r.get(), steps, ignore: ["spec.args"] });
  await finish(await beginSteps(), "pending", { step: "seed", progress: "op-2" });
  await r.set({ name: "c" });
  await r.patch({ metadata: { annotations: { "kubectl-reconcile.dev/requestedAt": "2 steps=seed" } } });
  const stepped = await beginSteps();
  t.is((await finish(stepped, "succeeded", { redo: ["seed"] })).error.code, "invalid");
  await finish(stepped, "failed", { step: "seed", done: [], terminal: true, message: "no" });
  t.is((await beginSteps()).action, "stalled");
  await r.set({ name: "d" });
  await finish(await beginSteps(), "succeeded");
  await r.set({ name: "e" });
  await finish(await beginSteps(), "failed", { step: "seed" });
  await r.set({ name: "d" });
  t.like(await beginSteps(), { held: [{ name: "seed", why: "doubt" }], editHeld: true });
  Object.assign(steps[0], { doneIf: true, disruptive: true, formerInputs: { secret: "0" } });
  const checked = await beginSteps();
  t.true(checked.steps[0].check);
  await finish(checked, "pending", { step: "seed", waiting: true, message: "for the pods" });
  await finish(await beginSteps(), "succeeded", { uncleaned: [checked.unfinished[0].id] });
  t.true((await beginSteps()).unfinished[0].uncleaned);
  await r.patch({ metadata: { annotations: { "kubectl-reconcile.dev/paused": "true" } } });
  t.is((await beginSteps()).action, "paused");

  const stream = await send(r.sidecar, "/v1/changes", {});
  t.is(stream.headers["reconcile-features"], "steps, holds");
  t.is(stream.headers["content-type"], "application/x-ndjson");
  for await (const line of createInterface({ input: stream })) {
    conforms(t, "paths/~1v1~1changes/get/responses/200/content/application~1x-ndjson", JSON.parse(line));
    if (!line.includes("heartbeat")) break;
  }
  stream.destroy();

  await r.patch({ metadata: { finalizers: ["example.com/cleanup"] } });
  await r.delete();
  await finish(await begin(), "succeeded");
  await begin();
  r.proxy.fault({ action: { status: 500 } });
  await begin();

  const codes = ["invalid", "untracked", "superseded", "too-large", "unavailable"];
  const words = [...schemas.Plan.properties.action.enum, ...schemas.Change.properties.op.enum, ...codes];
  t.deepEqual(
    words.filter((word) => !seen.has(word)),
    [],
  );
  t.deepEqual(schemas.Reason.enum, [...REASONS]);
});

test("what a web page could send is refused, and changes nothing", async (t) => {
  const r = await rig(t);
  const body = { object: await r.set({ name: "a" }) };
  const json = { "content-type": "application/json" };
  for (const [what, status, ...sent] of [
    ["a script", 403, "/v1/begin", { ...json, origin: "https://page.example" }, body],
    ["a sandboxed frame", 403, "/v1/begin", { ...json, origin: "null" }, body],
    ["a preflight", 403, "/v1/begin", { origin: "https://page.example" }, undefined, "OPTIONS"],
    ["an image", 403, "/v1/changes", { "sec-fetch-site": "cross-site" }],
    ["a rebound name", 403, "/v1/changes", { host: "page.example:9876" }],
    ["a name that starts like loopback", 403, "/v1/begin", { ...json, host: "127.0.0.1.page.example" }, body],
    ["a form in an old browser", 400, "/v1/begin", { "content-type": "text/plain; application/json" }, body],
    ["a beacon in an old browser", 400, "/v1/begin", {}, body],
  ]) {
    const response = await send(r.sidecar, ...sent);
    t.is(response.statusCode, status, what);
    t.is(response.headers["access-control-allow-origin"], undefined);
    conforms(
      t,
      `components/responses/Error/${JSON_BODY}`,
      JSON.parse(Buffer.concat(await response.toArray())),
    );
  }
  t.falsy(await r.stored());
  for (const host of ["localhost:9876", "[::1]:9876", "127.0.0.1"]) {
    t.is((await send(r.sidecar, "/v1/begin", { ...json, host }, body)).resume().statusCode, 200);
  }
});
