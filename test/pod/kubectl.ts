// kubectl with the plugin, in the cluster of one-node-cluster.
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { linkPrograms } from "../harness/programs.ts";

export const { STATE } = process.env;
// Outside that cluster, KUBECONFIG would be the user's own.
if (!STATE || process.env.KUBECONFIG !== join(STATE, "kubeconfig")) {
  throw new Error("run this suite with `npm run test:pod`");
}

// Each test file has its own, as two run at once.
const bin = mkdtempSync(join(STATE, "bin-"));
await linkPrograms(bin);
const env = { PATH: `${bin}:${process.env.PATH}` };

export async function kubectl(words: string | string[], input?: string): Promise<string> {
  const args = typeof words === "string" ? words.split(" ") : words;
  return (await execa("kubectl", args, { env, input })).stdout;
}

export function apply(manifests: string | object): Promise<string> {
  return kubectl("apply -f -", typeof manifests === "string" ? manifests : JSON.stringify(manifests));
}
