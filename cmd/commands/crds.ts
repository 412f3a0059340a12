import { Command } from "commander";
import { examples } from "../inspect/flags.ts";

export function crdsCommand(): Command {
  return new Command("crds")
    .summary("print the ReconcileRecord CRD")
    .description("Prints the CRD in which sidecars keep their records, as YAML. It needs no cluster.")
    .addHelpText("after", examples({ "Install or upgrade it": "crds | kubectl apply -f -" }))
    .action(async () => {
      const [{ RECORD_CRD }, { printData }] = await Promise.all([
        import("../../lib/record/crd.ts"),
        import("../views/output.ts"),
      ]);
      await printData(RECORD_CRD, "yaml");
    });
}
