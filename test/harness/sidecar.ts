import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { execa } from "execa";
import { RECORD_CRD } from "../../lib/api/crd.ts";
import type {
  Announcement,
  BeginRequest,
  FinishReply,
  FinishRequest,
  Inputs,
  Plan,
} from "../../lib/api/protocol.ts";
import { EVENT_RIGHT, recordRights, subjectRights } from "../../lib/api/rights.ts";
import { parseJson, stringifyJson } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { parseRulesFile, rulesForTypes } from "../../lib/rules/rules-file.ts";
import type { ControlPlane } from "./control-plane.ts";
import { eventually } from "./eventually.ts";
import { programs } from "./programs.ts";

export type SidecarOptions = {
  operator: string;
  /** Either types as `plural[.version].group`, or the content of a rules file as text or as an object. */
  track?: string[];
  rules?: string | object;
  /** Of the records and the ServiceAccount. The operator's name by default. */
  namespace?: string;
  /** Rights on the tracked types are granted only there. */
  watchNamespaces?: string[];
  /** A new one by default, which makes a new replica. */
  dataDir?: string;
  /** A proxy's URL. */
  server?: string;
  args?: string[];
  /** In place of this Node and the built sidecar. */
  command?: string[];
  env?: Record<string, string>;
  /** A command that ends by executing its arguments, which are the sidecar's. */
  wrapper?: string[];
  /** False leaves out our CRD and the RBAC objects, and waits only until the sidecar listens. */
  install?: boolean;
};

export type Answer = { status: number; body: Record<string, unknown> };

export type Sidecar = {
  /** As RECONCILE_SIDECAR_ADDRESS takes it. */
  address: string;
  metricsUrl: string;
  operator: string;
  namespace: string;
  dataDir: string;
  kubeconfig: string;
  pid: number;
  /** Every line so far, parsed. */
  logs: Record<string, unknown>[];
  post(path: string, body: unknown): Promise<Answer>;
  /** These three throw unless the answer is 200. The error has its `status` and `code`. */
  begin(object: KubeObject, inputs?: Inputs): Promise<Plan>;
  beginSteps(object: KubeObject, request: Omit<BeginRequest, "object">): Promise<Plan>;
  finish(plan: Plan, outcome?: FinishRequest["outcome"], more?: Partial<FinishRequest>): Promise<FinishReply>;
  /** Collects the change stream until `close`. */
  changes(resource?: string): Promise<{ announced: Announcement[]; heartbeats: unknown[]; close(): void }>;
  /** The sum of the series of `reconcile_sidecar_NAME` that have these labels. */
  metric(name: string, labels?: Record<string, string>): Promise<number>;
  /** How the process ended, if it did so without `stop`. */
  crash(): string | undefined;
  /** Resolves with the exit code. */
  stop(signal?: NodeJS.Signals): Promise<number | undefined>;
};

/** Runs the built sidecar under a ServiceAccount that has only the documented rights, and waits for it to sync. */
export async function startSidecar(cluster: ControlPlane, options: SidecarOptions): Promise<Sidecar> {
  const { operator, namespace = operator, watchNamespaces = [], install = true } = options;
  const dataDir = options.dataDir ?? join(cluster.dir, `data-${randomUUID()}`);
  const kubeconfig = await cluster.serviceAccountKubeconfig(namespace, operator, { server: options.server });
  if (install) await installSidecar(cluster, options);

  const rulesFile = join(cluster.dir, `rules-${randomUUID()}.yaml`);
  if (options.rules) writeFileSync(rulesFile, rulesText(options.rules));
  const args = [
    ...[
      "--operator",
      operator,
      "--data-dir",
      dataDir,
      "--listen",
      "127.0.0.1:0",
      "--metrics-listen",
      "127.0.0.1:0",
    ],
    ...(options.rules ? ["--config", rulesFile] : ["--track", ...(options.track ?? [])]),
    ...watchNamespaces.flatMap((name) => ["--watch-namespace", name]),
    ...(options.args ?? []),
  ];
  const env = { ...cluster.env, KUBECONFIG: kubeconfig, POD_NAME: `${operator}-pod`, ...options.env };
  const [program = "", ...words] = [
    ...(options.wrapper ?? []),
    ...(options.command ?? [process.execPath, programs.sidecar]),
    ...args,
  ];
  const child = execa(program, words, {
    env,
    reject: false,
    buffer: { stdout: false },
  });
  let stopped = false;
  let crash: string | undefined;
  child.then(({ exitCode, signal, stderr }) => {
    if (!stopped) crash = `${signal ?? `exit code ${exitCode}`}: ${stderr}`;
  });
  const logs: Sidecar["logs"] = [];
  createInterface({ input: child.stdout }).on("line", (line) => logs.push(JSON.parse(line)));

  const logged = async (message: string): Promise<Record<string, unknown>> => {
    const find = (): Record<string, unknown> | undefined => logs.find(({ msg }) => msg === message);
    await eventually(() => find() ?? child.exitCode !== null, { timeoutMs: 240_000 }).catch(() =>
      child.kill("SIGKILL"),
    );
    const line = find();
    if (line) return line;
    throw new Error(
      `the sidecar never logged "${message}": ${(await child).stderr}\n${stringifyJson(logs.slice(-5), 1)}`,
    );
  };
  const { api, metrics } = await logged("listening");
  if (install) await logged("synced");
  return {
    ...clientOf(String(api)),
    address: String(api),
    operator,
    metricsUrl: `http://${metrics}`,
    namespace,
    dataDir,
    kubeconfig,
    pid: child.pid as number,
    logs,
    metric: (name, labels) => readMetric(`http://${metrics}`, name, labels),
    crash: () => crash,
    async stop(signal = "SIGTERM") {
      stopped = true;
      child.kill(signal);
      return (await child).exitCode;
    },
  };
}

