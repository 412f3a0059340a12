import { TRIGGER_ANNOTATION } from "../../../lib/api/annotations.ts";
import { begin } from "../../../lib/plan/begin.ts";
import { callOf, declarationOf } from "../../../lib/plan/declaration.ts";
import { finish } from "../../../lib/plan/finish.ts";
import { decodeTicket } from "../../../lib/plan/ticket.ts";
import { SIZE_LIMITS } from "../../../lib/record/body.ts";
import { decodeRecord, encodeRecord } from "../../../lib/record/codec.ts";
import { observe } from "../../../lib/record/observe.ts";
import { parseRulesFile } from "../../../lib/rules/rules-file.ts";

export const HOUR = 3_600_000;
export const GRACE = 120_000;

/** One object and its record, driven through the real state machine and codec, with a clock to set. */
export function world(entry = {}) {
  const memos = {};
  const self = {
    now: 1_800_000_000_000,
    servingSince: 0,
    writes: 0,
    schema: undefined,
    listeningSince: undefined,
    stopped: [],
    /** Whether a rollout has a place for the object. */
    turn: false,
    resource: undefined,
    rules: undefined,
    object: {
      apiVersion: "demo/v1",
      kind: "Bucket",
      metadata: { name: "b", namespace: "ns", uid: "u1", generation: 0 },
    },
    get record() {
      return self.resource && decodeRecord(self.resource);
    },
    get observed() {
      return observe(self.object, self.rules.view);
    },
    setRules(changed) {
      [self.rules] = parseRulesFile(JSON.stringify({ kinds: [{ resource: "buckets", ...changed }] }));
    },
    edit(spec) {
      self.object = {
        ...self.object,
        spec,
        metadata: { ...self.object.metadata, generation: self.object.metadata.generation + 1 },
      };
    },
    trigger(token) {
      self.object.metadata.annotations = { [TRIGGER_ANNOTATION]: token };
    },
    begin({ on = "r1", inputs = {}, ...request } = {}) {
      const input = {
        record: self.record,
        localState: memos[on] ?? {},
        observed: self.observed,
        ...callOf({ inputs, ...request }, declarationOf({ inputs, ...request }, self.schema)),
        takeTurn: () => self.turn,
        managedFields: self.object.metadata.managedFields,
        listeningSince: self.listeningSince,
        origin: "created",
        newId: `id${self.now++}`,
      };
      return keep(on, begin(input, replica(on)), SIZE_LIMITS.begin).plan;
    },
    finish(plan, outcome = "succeeded", { on = "r1", ...more } = {}) {
      const input = {
        record: self.record,
        localState: memos[on] ?? {},
        ticket: decodeTicket(plan.attempt),
        report: { outcome, ...more },
      };
      return keep(on, finish(input, replica(on))).reply;
    },
    apply(spec, outcome, more) {
      self.edit(spec);
      return self.finish(self.begin(), outcome, more);
    },
  };
  const replica = (id) => ({
    operator: "op",
    id,
    now: self.now,
    rules: self.rules,
    graceMs: GRACE,
    servingSince: self.servingSince,
    schema: self.schema,
    statusSubresource: true,
    hasStopped: (replica) => self.stopped.includes(replica),
  });
  const keep = (on, result, limit) => {
    if (result.write) {
      self.resource = encodeRecord(result.write, limit);
      self.writes++;
    }
    memos[on] = result.localState;
    return result;
  };
  self.setRules(entry);
  return self;
}
