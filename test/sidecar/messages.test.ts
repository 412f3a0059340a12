import test from "ava";
import { eventually } from "../harness/eventually.ts";
import { rigs } from "./rig.ts";

const rig = rigs(test);
const spec = { name: "photos", pin: "pin-4711", adminPassword: "hunter2!" };
const QUOTING = "photos: neither pin-4711 nor hunter2! was accepted";
const SCRUBBED = "photos: neither (hidden) nor (hidden) was accepted";
const rules = { redact: ["spec.pin"] };

test("a reported message is stored without credential-like and redacted values", async (t) => {
  const r = await rig(t, { rules });
  await r.apply(spec, "failed", { message: QUOTING });
  t.like(await r.record(), { attempts: [{ message: SCRUBBED }], history: [{ message: SCRUBBED }] });

  const plan = await r.begin();
  await r.set({ ...spec, pin: "pin-0815" });
  await r.finish(plan, "pending", { message: QUOTING });
  t.regex((await r.record()).attempts[0].message, /^\(not kept: the object has changed/);
  t.notRegex(JSON.stringify(await r.stored()), /pin-4711/);
});

test("without a redact rule, scrubbing a message costs no read of the object", async (t) => {
  const r = await rig(t);
  const plan = await r.sidecar.begin(await r.set(spec));
  r.forgetRequests();
  await r.finish(plan, "failed", { message: "hunter2! was refused" });
  t.false(r.proxy.requests.some(({ path }) => /\/widgets\/w\b/.test(path)));
  t.like(await r.record(), { history: [{ message: "(hidden) was refused" }] });
});

test("an inferred failure is stored without credential-like and redacted values", async (t) => {
  const r = await rig(t, { rules });
  await r.set(spec);
  await r.setStatus({
    observedGeneration: 1,
    conditions: [{ type: "Stalled", status: "True", observedGeneration: 1, message: QUOTING }],
  });
  await eventually(() => r.stored());
  const [{ outcome, message }] = (await r.record()).history;
  t.is(outcome, "failed");
  t.true(message.includes(SCRUBBED), message);
});
