import { Command } from "commander";
import { examples } from "../kubectl/common-flags.ts";

export function crdsCommand(): Command {
  return new Command("crds")
    .summary("print the ReconcileRecord CRD")
    .description("Prints the CRD in which sidecars keep their records, as YAML. It needs no cluster.")
    .addHelpText("after", examples({ "Install or upgrade it": "crds | kubectl apply -f -" }))
    .action(async () => {
      const [{ RECORD_CRD }, { printData }] = await Promise.all([
        import("../../lib/api/crd.ts"),
        import("../output/print.ts"),
      ]);
      await printData(RECORD_CRD, "yaml");
    });
}
