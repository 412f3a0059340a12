import { checkOperatorName } from "../../lib/api/names.ts";
import type { StatusMode } from "../../lib/api/placement.ts";
import { parseWindow } from "../../lib/api/window.ts";
import { messageOf } from "../../lib/kube/errors.ts";
import { readManifestFiles } from "../../lib/kube/manifests.ts";
import type { KindRules, RolloutMode } from "../../lib/rules/rules.ts";
import { parseRulesFile, rulesForTypes } from "../../lib/rules/rules-file.ts";
import { inferrer } from "../../lib/status/profiles/inference.ts";
import { UsageError } from "../kubectl/exit.ts";
import type { SelectionFlags } from "../kubectl/selection-flags.ts";
import { parseQuantity } from "./resources.ts";
import type { Tracked } from "./tracked.ts";

export type InjectFlags = Omit<SelectionFlags, "allNamespaces"> & {
  track?: string[];
  config?: string;
  image?: string;
  operator?: string;
  watchNamespace?: string[];
  status?: StatusMode;
  rollout?: RolloutMode;
  container?: string;
  socket?: boolean;
  metricsPort?: string;
  memory?: string;
  disk?: string;
  standalone?: boolean;
  remove?: boolean;
};

/** Everything that decides what `inject` adds. */
export type Injection = {
  flags: InjectFlags;
  operator: string;
  /** The workload's, which is also where the records go. */
  namespace: string;
  /** Empty means all. */
  watchNamespaces: string[];
  tracked: Tracked[];
};

// Node alone needs more, so a smaller quantity is most likely missing its unit.
const LEAST_BYTES = 32 * 2 ** 20;

/** Refuses a bad value now, rather than leave it to a pod that fails to start. */
export function checkOptions(flags: InjectFlags): void {
  if (!flags.track && !flags.config) {
    throw new UsageError("say what the operator reconciles: --track TYPE, or --config FILE");
  }
  if (!flags.image)
    throw new UsageError("--image is required: build one from sidecar/Dockerfile and push it");
  if (flags.config === "-" && flags.filename?.includes("-")) {
    throw new UsageError("-f and --config cannot both read standard input");
  }
  const isSize = (text: string): boolean => parseQuantity(text) >= LEAST_BYTES;
  const isPortOrOff = (text: string): boolean =>
    text === "off" || (/^\d+$/.test(text) && Number(text) >= 1024 && Number(text) <= 65535);
  check("--image", flags.image, (text) => !/\s/.test(text), "give a name such as registry.example/sidecar:1");
  check("--selector", flags.selector, (text) => /^[\w./=!,() -]+$/.test(text), "write it like app=web");
  check("--memory", flags.memory, isSize, "give at least 32Mi, written like 256Mi");
  check("--disk", flags.disk, isSize, "give at least 32Mi, written like 2Gi");
  check("--metrics-port", flags.metricsPort, isPortOrOff, "give 1024 to 65535, or off");
  for (const name of watchNamespacesOf(flags)) {
    check(
      "--watch-namespace",
      name,
      isNamespaceName,
      "give a namespace's name, or leave it out to watch all",
    );
  }
}

function check(flag: string, value: string | undefined, valid: (text: string) => boolean, fix: string): void {
  if (value === undefined || valid(value)) return;
  throw new UsageError(`invalid ${flag} ${JSON.stringify(value)}: ${fix}`);
}

export function checkedOperator(name: string): string {
  try {
    return checkOperatorName(name);
  } catch (cause) {
    throw new UsageError(`--operator: ${messageOf(cause)}`, { cause });
  }
}

export function watchNamespacesOf({ watchNamespace }: InjectFlags): string[] {
  return [...new Set(watchNamespace?.flatMap((names) => names.split(",")))].sort();
}

function isNamespaceName(text: string): boolean {
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text);
}

export async function readRules({ config, track = [] }: InjectFlags): Promise<KindRules[]> {
  const files = config === undefined ? [] : await readManifestFiles([config]);
  try {
    if (config === undefined) return rulesForTypes(track.flatMap((types) => types.split(",")));
    const kinds = parseRulesFile(files.map(({ text }) => text).join("\n---\n"));
    await Promise.all(kinds.map((rules) => inferrer(rules)));
    for (const { window } of kinds) if (window) parseWindow(window);
    return kinds;
  } catch (cause) {
    throw new Error(`${config ?? "--track"}: ${messageOf(cause)}`, { cause });
  }
}