/** Our CRD, and the least rights for the operator's ServiceAccount. */
export async function installSidecar(cluster: ControlPlane, options: SidecarOptions): Promise<void> {
  const { operator, namespace = operator, watchNamespaces = [] } = options;
  const kinds = options.rules ? parseRulesFile(rulesText(options.rules)) : rulesForTypes(options.track ?? []);
  const types = kinds.map(({ resource }) => {
    const [plural = "", ...rest] = resource.split(".");
    return { plural, group: rest.filter((part, index) => index > 0 || !/^v\d/.test(part)).join(".") };
  });
  const apiGroup = "rbac.authorization.k8s.io";
  const grant = (suffix: string, rules: object[], scope?: string): object[] => {
    const kind = scope ? "Role" : "ClusterRole";
    const common = {
      apiVersion: `${apiGroup}/v1`,
      metadata: { name: `${operator}-${suffix}`, namespace: scope },
    };
    const subjects = [{ kind: "ServiceAccount", name: operator, namespace }];
    return [
      { ...common, kind, rules },
      {
        ...common,
        kind: `${kind}Binding`,
        roleRef: { apiGroup, kind, name: common.metadata.name },
        subjects,
      },
    ];
  };
  const scopes = watchNamespaces.length > 0 ? watchNamespaces : [undefined];
  await cluster.apply([
    RECORD_CRD,
    ...grant("records", recordRights(operator), namespace),
    ...scopes.flatMap((scope) =>
      grant("subjects", [...types.flatMap((type) => subjectRights(type)), EVENT_RIGHT], scope),
    ),
  ]);
}

function rulesText(rules: string | object): string {
  return typeof rules === "string" ? rules : JSON.stringify(rules);
}

function clientOf(address: string): Pick<Sidecar, "post" | "begin" | "beginSteps" | "finish" | "changes"> {
  const where = address.startsWith("unix:")
    ? { socketPath: address.slice("unix:".length) }
    : { host: "127.0.0.1", port: Number(address.split(":").at(-1)) };
  const post: Sidecar["post"] = (path, body) =>
    new Promise((resolve, reject) => {
      const headers = { "content-type": "application/json" };
      request({ ...where, method: "POST", path, headers }, (response) => {
        response.toArray().then((chunks) => {
          resolve({
            status: response.statusCode ?? 0,
            body: parseJson(Buffer.concat(chunks).toString()) as Answer["body"],
          });
        }, reject);
      })
        .on("error", reject)
        .end(typeof body === "string" ? body : stringifyJson(body));
    });
  const call = async <Reply>(path: string, sent: object): Promise<Reply> => {
    const { status, body } = await post(path, sent);
    if (status === 200) return body as Reply;
    const { code, message } = body.error as { code: string; message: string };
    throw Object.assign(new Error(`${status} ${code}: ${message}`), { status, code });
  };
  return {
    post,
    begin: (object, inputs) => call("/v1/begin", { object, inputs }),
    beginSteps: (object, more) => call("/v1/begin", { object, ...more }),
    finish: ({ attempt }, outcome = "succeeded", more = {}) =>
      call("/v1/finish", { attempt, outcome, ...more }),
    changes: (resource) =>
      new Promise((resolve, reject) => {
        const path = `/v1/changes${resource ? `?resource=${resource}` : ""}`;
        const sent = request({ ...where, path }, (response) => {
          if (response.statusCode !== 200)
            return reject(new Error(`the stream answered ${response.statusCode}`));
          const announced: Announcement[] = [];
          const heartbeats: unknown[] = [];
          createInterface({ input: response })
            .on("line", (line) =>
              (JSON.parse(line).heartbeat ? heartbeats : announced).push(JSON.parse(line)),
            )
            .on("error", () => {});
          resolve({ announced, heartbeats, close: () => sent.destroy() });
        });
        sent.on("error", reject).end();
      }),
  };
}

async function readMetric(url: string, name: string, labels: Record<string, string> = {}): Promise<number> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n");
  return lines
    .filter((line) => line.startsWith(`reconcile_sidecar_${name}{`))
    .filter((line) => Object.entries(labels).every(([key, value]) => line.includes(`${key}="${value}"`)))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}
