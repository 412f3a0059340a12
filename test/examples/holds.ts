// Steps that must not be repeated, and disruptive ones, against the real sidecar.
import test from "ava";
import { WINDOW_ANNOTATION } from "../../lib/api/annotations.ts";
import { RECORD_TYPE } from "../../lib/api/names.ts";
import type { Example } from "./example.ts";
import { RELEASED_LIBRARY } from "./relay.ts";
import type { Rig } from "./rig.ts";
import { ONCE } from "./stage.ts";

export function testHolds(rig: Rig<Example>, stage): void {
  const { cluster, namespace, example } = rig;
  const { relay, runs, set, setSecret, conditions, becomes, applied, create, settled, plugin } = stage;
  const named = (name) => `${example.type.plural}.${example.type.group}/${name}`;
  const loseRecords = async (release = {}) => {
    await stage.stopPod();
    await cluster.kubectl(["delete", `${RECORD_TYPE.plural}.${RECORD_TYPE.group}`, "--all", "-n", namespace]);
    relay.release = release;
    await stage.replacePod();
  };
  const row = (title, body) =>
    test.serial(title, async (t) => {
      await stage.useRelay();
      t.teardown(() => Object.assign(relay, { release: {} }));
      await body(t);
    });

  row("a live fleet moves onto steps, some of it edited before, and the seed runs on none", async (t) => {
    const fleet = ["adopted1", "adopted2"];
    // Alone, the operator is one that the sidecar only watches.
    rig.operatorAddress = undefined;
    await rig.startOperator(...example.withoutSidecar);
    for (const name of fleet) await setSecret(name, "first").then(() => set(name));
    for (const name of fleet) await becomes(name, "Applied");
    await set("adopted1", "other");
    await becomes("adopted1", "Applied");
    relay.seen.clear();
    await stage.useRelay();
    for (const name of fleet) {
      await rig.until(() => relay.seen.has(`${name} succeeded`));
      await applied(name);
      t.is((await runs(name)).seed, 1);
      await rig.remove(name);
    }
  });

  row("the records are lost, and the seed runs on none: its check answers, or else a person", async (t) => {
    await create(t, "forgotten");
    await settled("forgotten", loseRecords, ["succeeded"]);
    await applied("forgotten");
    t.is((await runs("forgotten")).seed, 1);

    const withoutChecks = { request: ({ steps }) => steps.map((step) => delete step.doneIf) };
    await loseRecords(withoutChecks);
    await becomes("forgotten", "Held");
    t.like((await conditions("forgotten")).Ready, { status: "False" });
    await plugin("approve", named("forgotten"), "--skip");
    await applied("forgotten");
    t.is((await runs("forgotten")).seed, 1);
  });

  row(
    "an operator on the released library runs no seed that is in doubt, until it is approved",
    async (t) => {
      relay.release = RELEASED_LIBRARY;
      await create(t, "old");
      await settled("old", () => loseRecords(RELEASED_LIBRARY), ["paused", "succeeded"]);
      await settled("old", () => set("old", "other"), ["paused", "succeeded"]);
      t.is((await runs("old")).seed, 1);
      await rig.until(async () => (await rig.status("old")).state === "Pending");
      await plugin("approve", named("old"));
      await applied("old");
      t.is((await runs("old")).seed, 2);
    },
  );

  row("a Secret rotates while a restart is held, and its step runs at once", async (t) => {
    const setImage = (image) =>
      rig.set(
        "windowed",
        { ...example.spec("windowed", "windowed", "good"), image },
        { [WINDOW_ANNOTATION]: "manual" },
      );
    await create(t, "windowed");
    await setImage("next");
    await becomes("windowed", "Held");
    await settled("windowed", () => setSecret("windowed", "second"), ["succeeded"]);
    t.deepEqual(await runs("windowed"), { ...ONCE, password: 2 });
    t.is(await stage.imageOf("windowed"), undefined);
    t.like(await conditions("windowed"), { Ready: { status: "False", reason: "Held" } });

    await plugin("approve", named("windowed"));
    await stage.setReady("windowed", true);
    await applied("windowed");
    t.deepEqual(await runs("windowed"), { ...ONCE, password: 2 });
  });
}
