// The sidecar's decisions that need no cluster.
import test from "ava";
import { KubeError } from "../../lib/kube/errors.ts";
import { waitingSince } from "../../sidecar/controllers/waiting-time.ts";
import { WriteSlots } from "../../sidecar/controllers/write-slots.ts";
import { refusalOf, safeMessage } from "../../sidecar/refused-write.ts";
import { Database } from "../../sidecar/store/database.ts";
import { storeIn } from "../../sidecar/store/store.ts";

for (const [status, message, code] of [
  [
    403,
    'admission webhook "a" denied the request: pin is forbidden: User "x" cannot get resource y',
    "admission",
  ],
  [
    403,
    `widgets "w" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: pin`,
    "admission",
  ],
  [
    500,
    'the API server answered 500 for /x: Internal error occurred: failed calling webhook "a": pin',
    "admission",
  ],
  [403, 'records "r" is forbidden: exceeded quota: pin, requested: 1', "quota"],
  [422, 'Widget "w" is invalid: status: Invalid value: "pin"', "invalid"],
  [500, "the API server answered 500 for /x: pin", undefined],
]) {
  test(`a ${status} is ${code ?? "no refusal"}, and its words are withheld: ${message}`, (t) => {
    const error = new KubeError(message, { status, reason: "" });
    t.is(refusalOf(error)?.code, code);
    t.notRegex(safeMessage(error), /pin/);
  });
}

test("writes that take 200 ms still start at 25 a second while calls are answered, within a bound on bytes", (t) => {
  let now = 0;
  const slots = new WriteSlots({ elapsed: () => now });
  let started = 0;
  for (; now < 200; now++) {
    if (slots.waitFor(1000, true) > 0) continue;
    slots.add(new Promise(() => {}), 1000);
    started++;
  }
  t.is(started, 5);
  t.is(slots.waitFor(3_000_000, false), Infinity);
});

function queueWith(writes) {
  const { queue } = storeIn(Database.inMemory());
  for (const [key, write] of Object.entries(writes)) {
    queue.enqueue(key, "kind");
    queue.saveEvaluation({ key, announced: null }, { write: { controller: "stamp", ...write } });
  }
  return queue;
}

test("an urgent write goes ahead of a backlog, but not before its time", (t) => {
  const queue = queueWith({ old: { at: 1 }, urgent: { at: 50, urgent: true } });
  t.deepEqual(
    [49, 50].map((now) => queue.nextWrite(["kind"], now).key),
    ["old", "urgent"],
  );
});

test("after the cluster's clock steps back, no write waits for the old time", (t) => {
  const queue = queueWith({ held: { at: 5000 } });
  queue.holdWrite("held", 6000, 1);
  queue.rewind(100);
  const [item] = queue.dueEvaluations("kind", 100, 1);
  queue.saveEvaluation(item, { write: { controller: "stamp", at: 100 } });
  t.is(queue.nextWrite(["kind"], 100).at, 100);
});

for (const [when, edited, attempts, earlier, since] of [
  ["an edit waits", true, [], null, 200],
  ["work on inputs began long after the last edit", false, [{ acted: 3, begunAt: 900 }], null, 900],
  [
    "an old leader's attempt is covered already",
    false,
    [
      { acted: 1, begunAt: 50 },
      { acted: 3, begunAt: 900 },
    ],
    null,
    900,
  ],
  ["edits keep coming, and each is applied", true, [], 10, 100],
]) {
  test(`waiting counts from ${since} when ${when}`, (t) => {
    const object = {
      cached: { changedAt: 200 },
      record: { confirmed: 2, attempts, applied: { at: 100 } },
      replica: { now: 1000 },
    };
    t.is(waitingSince(object, { state: "Applying", status: { comparison: { edited } }, earlier }), since);
  });
}
