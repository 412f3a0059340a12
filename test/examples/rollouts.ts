// Releases that reach a small fleet, against the real sidecar. The rows share the fleet, and each leaves it applied.
import test from "ava";
import type { Example } from "./example.ts";
import type { Rig } from "./rig.ts";

const FLEET = ["fleet1", "fleet2", "fleet3", "fleet4", "fleet5", "fleet6"];
const FIRST_TURNS = 3;

export function testRollouts(rig: Rig<Example>, stage): void {
  const { example } = rig;
  const { relay, runs, conditions, applied, plugin } = stage;
  const type = `${example.type.plural}.${example.type.group}`;
  const each = (work) => Promise.all(FLEET.map(work));
  const versions = {};
  /** Kills the operator, and starts a release that gives a step this version. Undefined is the example's own. */
  const release = async (step, version, { whileDown = () => {}, args = [] } = {}) => {
    await rig.operator.stop("SIGKILL");
    await whileDown();
    versions[example.steps[step]] = version;
    await stage.restartSidecar({ args });
    await rig.startOperator();
  };
  const counts = () => each(async (name) => (await runs(name)).roles);
  const ranSince = async (before) =>
    (await counts()).flatMap((count, index) => (count > before[index] ? FLEET[index] : []));
  const allSeen = (...ends) =>
    rig.until(() => FLEET.every((name) => ends.some((end) => relay.seen.has(`${name} ${end}`))));
  const withReason = async (reason) =>
    (await each(async (name) => ((await conditions(name)).Ready.reason === reason ? name : []))).flat();
  /** Waits until the first objects have this reason, and then asks about every object again. */
  const stopsAt = async (reason) => {
    await rig.until(async () => (await withReason(reason)).length >= FIRST_TURNS);
    await stage.restartSidecar();
    await allSeen("held", "failed", "pending");
    return withReason(reason);
  };
  const setBroken = (names, isBroken) =>
    Promise.all(names.map((name) => example.setBroken(rig, name, isBroken)));

  test.serial("a new fleet is not paced", async (t) => {
    await stage.useRelay();
    relay.release = {
      request({ steps }) {
        for (const step of steps) step.version = versions[step.name] ?? step.version;
      },
    };
    await stage.setSecret("fleet", "first");
    await each((name) => rig.set(name, { ...example.spec(name, "fleet", "good"), image: "first" }));
    await each((name) => stage.becomes(name, "Progressing"));
    await each((name) => stage.setReady(name, true).then(() => applied(name)));
    t.deepEqual(await counts(), [1, 1, 1, 1, 1, 1]);
  });

  test.serial(
    "a release that fails everywhere reaches three objects, and its rollback those and no other",
    async (t) => {
      const before = await counts();
      await release("roles", "bad", { whileDown: () => setBroken(FLEET, true) });
      const failed = await stopsAt("Failed");
      t.is(failed.length, FIRST_TURNS);
      t.deepEqual(await ranSince(before), failed);
      t.is((await withReason("Applied")).length, FLEET.length - FIRST_TURNS);

      let atRollback = [];
      const whileDown = async () => {
        atRollback = await counts();
        await setBroken(FLEET, false);
      };
      await release("roles", undefined, { whileDown });
      await each(applied);
      await allSeen("none", "succeeded");
      t.deepEqual(await ranSince(atRollback), failed);
    },
  );

  test.serial("a release whose pods never become ready reaches three objects", async (t) => {
    await release("child", "bad", { whileDown: () => each((name) => stage.setReady(name, false)) });
    t.is((await stopsAt("Progressing")).length, FIRST_TURNS);
    await each((name) => stage.setReady(name, true));
    await allSeen("succeeded");
  });

  test.serial("a release that fails for one object reaches all the others", async (t) => {
    const [broken, ...others] = FLEET;
    const before = await counts();
    await release("roles", "good", { whileDown: () => setBroken([broken], true) });
    await rig.until(() => others.every((name) => relay.seen.has(`${name} succeeded`)));
    await stage.becomes(broken, "Failed");
    t.deepEqual(await ranSince(before), FLEET);
    await setBroken([broken], false);
    await applied(broken);
  });

  test.serial("a good release reaches every object once, three at a time at most", async (t) => {
    const before = await counts();
    const whileDown = () => Object.assign(relay.atWork, { names: new Set(), most: 0 });
    await release("roles", "better", { whileDown });
    await rig.until(async () => (await ranSince(before)).length === FLEET.length);
    await rig.until(() => relay.atWork.names.size === 0);
    await plugin("wait", type, "--rollout", "--timeout", "5m");
    t.deepEqual(
      await counts(),
      before.map((count) => count + 1),
    );
    t.true(relay.atWork.most >= 1 && relay.atWork.most <= FIRST_TURNS, `${relay.atWork.most} at a time`);
  });

  test.serial("with manual rollouts, what status says is owed is what runs after approve", async (t) => {
    const before = await each(runs);
    await release("roles", "approved", { args: ["--rollout", "manual"] });
    await allSeen("held");
    t.deepEqual(await each(runs), before);
    t.deepEqual(await withReason("Applied"), FLEET);
    const owed = async () => {
      const { items } = JSON.parse(await plugin("status", type, "-o", "json"));
      return items.map(({ steps }) =>
        steps.filter(({ state }) => !/done/i.test(state)).map(({ name }) => name),
      );
    };
    await rig.until(async () => (await owed()).every((names) => names.length > 0));
    t.deepEqual(
      await owed(),
      FLEET.map(() => [example.steps.roles]),
    );

    await plugin("approve", type, "--all");
    await allSeen("succeeded");
    t.deepEqual(
      await each(runs),
      before.map((count) => ({ ...count, roles: count.roles + 1 })),
    );
  });

  test.serial("the fleet goes, and was seeded once", async (t) => {
    await each((name) => rig.remove(name));
    relay.release = {};
    await stage.restartSidecar();
    t.deepEqual(await each(async (name) => (await runs(name)).seed), [1, 1, 1, 1, 1, 1]);
    t.deepEqual(await stage.resources("fleet"), []);
  });
}
