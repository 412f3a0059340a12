import { Command, Option } from "commander";
import { examples, outputOption } from "../kubectl/common-flags.ts";
import { withErrorExitCode } from "../kubectl/exit.ts";
import { lazyAction } from "../kubectl/session.ts";

export function doctorCommand(): Command {
  return withErrorExitCode(new Command("doctor"), 2)
    .summary("check the installation, and give the fix for each fault")
    .description(
      "Checks the CRD, each sidecar and its rights, your own rights, and each tracked type's stamp, status and rules. " +
        "It changes nothing. Exits 0 if no check failed, 1 if one did, and 2 if it could not run.",
    )
    .argument("[type...]", "only these types, which no sidecar has to track yet")
    .option("--operator <name>", "only this operator, as NAME or NAMESPACE/NAME")
    .addOption(
      new Option(
        "--health-check <tool>",
        "print a health check that reads the stamp, and check nothing",
      ).choices(["flux", "argocd"]),
    )
    .addOption(outputOption("json", "yaml"))
    .addHelpText(
      "after",
      examples({
        "Every sidecar in the cluster": "doctor",
        "One operator, with rights in its namespace only": "doctor --operator bucket-system/bucket-operator",
        "Before adding a sidecar: would the stamp and inference work?": "doctor buckets",
      }),
    )
    .action(lazyAction(async () => (await import("./run.ts")).runDoctor));
}
