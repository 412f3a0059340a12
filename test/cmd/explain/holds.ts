// What explain says of steps that do not run. They share the control plane of on-call.test.ts.
import test from "ava";
import { WINDOW_ANNOTATION } from "../../../lib/api/annotations.ts";
import type { ControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { stage } from "../screens/stage.ts";

const STEPS = [
  { name: "bucket", on: ["spec.name"] },
  { name: "seed", on: ["spec.name"], resyncAfter: "never" },
  { name: "restart", on: ["spec.tier"], disruptive: true },
];

export function holdTests(cluster: () => ControlPlane): void {
  test.serial(
    "explain says what an edit did not run, what was not cleaned up, and what is held",
    async (t) => {
      const { create, edit, get, patch, run, sidecar } = await stage(t, cluster(), "holds");
      const operator = await sidecar({ track: ["buckets.demo.example.com"] });
      const begin = async () =>
        (await operator.post("/v1/begin", { object: await get("photos"), steps: STEPS })).body;
      const work = () =>
        eventually(async () => {
          const plan = await begin();
          return plan.attempt && plan;
        });
      const explains = (pattern: RegExp) =>
        eventually(async () => {
          const { stdout } = await run("explain bucket/photos");
          if (!pattern.test(stdout)) throw new Error(stdout);
          return stdout;
        });
      await create("photos", { name: "photos", tier: "standard" });
      await operator.finish(await work(), "succeeded");

      await edit("photos", { description: "holiday" });
      await operator.finish(await work(), "succeeded");
      await explains(
        /^Not run +no step names spec.description, so that edit ran only the other steps, and not seed/m,
      );

      await edit("photos", { name: "pictures" });
      const rename = await work();
      await operator.finish(rename, "succeeded", { uncleaned: [rename.previousId] });
      const screen = await explains(/^Not cleaned .*generation 2, which had spec.name: "photos"/m);
      t.notRegex(screen, /^Not run/m);

      const window = (value: string) =>
        patch("photos", { metadata: { annotations: { [WINDOW_ANNOTATION]: value } } }, "kubectl-annotate");
      await window("manual");
      await edit("photos", { tier: "archive" });
      await eventually(async () => (await begin()).held?.length);
      const held = await explains(/^Held +restart \(its fields were edited\) waits for approval/m);
      t.regex(held, /^Next +kubectl reconcile approve bucket.demo.example.com\/photos -n holds$/m);
      t.notRegex(held, /no call from the operator/);

      // Half a year from now, so that it is closed whenever this runs.
      await window(`0 2 1 ${((new Date().getUTCMonth() + 6) % 12) + 1} * for 1h`);
      t.regex(
        await explains(/opens at \S+-01T02:00:00Z, in \d+d$/m),
        /^Next +wait, or run it now: kubectl reconcile approve/m,
      );
    },
  );
}
