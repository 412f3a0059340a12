// Why a claim has no volume. The binder says only that none is available, and does so in an Event that is no warning.
import { matchesSelector } from "../../../api/scope.ts";
import { field } from "../../../json/json.ts";
import type { KubeObject } from "../../../json/object.ts";
import { foundObject } from "../../../status/related.ts";
import { listOf, text } from "../../../status/signals.ts";
import { age, listed, quoted } from "../../../text/words.ts";
import { selectorText } from "../selectors.ts";
import { ageOf, broken, type Examination, type Examined } from "./examination.ts";
import { amountOf } from "./quantity.ts";

/** The binder looks at every claim each 15 seconds. */
const SLOW_BINDING_MS = 30_000;
/** A cloud's disk takes under a minute. */
const SLOW_PROVISIONING_MS = 120_000;

export async function examineClaim({ object: claim, problem, reader, now }: Examined): Promise<Examination> {
  const waited = ageOf(claim, now);
  if (text(claim.status, "phase") !== "Pending" || problem?.code !== "Waiting" || waited < SLOW_BINDING_MS)
    return {};
  const className = text(claim.spec, "storageClassName");
  if (className && !text(claim.spec, "volumeName")) {
    const reference = { from: claim, kinds: ["StorageClass"], group: "storage.k8s.io", name: className };
    const provisioner = text(foundObject((await reader.get([reference]))[0]), "provisioner");
    if (!provisioner) return {};
    if (provisioner !== "kubernetes.io/no-provisioner") {
      const message = `its provisioner ${provisioner} has made no volume in ${age(waited)}`;
      const action = `see that the provisioner ${quoted(provisioner)} is installed and running`;
      return waited > SLOW_PROVISIONING_MS ? { problem: broken(message, { action }) } : {};
    }
  }
  const { objects, unread, unsaved } = await reader.list(
    { kinds: ["PersistentVolume"], group: "" },
    undefined,
    {
      outlines: true,
    },
  );
  const named = text(claim.spec, "volumeName");
  const misfits = objects
    .filter(({ metadata }) => !named || metadata.name === named)
    .map((volume) => ({ name: volume.metadata.name, reasons: mismatches(claim, volume) }))
    .sort((a, b) => a.reasons.length - b.reasons.length);
  const [nearest] = misfits;
  const detail = nearest?.reasons.length
    ? `: ${nearest.name} ${listed(nearest.reasons)}`
    : nearest || unsaved || unread.length > 0
      ? ""
      : `: ${named ? `${named} does not exist` : "there is none"}`;
  const message = `it is unbound, as ${className || named ? "" : "it has no storage class and "}no PersistentVolume fits it${detail}`;
  const action =
    "create a PersistentVolume that fits, or make the claim again with a storage class that provisions one";
  return { problem: broken(message, { action }), unread };
}

function mismatches({ spec, metadata }: KubeObject, volume: KubeObject): string[] {
  const [asked, size] = [
    text(spec, "resources", "requests", "storage"),
    text(volume.spec, "capacity", "storage"),
  ];
  const modes = listOf(field(volume.spec, "accessModes"));
  const lacking = listOf(field(spec, "accessModes")).filter((mode) => !modes.includes(mode));
  const holder = text(volume.spec, "claimRef", "name");
  const phase = text(volume.status, "phase") ?? "Available";
  const className = text(volume.spec, "storageClassName");
  const selector = selectorText(field(spec, "selector"));
  const modeOf = (of: unknown): string => text(of, "volumeMode") ?? "Filesystem";
  return [
    (phase !== "Available" || (holder && holder !== metadata.name)) &&
      `is ${phase === "Available" ? "reserved" : phase}${holder ? ` (claim ${holder})` : " already"}`,
    className !== text(spec, "storageClassName") && (className ? `is of class ${className}` : "has no class"),
    (amountOf(size) ?? Infinity) < (amountOf(asked) ?? 0) && `has ${size} of the ${asked} asked for`,
    lacking.length > 0 && `lacks access mode ${lacking.join(", ")}`,
    !matchesSelector(selector, volume.metadata.labels) && `does not match the selector ${selector}`,
    modeOf(volume.spec) !== modeOf(spec) && `has volumeMode ${modeOf(volume.spec)}`,
  ].filter((reason) => typeof reason === "string");
}
