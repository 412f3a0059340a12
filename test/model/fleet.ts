// Many objects and one leader, through releases. What a rollout has under way is counted from the plans that the
// operator got and the steps that it ran, never from the records or the sidecar's index.
import assert from "node:assert";
import { APPROVAL_ANNOTATION, PAUSED_ANNOTATION, WINDOW_ANNOTATION } from "../../lib/api/annotations.ts";
import { approvalValue } from "../../lib/api/approval.ts";
import { parseRulesFile } from "../../lib/rules/rules-file.ts";
import { copy, GRACE_MS } from "./cluster.ts";
import { FleetPod } from "./fleet-pod.ts";
import { TYPE } from "./parts.ts";

/** Enough for the bound to rise once. */
const SIZE = 15;
const NAMES = Array.from({ length: SIZE }, (_, index) => `b${index}`);

export class Fleet {
  now = 1_800_000_000_000;
  objects = new Map();
  records = new Map();
  /** Every write, for the watches. */
  events = [];
  pods = 0;
  pod: FleetPod;
  version = "1";
  /** How the step `restart` ends for each broken object. */
  broken = new Map<string, string>();
  /** The most that were under way at once. */
  widest = 0;
  #ledger = new Map(NAMES.map((name) => [name, { tried: new Set(), approved: new Set() }]));

  constructor(planner, rollout: string) {
    this.planner = planner;
    [this.rules] = parseRulesFile(
      `kinds: [{resource: buckets.model.example.com, resyncAfter: never, rollout: ${rollout}}]`,
    );
    for (const name of NAMES) {
      const metadata = { name, namespace: "apps", uid: `uid-${name}`, generation: 1, annotations: {} };
      this.#put(this.objects, { ...TYPE, metadata, spec: { users: 0 } });
    }
    this.pod = new FleetPod(this);
  }

  nameOf = (n: number): string => NAMES[n % SIZE];

  request() {
    return {
      steps: [
        { name: "users", on: ["spec.users"] },
        { name: "restart", version: this.version, disruptive: true },
      ],
    };
  }

  edit(name: string): void {
    const { metadata, spec } = this.objects.get(name);
    this.#put(this.objects, {
      ...TYPE,
      metadata: { ...metadata, generation: metadata.generation + 1 },
      spec: { users: spec.users + 1 },
    });
  }

  annotate(name: string, key: string, value?: string): void {
    const object = copy(this.objects.get(name));
    if (value === undefined) delete object.metadata.annotations[key];
    else object.metadata.annotations[key] = value;
    this.#put(this.objects, object);
    // Such an object gives up its place, and does not wait for another when its work goes on.
    if (value !== undefined && key !== APPROVAL_ANNOTATION) this.#ledger.get(name).isExempt = true;
  }

  approveAll(): void {
    for (const name of NAMES) {
      const request = { by: "ann", at: String(this.events.length) };
      this.annotate(name, APPROVAL_ANNOTATION, approvalValue(this.objects.get(name), request));
      this.#ledger.get(name).approved.add(this.version);
    }
  }

  writeRecord(sent) {
    const current = this.records.get(sent.metadata.name);
    return sent.metadata.resourceVersion === current?.metadata.resourceVersion
      ? this.#put(this.records, sent)
      : undefined;
  }

  #put(map, sent) {
    const resource = copy(sent);
    resource.metadata.resourceVersion = String(this.events.length + 1);
    map.set(resource.metadata.name, resource);
    this.events.push(resource);
    return resource;
  }

  /** The pod is killed wherever its passes are. */
  restart({ keepsDisk = false } = {}): void {
    // A pass that is cut may have stored a plan that it never got, or lost a success. Its step then runs once more.
    for (const name of this.pod.passes.keys()) this.#ledger.get(name).wasCut = true;
    if (!keepsDisk) this.pod.disk.database.close();
    this.pod = new FleetPod(this, keepsDisk ? this.pod.disk : undefined);
  }

  release(version: string): void {
    if (version === this.version) return;
    // An attempt that is open runs whatever version comes next, and takes no place in that rollout.
    for (const [name, entry] of this.#ledger) {
      entry.isExempt = entry.isOpen || this.pod.passes.has(name) || entry.wasCut || this.#isSteered(name);
      entry.hasPlace = false;
    }
    this.version = version;
    this.restart();
  }

  #isSteered(name: string): boolean {
    const { annotations } = this.objects.get(name).metadata;
    return PAUSED_ANNOTATION in annotations || WINDOW_ANNOTATION in annotations;
  }

  notePlan(name: string, { action, steps }): void {
    const entry = this.#ledger.get(name);
    if (!steps.some((step) => step.name === "restart")) return;
    const isReached = [...entry.tried].some((version) => version !== this.version);
    assert(
      action === "initial" || isReached || entry.wasCut,
      `needless: ${name} is restarted, and has had no other version`,
    );
    const isRelease = action !== "initial" && entry.doneWith !== this.version && !entry.isExempt;
    assert(
      !isRelease || this.rules.rollout !== "manual" || entry.approved.has(this.version),
      `unapproved: ${name} gets version ${this.version}`,
    );
    entry.tried.add(this.version);
    Object.assign(entry, { isOpen: true, hasPlace: isRelease });
    const all = [...this.#ledger.values()];
    const underWay = all.filter(({ hasPlace, isExempt }) => hasPlace && !isExempt).length;
    const through = all.filter(({ doneWith }) => doneWith === this.version).length;
    assert(
      underWay <= 3 + Math.floor(through / 10),
      `too wide: ${underWay} are under way, and ${through} are through`,
    );
    this.widest = Math.max(this.widest, underWay);
  }

  /** Returns how the step ends. */
  run(name: string, step: string): string {
    const entry = this.#ledger.get(name);
    if (step === "users") entry.users = this.objects.get(name).spec.users;
    if (step !== "restart") return "succeeded";
    entry.running = this.broken.has(name) ? undefined : this.version;
    return this.broken.get(name) ?? "succeeded";
  }

  noteReport(name: string, { outcome, done }): void {
    if (outcome !== "succeeded" || !done.includes("restart")) return;
    Object.assign(this.#ledger.get(name), { isOpen: false, hasPlace: false, doneWith: this.version });
  }

  /** Time passes, and failed passes are tried again. */
  wait(ms: number): void {
    this.now += ms;
    for (const name of this.pod.backedOff) this.pod.queued.add(name);
    this.pod.backedOff.clear();
  }

  async rest(): Promise<void> {
    for (let round = 0; ; round++) {
      assert(round < 5_000, "noise: the fleet never comes to rest");
      if (await this.pod.step(round)) continue;
      if (![this.pod.watch(Infinity), this.pod.evaluate(100)].includes(true)) return;
    }
  }

  /** The failures heal. Only the change stream and a failure's own retry may wake the operator. */
  async settle(): Promise<void> {
    this.broken.clear();
    for (const name of NAMES.filter((name) => this.#isSteered(name))) {
      for (const key of [PAUSED_ANNOTATION, WINDOW_ANNOTATION]) this.annotate(name, key);
    }
    await this.rest();
    if (this.rules.rollout === "manual") this.approveAll();
    const behind = (): string[] =>
      NAMES.filter((name) => {
        const { running, users } = this.#ledger.get(name);
        return running !== this.version || users !== this.objects.get(name).spec.users;
      });
    for (let round = 0; round < 40 && behind().length > 0; round++) {
      this.wait(round < 20 ? 1_000 : GRACE_MS / 4);
      await this.rest();
    }
    assert.deepEqual(behind(), [], "stuck: the rollout never ends");
  }
}
