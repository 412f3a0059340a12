import { Command, Option } from "commander";
import { exitCodes, timeoutOption } from "../actions/wait/flags.ts";
import { examples, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function waitCommand(): Command {
  return withInspection(withSelection(new Command("wait")))
    .summary("wait until the current spec is applied, and works")
    .description(
      "Waits until the current spec of every selected object is applied, and none of them is Degraded.\n" +
        "A failure may heal, so it ends the wait only at the timeout. A run that has failed for good ends it at once.",
    )
    .option("--all", "with no argument, every tracked object in the namespace")
    .option("--applied-only", "succeed once the spec is applied, even if the object is Degraded")
    .option("--fail-fast", "stop at the first failure, or at a pod that cannot start")
    .addOption(
      new Option(
        "--rollout",
        "wait until a release of the type's operator has reached every object; exit 3 if it stops",
      ).conflicts(["appliedOnly", "failFast"]),
    )
    .addOption(timeoutOption())
    .addHelpText("after", exitCodes("ignored"))
    .addHelpText(
      "after",
      examples({
        "In a pipeline, after kubectl apply -f bucket.yaml": "wait -f bucket.yaml --timeout 10m",
        "Stop as soon as one of them fails": "wait buckets -l app=web --fail-fast",
        "After deploying a release of the operator": "wait buckets -A --rollout --timeout 1h",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).wait));
}
