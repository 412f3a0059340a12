// What explain and doctor say of a real sidecar's steps and faults. They share the control plane of on-call.test.ts.
import test from "ava";
import type { ControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { stage } from "../screens/stage.ts";

export function faultTests(cluster: () => ControlPlane): void {
  test.serial(
    "explain names the steps that are running, owed, failed and stalled, and the input that changed",
    async (t) => {
      const { create, get, run, sidecar } = await stage(t, cluster(), "steps");
      const operator = await sidecar({ track: ["buckets.demo.example.com"] });
      await create("photos", { name: "photos" });
      const begin = (password: string) =>
        eventually(async () => {
          const steps = ["bucket", "user", "grant"].map((name) => ({
            name,
            on: ["spec.name"],
            ...(name !== "bucket" && { inputs: { password } }),
          }));
          const plan = (await operator.post("/v1/begin", { object: await get("photos"), steps })).body;
          return plan.attempt && plan;
        });
      const explained = async () => (await run("explain bucket/photos")).stdout;
      await operator.finish(await begin("1"), "succeeded");
      t.notRegex(await explained(), /^Steps/m);

      const plan = await begin("2");
      t.regex(await explained(), /^Steps +user is running \(the input password changed\)\n +grant is owed/m);
      await operator.finish(plan, "failed", { done: ["user"], step: "grant", message: "no such role" });
      t.regex(await explained(), /^Failed at step grant: no such role.*^Steps +grant failed/ms);
      await operator.finish(await begin("2"), "failed", {
        step: "grant",
        message: "no such role",
        terminal: true,
      });
      t.regex(
        await explained(),
        /will not retry by itself.*^Steps +grant is stalled.*^Next .*trigger .*--step=grant$/ms,
      );
    },
  );

  test.serial(
    "when admission refuses records, explain does not blame the operator, and doctor fails",
    async (t) => {
      const { create, edit, get, run, sidecar } = await stage(t, cluster(), "refused");
      const operator = await sidecar();
      await create("photos", { name: "photos" });
      await operator.reconcile("photos");
      const rule = {
        apiGroups: ["*"],
        apiVersions: ["*"],
        operations: ["CREATE", "UPDATE"],
        resources: ["reconcilerecords"],
      };
      const admission = (kind: string, spec: object) => ({
        apiVersion: "admissionregistration.k8s.io/v1",
        kind,
        metadata: { name: "no-records" },
        spec,
      });
      await cluster().apply([
        admission("ValidatingAdmissionPolicy", {
          matchConstraints: { resourceRules: [rule] },
          validations: [{ expression: "request.namespace != 'refused-system'" }],
        }),
        admission("ValidatingAdmissionPolicyBinding", {
          policyName: "no-records",
          validationActions: ["Deny"],
        }),
      ]);
      let round = 0;
      await eventually(async () => {
        await edit("photos", { name: `photos-${round++}` });
        const answer = await operator.post("/v1/begin", { object: await get("photos") });
        if (answer.status === 200) throw new Error(`the policy is not in force: ${answer.body.action}`);
        return true;
      });
      await eventually(async () => (await operator.lease()).problems.length > 0);
      const { stdout } = await run("explain bucket/photos");
      t.regex(stdout, /^Pending[^\n]*sidecar cannot[^\n]*\n.*^Sidecar .*^Next +kubectl reconcile doctor$/ms);
      t.notRegex(stdout, /no call from the operator|operator has not/);
      const doctor = await run("doctor --operator refused-system/refused-operator");
      t.is(doctor.exitCode, 1);
      t.regex(doctor.stdout, /failed +problems .*\n +Fix: exempt reconcilerecords in refused-system/);
    },
  );
}
