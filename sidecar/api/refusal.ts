import { InvalidInput } from "../../lib/json/validate.ts";
import { KubeError } from "../../lib/kube/errors.ts";
import { RecordTooLarge } from "../../lib/record/body.ts";
import { UnreadableRecord } from "../../lib/record/codec.ts";
import { TooDeep } from "../../lib/record/observe.ts";
import { isStorageError } from "../store/database.ts";

const STATUSES = {
  invalid: 400,
  forbidden: 403,
  "not-found": 404,
  untracked: 404,
  superseded: 409,
  "too-large": 413,
  "record-too-large": 422,
  unavailable: 503,
};

/** An answer other than 200. */
export class Refusal extends Error {
  readonly code: keyof typeof STATUSES;
  readonly status: number;

  constructor(code: keyof typeof STATUSES, message: string) {
    super(message);
    this.code = code;
    this.status = STATUSES[code];
  }
}

/** Undefined for an error that nothing here expects. */
export function refusalFor(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof InvalidInput) return new Refusal("invalid", error.message);
  if (error instanceof RecordTooLarge || error instanceof TooDeep)
    return new Refusal("record-too-large", error.message);
  if (error instanceof KubeError || error instanceof UnreadableRecord)
    return new Refusal("unavailable", error.message);
  return isStorageError(error)
    ? new Refusal("unavailable", `the SQLite cache failed: ${(error as Error).message}`)
    : undefined;
}
