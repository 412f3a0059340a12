import { STAMP_SCHEMA_LINES } from "../../lib/api/placement.ts";
import { subjectRights } from "../../lib/api/rights.ts";
import {
  OPTIONAL_PARTS,
  readStamp,
  SIDECAR_MANAGER,
  STAMP_CONDITION,
  type Stamp,
  sameStamp,
} from "../../lib/api/stamp.ts";
import { atomicConditionsOwner, stampPatch } from "../../lib/api/stamp-patch.ts";
import { field } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import { isStatus } from "../../lib/kube/errors.ts";
import { hasStatus } from "../../lib/status/signals.ts";
import { counted, listed, objectName } from "../../lib/text/words.ts";
import { ignoreOneRead } from "../cluster/operators.ts";
import { review, rightsIn } from "./access.ts";
import type { KindCase } from "./kind-case.ts";
import { type CheckResult, failed, ok, skipped, warning } from "./result.ts";

const PLACES = { field: "status.lastApplied", condition: `a ${STAMP_CONDITION} condition` };
const OR_OFF = "or run the sidecar with --status off; records and plans need no stamp";
const LET_PASS = `let a status patch of the stamp alone pass, ${OR_OFF}`;
const DECLARE = `add the field to the operator's status type, and the lines below under status.properties in the CRD, ${OR_OFF}`;

export async function stampPlace({ placement, tracked }: KindCase): Promise<CheckResult[]> {
  if (tracked?.stamp.stopped) return [];
  const { place, why, fixable, keeps } = await placement();
  if (place === "field" && keeps.length < OPTIONAL_PARTS.length) {
    const missing = listed(OPTIONAL_PARTS.filter((part) => !keeps.includes(part)));
    const message = `the stamp goes in ${PLACES[place]}, which has no room for ${missing}, so those who may not read records learn less`;
    return [warning(message, DECLARE, STAMP_SCHEMA_LINES)];
  }
  if (place !== "none") return [ok(`the stamp goes in ${PLACES[place]}, as ${why}`)];
  const message = `nothing is stamped: ${why}`;
  // The other reasons are a choice, or the nature of the type.
  return [fixable ? warning(message, DECLARE, STAMP_SCHEMA_LINES) : ok(message)];
}

/** A schema does not show what validation rules and admission make of a stamp. A dry run does. */
export async function stampWrite({ client, tracked, placement, sample }: KindCase): Promise<CheckResult[]> {
  const { place, keeps, required, storage } = await placement();
  if (place === "none" || !storage || tracked?.stamp.stopped) return [];
  const refused = tracked?.refusedWrites?.find(
    ({ write, code }) => write === "stamp" && code !== "forbidden",
  );
  if (refused) {
    const by = refused.code === "admission" ? "admission" : "validation";
    return [
      warning(
        `${by} refused the stamp on ${counted(refused.objects, "object")}; the sidecar's log names them`,
        LET_PASS,
      ),
    ];
  }
  const { objects } = await sample();
  const { namespace, name } = (objects.find(hasStatus) ?? objects[0])?.metadata ?? {};
  const object = name && (await client.get(storage, { namespace, name }));
  if (!object) return [skipped("there is no object to try a stamp on")];
  const owner = place === "condition" && atomicConditionsOwner(object);
  if (owner) {
    const message = `${owner} applies status.conditions as one atomic list, so the sidecar will add no condition`;
    return [warning(message, DECLARE, STAMP_SCHEMA_LINES)];
  }
  const { denied, unasked } = await review(client, rightsIn(subjectRights(storage), namespace));
  if ([...denied, ...unasked].some(({ verb }) => verb === "patch"))
    return [skipped("you may not patch its status, even as a dry run")];

  const stamp: Stamp = {
    hash: `sha256:${"0".repeat(64)}`,
    generation: object.metadata.generation,
    evidence: "reported",
  };
  // With nothing stored there is nothing for the resourceVersion to protect, and a busy object would conflict.
  const { status } = stampPatch(object, stamp, { place, keeps, required, now: Date.now() });
  const options = {
    type: "merge",
    subresource: "status",
    dryRun: true,
    fieldManager: SIDECAR_MANAGER,
  } as const;
  const tried = `a dry run on ${objectName(object)}`;
  try {
    const written = await client.patch(storage, { namespace, name }, { status }, options);
    if (sameStamp(readStamp(written, place), stamp)) return [ok(`${tried} kept the stamp`)];
    return [warning(`${tried} dropped the stamp`, DECLARE, STAMP_SCHEMA_LINES)];
  } catch (error) {
    if (!isStatus(error, 400, 403, 422)) throw error;
    // The message may quote the values that were refused.
    const fields = [...new Set(error.details.causes?.flatMap((cause) => cause.field ?? []))];
    const cause = fields.length > 0 ? `validation of ${listed(fields)}` : "admission";
    return [warning(`${tried} was refused by ${cause}`, LET_PASS)];
  }
}

export async function erasedStamps({ tracked, sample }: KindCase): Promise<CheckResult[]> {
  if (!tracked || tracked.stamp.place === "none") return [];
  const { erased, stopped, why, place } = tracked.stamp;
  if (erased === 0 && stopped) return [failed(`stamping has stopped: ${why}`, DECLARE, STAMP_SCHEMA_LINES)];
  if (erased === 0) return [ok("no stamp has been erased")];
  const { objects = [] } = (await sample().catch(ignoreOneRead)) ?? {};
  const writers = listed([...new Set(objects.flatMap(statusUpdaters))]) || "the operator";
  const cause = `${writers} replaces all of status, and leaves out ${PLACES[place]}`;
  const count = `${counted(erased, "stamp")} erased`;
  if (stopped) return [failed(`stamping has stopped, with ${count}: ${cause}`, DECLARE, STAMP_SCHEMA_LINES)];
  return [warning(`${count}: ${cause}`, DECLARE, STAMP_SCHEMA_LINES)];
}

/** A server-side apply leaves other managers' fields alone, so it is an update that erases. */
function statusUpdaters({ metadata }: KubeObject): string[] {
  return (metadata.managedFields ?? [])
    .filter(({ operation, fieldsV1 }) => operation === "Update" && field(fieldsV1, "f:status"))
    .flatMap(({ manager }) => (manager && manager !== SIDECAR_MANAGER ? manager : []));
}
