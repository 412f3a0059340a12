import { Command, Option } from "commander";
import type { StatusMode } from "../../lib/api/placement.ts";
import type { RolloutMode } from "../../lib/rules/rules.ts";
import { withFiles } from "../kubectl/selection-flags.ts";
import { lazyAction } from "../kubectl/session.ts";
import { collect } from "../kubectl/standard-flags.ts";

const EXAMPLES = `
Examples:
  # Add the sidecar to a manifest. No cluster is needed.
  kubectl reconcile inject -f operator.yaml --track buckets.demo.example.com --image IMAGE | kubectl apply -f -

  # A running operator that serves one namespace, with a rules file
  kubectl reconcile inject deployment/bucket-operator -n bucket-system \\
    --config rules.yaml --watch-namespace prod --image IMAGE | kubectl apply -f -

  # One of several workloads in a rendered chart
  helm template cert-manager ./chart | kubectl reconcile inject -f - deployment/cert-manager \\
    --track certificates.cert-manager.io --image IMAGE

  # By itself, for an operator whose pod you cannot change
  kubectl reconcile inject --standalone --operator deployments --track deployments.apps \\
    -n reconcile-system --image IMAGE | kubectl apply -f -

  # Take it out again
  kubectl reconcile inject --remove -f injected.yaml`;

export function injectCommand(): Command {
  const command = new Command("inject")
    .summary("print an operator's manifests with the sidecar added")
    .description(
      "Print an operator's manifests with the sidecar, its rules and its rights added. It changes nothing itself.",
    )
    .argument("[workload...]", "TYPE/NAME of a live workload; with -f, the one to pick from the files");
  return withFiles(command)
    .option("--track <type>", "a type to track, such as buckets.demo.example.com (repeatable)", collect)
    .addOption(new Option("--config <file>", "a rules file, instead of --track").conflicts("track"))
    .option("--image <image>", "the sidecar's image")
    .option("--operator <name>", "the name that records are kept under (default: the workload's)")
    .option("--watch-namespace <name>", "a namespace to track objects in (repeatable; default: all)", collect)
    .option("-l, --selector <selector>", "track only objects with these labels")
    .addOption(
      new Option("--status <mode>", "where the stamp goes (default: auto; off with --standalone)").choices([
        "auto",
        "field",
        "condition",
        "off",
      ] satisfies StatusMode[]),
    )
    .addOption(
      new Option("--rollout <mode>", "how a release's work reaches the objects (default: paced)").choices([
        "paced",
        "manual",
        "immediate",
      ] satisfies RolloutMode[]),
    )
    .option("--socket", "serve on a Unix socket (default: only under hostNetwork, or if port 9876 is taken)")
    .option(
      "-c, --container <name>",
      "the operator's container (default: all; with a socket, the pod's default one)",
    )
    .option("--metrics-port <port>", "the port of /metrics, or off (default: 9877; off under hostNetwork)")
    .option("--memory <quantity>", "the sidecar's memory limit")
    .option("--disk <quantity>", "the size limit of its data volume; allow 10Ki an object")
    .addOption(
      new Option(
        "--standalone",
        "print a Deployment that runs the sidecar by itself; needs --operator",
      ).conflicts(["socket", "container", "rollout"]),
    )
    .option("--remove", "take the sidecar, and all that came with it, out again")
    .addHelpText("after", EXAMPLES)
    .action(lazyAction(async () => (await import("./run.ts")).runInject));
}
