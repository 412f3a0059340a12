import test from "ava";
import { waitingOf } from "../../../lib/history/waiting.ts";
import { currentHash } from "../../../lib/status/assess.ts";
import { assessed, attempt, bucket, RULES, ready, recordOf, snapshot, tracker } from "./fixtures.ts";

const A = bucket(1, { name: "a" });
const B = bucket(2, { name: "b" });
const withStatus = (object, status) => ({ ...object, status });
const reported = (object, more = {}) => ({ object, tracker: tracker(), record: recordOf(A, more) });
const inferred = (object, operator = {}) => ({
  object,
  tracker: tracker(operator),
  record: recordOf(A, {}, "inferred"),
});
const stamp = (of, evidence = "reported") => ({
  lastApplied: { hash: snapshot(of).hash, generation: of.metadata.generation, evidence },
});
const absent = { cause: "absent", why: "no record" };
const hidden = { cause: "hidden", why: "forbidden" };
const annotating = tracker({}, { view: { ...RULES, annotations: ["a"] } });
const annotated = bucket(1, A.spec, { metadata: { annotations: { a: "1" } }, status: stamp(A) });
const deep = JSON.parse(`${'{"a":'.repeat(5000)}1${"}".repeat(5000)}`);

const TABLE: [when: string, facts: object, state: string, diff: string][] = [
  ["the operator reported it", reported(A), "Applied reported", "none"],
  [
    "it was reported, and is not Ready",
    reported(withStatus(A, ready(1, "False"))),
    "Applied reported",
    "none",
  ],
  [
    "an edit waits, whatever the status claims",
    reported(withStatus(B, ready(2))),
    "Pending reported",
    "changes",
  ],
  [
    "only an ignored field changed",
    reported(bucket(2, { name: "a", description: "x" })),
    "Applied reported",
    "none",
  ],
  ["work is open", reported(B, { attempts: [attempt(B, "running")] }), "Applying reported", "changes"],
  ["a resync fails", reported(A, { attempts: [attempt(A, "failed")] }), "Failed reported", "none"],
  [
    "a failed edit was reverted",
    reported(bucket(3, A.spec), { attempts: [attempt(B, "failed")] }),
    "Pending reported",
    "changes",
  ],
  ["it is suspended", reported(bucket(2, { name: "a", suspend: true })), "Paused reported", "none"],
  [
    "it is suspended and edited",
    reported(bucket(2, { name: "b", suspend: true })),
    "Paused reported",
    "changes",
  ],
  [
    "the API version and the generation both moved",
    reported({ ...B, apiVersion: "demo.example.com/v2" }),
    "Pending reported",
    "unknown",
  ],
  [
    "the record is of another uid",
    reported(bucket(1, A.spec, { metadata: { uid: "u2" }, status: stamp(A) })),
    "Unknown",
    "unknown",
  ],

  ["an inferred baseline still holds", inferred(withStatus(A, ready(1))), "Applied inferred", "none"],
  [
    "it fails after an inferred baseline",
    inferred(withStatus(A, ready(1, "False"))),
    "Failed inferred",
    "none",
  ],
  ["its status has gone since", inferred(A), "Unknown", "none"],
  [
    "a revert follows an inferred failure",
    inferred(bucket(3, A.spec, { status: ready(2, "False") })),
    "Pending inferred",
    "none",
  ],
  [
    "the sidecar has yet to confirm the status",
    inferred(withStatus(B, ready(2))),
    "Applying inferred",
    "changes",
  ],
  [
    "no sidecar is left to confirm it",
    inferred(withStatus(B, ready(2)), { holder: undefined }),
    "Applied inferred",
    "none",
  ],

  ["only the status is there", { object: withStatus(B, ready(2)) }, "Applied inferred", "unknown"],
  ["only the stamp is there", { object: withStatus(A, stamp(A)) }, "Applied reported", "none"],
  ["the stamp is old", { object: withStatus(B, stamp(A)) }, "Pending reported", "unknown"],
  ["the stamp is from another life", { object: withStatus(A, stamp(B)) }, "Unknown", "unknown"],
  [
    "a stamped object fails",
    { object: withStatus(A, { ...stamp(A), ...ready(1, "False") }) },
    "Failed inferred",
    "unknown",
  ],
  [
    "an inferred stamp is all there is",
    { object: withStatus(A, stamp(A, "inferred")) },
    "Unknown",
    "unknown",
  ],
  [
    "a tracked annotation differs from the stamp",
    { object: annotated, tracker: annotating, missingRecord: hidden },
    "Unknown",
    "unknown",
  ],
  [
    "the stamp may be another operator's",
    { object: withStatus(A, stamp(A)), tracker: { ...tracker(), shared: true }, missingRecord: hidden },
    "Unknown",
    "unknown",
  ],
  [
    "a stamp has no record behind it",
    { object: withStatus(A, stamp(A)), tracker: tracker(), missingRecord: absent },
    "Pending reported",
    "changes",
  ],
  [
    "the operator never calls",
    { object: A, tracker: tracker({ lastCallAt: undefined }), missingRecord: absent },
    "Unknown",
    "unknown",
  ],
  ["it nests too deep to hash", reported(bucket(2, deep)), "Unknown", "unknown"],
];

for (const [when, facts, state, diff] of TABLE) {
  test(`the state is ${state}, and the diff ${diff}, when ${when}`, (t) => {
    const item = assessed(facts);
    const { assessment } = item;
    t.deepEqual(
      [[assessment.state, assessment.evidence].filter(Boolean).join(" "), waitingOf(item).verdict],
      [state, diff],
    );
  });
}

test("a hash under guessed rules is withheld when the stamp refutes them", (t) => {
  const object = bucket(1, { name: "a", description: "ignored" }, { status: stamp(A) });
  const [guessed, known] = [
    assessed({ object }),
    assessed({ object, tracker: tracker(), missingRecord: hidden }),
  ];
  t.is(currentHash(guessed, guessed.assessment), undefined);
  t.is(currentHash(known, known.assessment), snapshot(A).hash);
});

test("a message that quotes a credential or a redacted value is masked, unless secrets are asked for", (t) => {
  const status = ready(1, "False", { message: "s3cr3t-value and 4111-1111 refused at https://u:pw@host" });
  const object = bucket(1, { apiKey: "s3cr3t-value", card: "4111-1111" }, { status });
  const facts = {
    object,
    tracker: tracker({}, { view: { ...RULES, redact: ["spec.card"] } }),
    missingRecord: hidden,
  };
  t.is(assessed(facts).assessment.why, "(hidden) and (hidden) refused at https://u:(hidden)@host");
  t.is(assessed(facts, { showSecrets: true }).assessment.why, status.conditions[0].message);
});

test("a value that the rules have since redacted is on neither side of a diff", (t) => {
  const record = recordOf(bucket(1, { name: "a", card: "4111" }));
  const facts = {
    object: bucket(2, { name: "b", card: "4222" }),
    record,
    tracker: tracker({}, { view: { ...RULES, redact: ["spec.card"] } }),
  };
  const difference = waitingOf(assessed(facts));
  t.deepEqual(difference.redacted, ["spec.card"]);
  t.notRegex(JSON.stringify([difference.from.view, difference.to.view, difference.changes]), /4111|4222/);
});
