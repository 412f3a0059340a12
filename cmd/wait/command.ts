import { Command } from "commander";
import { exitCodes, timeoutOption } from "../actions/wait/flags.ts";
import { examples, withInspection } from "../kubectl/common-flags.ts";
import { withSelection } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";

export function waitCommand(): Command {
  return withInspection(withSelection(new Command("wait")))
    .summary("wait until the current spec is applied")
    .description("Waits until the current spec of every selected object is applied.")
    .option("--all", "with no argument, every tracked object in the namespace")
    .option("--fail-fast", "stop at the first failure, rather than wait for a retry to succeed")
    .addOption(timeoutOption())
    .addHelpText("after", exitCodes("ignored"))
    .addHelpText(
      "after",
      examples({
        "In a pipeline, after kubectl apply -f bucket.yaml": "wait -f bucket.yaml --timeout 10m",
        "Stop as soon as one of them fails": "wait buckets -l app=web --fail-fast",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).wait));
}
