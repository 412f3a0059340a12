import test from "ava";
import { yamlSides } from "../../../cmd/diff/unified.ts";
import { changeText } from "../../../cmd/output/values.ts";
import { diff } from "../../../lib/diff/diff.ts";
import { withHidden } from "../../../lib/history/revisions.ts";
import { decodeRecord, encodeRecord } from "../../../lib/record/codec.ts";
import { withMaskedHistory } from "../../../lib/record/history.ts";
import { purgeRedacted } from "../../../lib/record/purge.ts";
import { world } from "../plan/operator.ts";
import { SECRET } from "./forms.ts";
import RELEASED from "./released-record.json" with { type: "json" };

const text = JSON.stringify;

test("no credential stays in history after a rotation", (t) => {
  const leaks = SECRET.flatMap((spec) => {
    const w = world();
    w.apply({});
    w.apply(spec);
    w.apply({ rotated: true });
    return text(w.record).match(/.{0,40}FAKE/) ?? [];
  });
  t.deepEqual(leaks, []);
});

test("what the first release left in the clear in history is masked, and the rest is kept", (t) => {
  const record = decodeRecord(RELEASED);
  t.regex(text(record.history), /FAKE/);
  const { history } = withMaskedHistory(record, {});
  t.deepEqual(text(history).match(/.{0,60}FAKE.{0,20}/g), null);
  const outline = (revisions) => revisions.map(({ hash, at, changes }) => [hash, at, changes.length]);
  t.deepEqual(outline(history), outline(record.history));
  t.like(
    history[1].changes.find(({ path }) => path === "spec.tier"),
    { old: "tier-1", new: "tier-2" },
  );
});

test("the next write of a released record masks its history", (t) => {
  const w = world();
  w.resource = RELEASED;
  w.object.metadata.generation = 4;
  w.edit({ tier: "next" });
  w.begin();
  t.is(w.record.history.length, 5);
  t.notRegex(text(w.record.history), /FAKE/);
});

test("a password that an older version left in a message is masked again", (t) => {
  const w = world();
  w.apply({ auth: "neo4j/Aa1FAKEpart" });
  const history = w.record.history.map((revision) => ({
    ...revision,
    message: "no Aa1FAKEpart",
    maskedBy: "2",
  }));
  t.is(withMaskedHistory({ ...w.record, history }, {}).history[0].message, "no (hidden)");
});

test("history and its diffs say that a password changed with its host, however long the string", (t) => {
  for (const filler of ["", "x".repeat(300)]) {
    const w = world();
    w.apply({ dsn: `Server=db-a;App=${filler};Pwd=FAKEone` });
    w.apply({ dsn: `Server=db-b;App=${filler};Pwd=FAKEtwo` });
    const [from, to] = w.record.history;
    t.notRegex(text(w.record.history), /FAKE/);
    t.regex(changeText(to.changes[0], 60), /db-b.*\(hidden, (new|changed)\)/);
    const changes = withHidden(diff(from.view, to.view), to.changes);
    const [, after] = yamlSides({ from, to, changes, redacted: [], halfApplied: [] });
    t.regex(after, /Pwd=\(hidden,\s+(new|after)\)/);
  }
});

test("a new redact rule purges the baseline, unfinished attempts and history, once", (t) => {
  const w = world();
  w.apply({ code: "first-code", tier: "a" });
  w.apply({ code: "second-code", tier: "b" }, "failed", { message: "second-code is refused" });
  const { hash } = w.record.applied.snapshot;
  const purged = purgeRedacted(w.record, ["spec.code"]);
  t.notRegex(text(purged), new RegExp(`-code|${hash}`));
  t.deepEqual(purged.attempts[0].snapshot.view, { spec: { tier: "b" } });
  t.is(purgeRedacted(purged, ["spec.code"]), purged);

  w.resource = encodeRecord(purged);
  w.setRules({ redact: ["spec.code"] });
  t.like(w.begin(), { action: "update", reasons: ["edited", "unfinished", "rules-changed"] });
});

test("a new redact rule purges a value that only history still has, and leaves other records alone", (t) => {
  const w = world();
  w.apply({ code: "first-code" });
  w.apply({ tier: "a" });
  const { record } = w;
  t.notRegex(text(purgeRedacted(record, ["spec.code"])), /-code/);
  t.is(purgeRedacted(record, ["spec.other"]), record);
});

test("a new redact rule purges the steps' digests of the value, and runs no other step for it", (t) => {
  const steps = [
    { name: "login", on: ["spec.code"] },
    { name: "seed", on: ["spec.rows"], resyncAfter: "never" },
    { name: "size", on: ["spec.tier"] },
  ];
  const w = world();
  for (const tier of ["a", "b"]) {
    w.edit({ code: "first-code", rows: 1, tier });
    w.finish(w.begin({ steps }));
  }
  const [login, seed, size] = w.record.completed;
  const purged = purgeRedacted(w.record, ["spec.code"]);
  t.notRegex(text(purged), new RegExp([login.values, seed.hash, size.hash].join("|")));

  w.resource = encodeRecord(purged);
  w.setRules({ redact: ["spec.code"] });
  w.edit({ code: "first-code", rows: 1, tier: "c" });
  t.like(w.begin({ steps }).steps, [{ name: "login" }, { name: "size", changes: [{ old: "b", new: "c" }] }]);
});
