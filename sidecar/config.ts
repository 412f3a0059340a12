import { readFile } from "node:fs/promises";
import { hostname } from "node:os";
import { Command, InvalidArgumentError, Option } from "commander";
import { checkOperatorName } from "../lib/api/names.ts";
import { STATUS_MODES, type StatusMode } from "../lib/api/placement.ts";
import { parseWindow } from "../lib/api/window.ts";
import { parseDuration } from "../lib/json/duration.ts";
import { decodeText } from "../lib/kube/text.ts";
import { type KindRules, ROLLOUT_MODES, type RolloutMode } from "../lib/rules/rules.ts";
import { parseRulesFile, rulesForTypes } from "../lib/rules/rules-file.ts";
import { inferrer } from "../lib/status/profiles/inference.ts";
import manifest from "../package.json" with { type: "json" };

export const VERSION: string = manifest.version;

export type Address = { host: string; port: number } | { path: string };

type Flags = {
  operator: string;
  track?: string[];
  config?: string;
  namespace?: string;
  watchNamespace?: string[];
  selector?: string;
  listen: Address;
  metricsListen?: Address;
  dataDir?: string;
  /** In bytes. */
  cacheSize: number;
  status: StatusMode;
  rollout: RolloutMode;
  gracePeriod: number;
  logLevel: string;
  kubeconfig?: string;
};

export type Config = Omit<Flags, "track" | "config" | "watchNamespace" | "rollout"> & {
  kinds: KindRules[];
  /** Empty means all. */
  watchNamespaces: string[];
  pod: string;
};

export async function readConfig(argv: string[]): Promise<Config> {
  const { track, config, watchNamespace, rollout, ...flags } = program().parse(argv).opts<Flags>();
  if (!track && !config) throw new Error("name what to track, with --track TYPE or --config FILE");
  const kinds = config ? await readRules(config) : rulesForTypes(track ?? []);
  return {
    ...flags,
    kinds: kinds.map((rules) => ({ rollout, ...rules })),
    watchNamespaces: [...new Set(watchNamespace)].sort(),
    pod: process.env.POD_NAME || hostname(),
  };
}

function program(): Command {
  return new Command("reconcile-sidecar")
    .description("Records what an operator has applied, and tells its reconciler what changed since.")
    .version(VERSION)
    .requiredOption(
      "--operator <name>",
      "the name that records are kept under; the same on every replica",
      checked(checkOperatorName),
    )
    .addOption(new Option("--track <type...>", "types to track with the default rules").conflicts("config"))
    .option("--config <file>", "a rules file")
    .option("--namespace <name>", "where records are kept (default: the pod's or the context's)")
    .option("--watch-namespace <name...>", "namespaces to watch (default: all)")
    .option("--selector <labels>", "watch only objects with these labels")
    .addOption(
      new Option("--listen <address>", "the API's loopback HOST:PORT, or unix:PATH")
        .argParser(checked(parseLocalAddress))
        .default({ host: "127.0.0.1", port: 9876 }, "127.0.0.1:9876"),
    )
    .option(
      "--metrics-listen <address>",
      "HOST:PORT for /healthz and /metrics (default: off)",
      checked(parseAddress),
    )
    .option("--data-dir <dir>", "holds the SQLite cache (default: a temporary folder)")
    .addOption(
      new Option("--cache-size <size>", "past this, large objects are read again when needed")
        .argParser(checked(parseSize))
        .default(512 * 2 ** 20, "512Mi"),
    )
    .addOption(new Option("--status <place>", "where the stamp goes").choices(STATUS_MODES).default("auto"))
    .addOption(
      new Option("--rollout <mode>", "how a release's work reaches the objects, unless the rules say")
        .choices(ROLLOUT_MODES)
        .default("paced"),
    )
    .addOption(
      new Option("--grace-period <duration>", "how long an old leader may go on working")
        .argParser(checked(parseDuration))
        .default(120_000, "2m"),
    )
    .addOption(new Option("--log-level <level>").choices(["debug", "info", "warn", "error"]).default("info"))
    .option("--kubeconfig <file>", "(default: KUBECONFIG, else the pod's credentials)")
    .addHelpText(
      "after",
      "\nExample:\n  reconcile-sidecar --operator bucket-operator --track buckets.demo.example.com",
    )
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));
}

async function readRules(file: string): Promise<KindRules[]> {
  try {
    const kinds = parseRulesFile(decodeText(await readFile(file)));
    for (const [index, rules] of kinds.entries()) {
      await inferrer(rules).catch((error: Error) => {
        throw new Error(`kinds[${index}]: ${error.message}`);
      });
    }
    for (const { window } of kinds) if (window) parseWindow(window);
    return kinds;
  } catch (cause) {
    throw new Error(`${file}: ${(cause as Error).message}`, { cause });
  }
}

function checked<Value>(parse: (text: string) => Value): (text: string) => Value {
  return (text) => {
    try {
      return parse(text);
    } catch (error) {
      throw new InvalidArgumentError((error as Error).message);
    }
  };
}

function parseSize(text: string): number {
  const [, count, unit] = /^([1-9]\d*)(Mi|Gi)$/.exec(text) ?? [];
  if (!count) throw new Error("Write it as a whole number of Mi or Gi, such as 512Mi.");
  return Number(count) * 2 ** (unit === "Gi" ? 30 : 20);
}

function parseAddress(text: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]*)):(\d{1,5})$/.exec(text) ?? [];
  if (port === undefined || Number(port) > 65535) throw new Error("Write it as HOST:PORT.");
  return { host: bracketed ?? plain ?? "", port: Number(port) };
}

function parseLocalAddress(text: string): Address {
  if (/^unix:./.test(text)) return { path: text.slice("unix:".length) };
  const address = parseAddress(text);
  if (isLoopback(address.host)) return address;
  throw new Error(
    "The API shows specs and asks for no credentials, so it takes only a loopback address or unix:PATH.",
  );
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}
