// How stored values are read. During a rolling update an older replica rewrites a newer one's records,
// so a reader keeps what it does not know.
import * as v from "valibot";
import type { Reason } from "../api/protocol.ts";

/** Keeps unknown fields. The type lists only the known ones, so that a misspelt name does not compile. */
export const storedObject = v.looseObject as unknown as typeof v.object;

/** A later release may add a reason, so code that looks one up needs a fallback. */
export const storedReasons = v.array(v.string() as v.GenericSchema<Reason>);
