import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import test from "ava";
import fc from "fast-check";
import { recordLabels, recordName } from "../../../lib/api/names.ts";
import { canonicalJson } from "../../../lib/diff/hash.ts";
import { parseJson, stringifyJson } from "../../../lib/json/json.ts";
import { RecordTooLarge } from "../../../lib/record/body.ts";
import { decodeRecord, encodeRecord, UnreadableRecord } from "../../../lib/record/codec.ts";
import { applyDelta, deltaOf } from "../../../lib/record/delta.ts";
import { json, SEEDED } from "../diff/arbitraries.ts";
import { world } from "../plan/operator.ts";

const noise = (seed, length) =>
  createHash("shake256", { outputLength: (length * 3) / 4 })
    .update(seed)
    .digest("base64");

test("a stored delta applied to the old value gives the new", (t) => {
  fc.assert(
    fc.property(json, json, (a, b) => {
      t.is(canonicalJson(applyDelta(a, parseJson(stringifyJson(deltaOf(a, b))))), canonicalJson(b));
    }),
    SEEDED,
  );
});

test("every unfinished view comes back exactly", (t) => {
  fc.assert(
    fc.property(json, fc.uniqueArray(json, { selector: canonicalJson, maxLength: 5 }), (first, later) => {
      const w = world();
      w.apply({ first });
      for (const value of later) w.apply({ value }, "failed");
      t.deepEqual(
        w.record.attempts.map(({ snapshot }) => canonicalJson(snapshot.view.spec.value)),
        later.map(canonicalJson),
      );
    }),
    { ...SEEDED, numRuns: 100 },
  );
});

// Records as format 1 stores them. Every later release must read these files, so they are never regenerated.
for (const encoding of ["json", "brotli"]) {
  test(`a format 1 record in ${encoding} opens whole`, (t) => {
    const resource = parseJson(readFileSync(new URL(`format-1/${encoding}.json`, import.meta.url), "utf8"));
    const record = decodeRecord(resource);
    t.is(resource.spec.encoding, encoding);
    t.is(recordName(record.operator, record.subject), resource.metadata.name);
    t.like(record, {
      trigger: "t1",
      applied: {
        evidence: "reported",
        snapshot: { generation: 2, view: { spec: { name: "b", big: 9007199254740993n } } },
      },
      attempts: [
        {
          outcome: "failed",
          message: "denied",
          snapshot: { view: { spec: { name: "c", list: [1, 5, 2] } } },
        },
        {
          outcome: "pending",
          progress: "op-1",
          snapshot: { view: { spec: { name: "d", list: [1, 6, 2] } } },
        },
      ],
    });
    t.deepEqual(
      record.history.map(({ view }) => view.spec.name),
      ["a", "b", "c", "d"],
    );
  });
}

test("to fit, a record drops history but never an attempt, and then refuses", (t) => {
  const w = world();
  for (const seed of ["1", "2", "3", "4"]) w.apply({ data: noise(seed, 400_000) });
  w.apply({ data: noise("5", 400_000) }, "failed");
  w.apply({ data: noise("6", 400_000) }, "failed");
  t.is(w.record.attempts.length, 2);
  t.true(w.record.history.length < 6);
  w.edit({ data: noise("7", 400_000) });
  t.throws(() => w.begin(), {
    instanceOf: RecordTooLarge,
    message: /do not fit .* return to an earlier spec/,
  });

  w.object.metadata.deletionTimestamp = "2026-01-01T00:00:00Z";
  w.finish(w.begin(), "pending", { progress: "op-1" });
  t.like(w.begin(), { action: "delete", progress: "op-1", unfinished: { length: 2 } });
});

test("a record that could not be read back is not written, however well it compresses", (t) => {
  const w = world();
  const grow = () => {
    for (let n = 0; n < 20; n++) w.apply({ data: `${n}`.repeat(1_000_000) }, "failed");
  };
  t.throws(grow, { instanceOf: RecordTooLarge });
  t.true(w.record.attempts.length > 5);
});

test("a damaged or newer record is refused, with its name and the fix", (t) => {
  const w = world();
  w.apply({ name: "a" });
  const open = (spec) => () => decodeRecord({ ...w.resource, spec: { ...w.resource.spec, ...spec } });
  t.throws(open({ format: 4 }), { instanceOf: UnreadableRecord, message: /has format 4.*upgrade/ });
  for (const spec of [
    { state: "{" },
    { state: "{}" },
    { encoding: "brotli" },
    { state: w.resource.spec.state.replace('"a"', '"b"') },
  ]) {
    t.throws(open(spec), {
      instanceOf: UnreadableRecord,
      message: /bucket-b-\w+ is damaged.*kubectl delete/,
    });
  }
  t.is(stringifyJson(decodeRecord(encodeRecord(w.record))), stringifyJson(w.record));
});

test("any subject gets a valid name and labels, whatever its version", (t) => {
  const subject = { apiVersion: `${"g".repeat(200)}.io/v1`, kind: "Kind", name: `system:${"X".repeat(240)}` };
  t.regex(recordName("op", subject), /^[a-z0-9][a-z0-9-]{0,251}[a-z0-9]$/);
  t.is(
    recordName("op", subject),
    recordName("op", { ...subject, apiVersion: subject.apiVersion.replace("v1", "v2") }),
  );
  t.not(recordName("op", subject), recordName("other", subject));
  for (const value of Object.values(recordLabels("op", subject))) t.regex(value, /^\w([\w.-]{0,61}\w)?$/);
});
