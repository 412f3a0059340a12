// `npm run screenshot`: the README's picture. It stages the incident of docs/tutorials/incident.md on a real control
// plane, and draws what the plugin prints to a pseudo-terminal. util-linux's `script` provides that terminal.
import { writeFile } from "node:fs/promises";
import xterm from "@xterm/headless";
import { execa } from "execa";
import { typescriptExample } from "../test/examples/buckets.ts";
import { Rig } from "../test/examples/rig.ts";
import { startControlPlane } from "../test/harness/control-plane.ts";
import { terminalSvg } from "./terminal-svg.ts";

const PICTURE = "docs/images/incident.svg";
const COLUMNS = 110;
const STAGING = `
kubectl create secret generic logs --from-literal password=correct-horse
kubectl apply -f examples/bucket/photos.yaml
echo '{"apiVersion": "demo.example.com/v1", "kind": "Bucket", "metadata": {"name": "logs"},
       "spec": {"name": "logs", "passwordSecret": "logs"}}' | kubectl apply -f -
kubectl reconcile wait buckets
kubectl patch bucket/photos --field-manager deployer --type merge -p '{"spec": {"tier": "platinum"}}'
kubectl delete secret logs
kubectl wait --for=condition=Ready=false buckets --all --timeout 2m`;
const SHOWN = ["kubectl reconcile explain", "kubectl reconcile undo bucket/photos --wait"];

const cluster = await startControlPlane();
const rig = new Rig(cluster, "default", typescriptExample());
try {
  await rig.start();
  await execa("sh", ["-ec", STAGING], { env: cluster.env });
  const terminal = new xterm.Terminal({ cols: COLUMNS, rows: 100, allowProposedApi: true });
  for (const command of SHOWN) {
    const printed = await inPseudoTerminal(command);
    await new Promise<void>((done) => terminal.write(`\x1b[36m$ ${command}\x1b[0m\r\n${printed}\r\n`, done));
  }
  await writeFile(PICTURE, terminalSvg(terminal, "kubectl reconcile explain, and then undo"));
  console.log(PICTURE);
} finally {
  await rig.stop();
  await cluster.stop();
}

async function inPseudoTerminal(command: string): Promise<string> {
  const env = { ...cluster.env, TERM: "xterm", FORCE_COLOR: "1", NO_COLOR: undefined };
  const args = ["--quiet", "--return", "--command", `stty cols ${COLUMNS}; ${command}`, "/dev/null"];
  return (await execa("script", args, { env, stripFinalNewline: false })).stdout;
}
