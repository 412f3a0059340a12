// Builds and runs the operators that do no work.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa, type ResultPromise } from "execa";
import type { ControlPlane } from "../harness/control-plane.ts";
import { go } from "../interop/go.ts";

const KOPF = "kopf==1.45.2";
export const CACHE = join(
  process.env.XDG_CACHE_HOME || join(homedir(), ".cache"),
  "kubectl-reconcile",
  "bench",
);
const here = (name: string): string => fileURLToPath(new URL(name, import.meta.url));

export type Operator = {
  pid: number;
  /** Reconciles so far. kopf does not count them. */
  passes(): number;
  stop(): Promise<void>;
};

/** In the module that has the Bucket type and the dependencies. */
export async function buildGo(name: string, ...others: string[]): Promise<string> {
  const files = [name, ...others].map((each) => here(`${each}.go`));
  await go("test/interop/go-released", "build", "-o", join(CACHE, name), ...files);
  return join(CACHE, name);
}

export async function startGoOperator(
  cluster: ControlPlane,
  sidecarAddress = "",
  steps = 0,
): Promise<Operator> {
  const program = await buildGo("operator", "manager");
  return running(
    execa(program, [`-sidecar=${sidecarAddress}`, `-steps=${steps}`], {
      env: await accountEnv(cluster),
      reject: false,
    }),
  );
}

export async function startKopf(cluster: ControlPlane, handlers: number): Promise<Operator> {
  const venv = join(CACHE, KOPF);
  if (!existsSync(join(venv, "bin", "kopf"))) {
    await execa("python3", ["-m", "venv", venv]);
    await execa(join(venv, "bin", "pip"), ["install", KOPF]);
  }
  const args = ["run", "--standalone", "--all-namespaces", "--quiet", here("kopf_operator.py")];
  const env = { ...(await accountEnv(cluster)), PYTHONDONTWRITEBYTECODE: "1", HANDLERS: String(handlers) };
  return running(execa(join(venv, "bin", "kopf"), args, { env, reject: false }));
}

/** The harness's own user would skip authorization and the fairness queues, which the sidecar goes through. */
export async function accountEnv(cluster: ControlPlane): Promise<ControlPlane["env"]> {
  const KUBECONFIG = await cluster.serviceAccountKubeconfig("default", "operator");
  const binding = ["operator", "--clusterrole=cluster-admin", "--serviceaccount=default:operator"];
  await cluster.kubectl(["create", "clusterrolebinding", ...binding]);
  return { ...cluster.env, KUBECONFIG };
}

function running(child: ResultPromise): Operator {
  let passes = 0;
  let stopping = false;
  child.stdout?.on("data", (dots: Buffer) => {
    passes += dots.length;
  });
  const ended = child.then(({ stderr }) => {
    if (!stopping) throw new Error(`the operator ended by itself: ${stderr}`);
  });
  return {
    pid: child.pid as number,
    passes: () => passes,
    stop() {
      stopping = true;
      child.kill("SIGKILL");
      return ended;
    },
  };
}
