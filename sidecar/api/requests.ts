import type { IncomingMessage } from "node:http";
import * as v from "valibot";
import type { BeginRequest, FinishRequest } from "../../lib/api/protocol.ts";
import { InvalidInput, stringMap, validate } from "../../lib/json/validate.ts";
import { Refusal } from "./refusal.ts";

/** The API server takes 3 MiB, and a whole object may be posted. */
const MAX_BODY_BYTES = 4 * 1024 * 1024;
/** Of all the requests that have no answer yet. */
const MAX_HELD_BYTES = 4 * MAX_BODY_BYTES;
/** Parsed, an empty object takes twenty times the bytes that it took to send. */
const MAX_VALUES = 300_000;
/** The API server's own. Even `metadata` nests as deep as the spec, in `managedFields`, and a delete must get through. */
const MAX_DEPTH = 10_000;
const MAX_INPUTS_LENGTH = 16 * 1024;
const MAX_STEPS = 64;
const MAX_STEPS_LENGTH = 32 * 1024;
const MAX_PROGRESS_LENGTH = 4096;

/** Typed clients send null or an empty string for what they lack. */
function omissible<Input, Value>(
  schema: v.GenericSchema<Input, Value>,
): v.OptionalSchema<v.GenericSchema<Input | null | undefined, Value | undefined>, undefined> {
  const nullAsAbsent = v.transform((value: Value | null | undefined) => value ?? undefined);
  return v.optional(v.pipe(v.nullish(schema), nullAsAbsent));
}

const required = v.pipe(
  v.string(),
  v.nonEmpty("is required"),
  v.maxLength(512, "is longer than any in Kubernetes"),
);
const pathSafe = v.regex(/^(?!\.\.?$)[^/%]{0,512}$/, "is not a Kubernetes name");

const isWithin = (value: unknown, length: number): boolean => JSON.stringify(value).length <= length;

const inputs = v.pipe(
  stringMap,
  v.check(
    (map) => isWithin(map, MAX_INPUTS_LENGTH),
    "is past the limit of 16 KiB; pass versions, not contents",
  ),
);
// A trigger's token lists names between commas.
const stepName = v.pipe(
  v.string(),
  v.regex(
    /^[A-Za-z0-9][\w.-]{0,62}$/,
    "cannot name a step; use up to 63 letters, digits, dots, dashes and underscores",
  ),
);
const stepNames = omissible(v.pipe(v.array(stepName), v.maxLength(MAX_STEPS * 2, "lists too many steps")));
const stepSchema = v.strictObject({
  name: stepName,
  on: omissible(v.array(v.string())),
  inputs: omissible(inputs),
  formerInputs: omissible(inputs),
  version: omissible(v.string()),
  resyncAfter: omissible(v.string()),
  disruptive: omissible(v.boolean()),
  doneIf: omissible(v.boolean()),
});

const beginSchema = v.strictObject({
  object: v.object({
    apiVersion: required,
    kind: required,
    metadata: v.object({
      name: v.pipe(required, pathSafe),
      uid: required,
      namespace: omissible(v.pipe(v.string(), pathSafe)),
      generation: omissible(v.number()),
      resourceVersion: omissible(v.string()),
      deletionTimestamp: omissible(v.string()),
      labels: omissible(stringMap),
      annotations: omissible(stringMap),
    }),
  }),
  inputs: omissible(inputs),
  steps: omissible(
    v.pipe(
      v.array(stepSchema),
      v.minLength(1, "is empty; declare a step, or leave it out"),
      v.maxLength(MAX_STEPS, `is past the limit of ${MAX_STEPS} steps`),
      v.check(
        (steps) => isWithin(steps, MAX_STEPS_LENGTH),
        "is past the limit of 32 KiB; pass versions, not contents, and use [*] in paths",
      ),
    ),
  ),
  ignore: omissible(
    v.pipe(
      v.array(v.string()),
      v.check((paths) => isWithin(paths, MAX_INPUTS_LENGTH), "is past the limit of 16 KiB; use [*] in paths"),
    ),
  ),
  redo: stepNames,
});

const finishSchema = v.strictObject({
  attempt: v.pipe(v.string(), v.maxLength(16_384, "is not an id from a plan")),
  outcome: v.picklist(["succeeded", "failed", "pending"]),
  message: omissible(v.string()),
  progress: omissible(
    v.pipe(v.string(), v.maxLength(MAX_PROGRESS_LENGTH, "is past the limit of 4096 characters; store an id")),
  ),
  cleaned: omissible(v.boolean()),
  done: stepNames,
  step: omissible(v.union([stepName, v.literal("")])),
  terminal: omissible(v.boolean()),
  waiting: omissible(v.boolean()),
  uncleaned: omissible(v.array(v.string())),
  redo: stepNames,
});

export async function readBegin(request: IncomingMessage): Promise<BeginRequest> {
  return validate(beginSchema, await readJson(request));
}

export async function readFinish(request: IncomingMessage): Promise<FinishRequest> {
  const report = validate(finishSchema, await readJson(request));
  if (report.outcome !== "succeeded" || !report.redo?.length) return report;
  throw new InvalidInput(
    "redo: a success completes every step; send redo with pending, and then run those steps",
  );
}

const held = new Map<IncomingMessage, number>();
let heldBytes = 0;

/** Once the request is answered. Until then its content may be in memory, for as long as the API server takes. */
export function release(request: IncomingMessage): void {
  heldBytes -= held.get(request) ?? 0;
  held.delete(request);
}

async function readJson(request: IncomingMessage): Promise<unknown> {
  // A web page cannot send this type to another origin without asking first.
  if (!/^application\/json\s*(;|$)/i.test(request.headers["content-type"] ?? "")) {
    throw new InvalidInput("Content-Type: must be application/json");
  }
  const body = await readBody(request);
  checkShape(body);
  try {
    // No large integer is read from a request, so the built-in parser loses nothing.
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw new InvalidInput("the body is not JSON");
  }
}

/** After a refusal the rest of the body flows on, unkept. */
function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const advice = "send only apiVersion, kind and metadata";
    const tooLarge = (): Refusal =>
      new Refusal("too-large", `the request is past the limit of 4 MiB; ${advice}`);
    if (Number(request.headers["content-length"]) > MAX_BODY_BYTES) throw tooLarge();
    const chunks: Buffer[] = [];
    let size = 0;
    const keep = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      held.set(request, size);
      heldBytes += chunk.length;
      if (size <= MAX_BODY_BYTES && heldBytes <= MAX_HELD_BYTES) return;
      request.off("data", keep);
      chunks.length = 0;
      const crowded = `more than 16 MiB of requests are open at once; retry, and ${advice}`;
      reject(size > MAX_BODY_BYTES ? tooLarge() : new Refusal("unavailable", crowded));
    };
    request.on("data", keep).on("error", reject);
    request.on("end", () => resolve(Buffer.concat(chunks.splice(0))));
  });
}

const [QUOTE, BACKSLASH, COMMA] = [0x22, 0x5c, 0x2c];

/** Counts before parsing, as it is the parsing that takes the memory. */
function checkShape(body: Buffer): void {
  let [depth, values, inString] = [0, 0, false];
  for (let at = 0; at < body.length; at++) {
    const byte = body[at] as number;
    if (byte === QUOTE) inString = !inString;
    else if (inString) at += Number(byte === BACKSLASH);
    // `[` and `{` differ in this one bit, as do `]` and `}`.
    else if ((byte | 0x20) === 0x7d) depth--;
    else if (byte === COMMA || (byte | 0x20) === 0x7b) {
      if (byte !== COMMA) depth++;
      if (depth <= MAX_DEPTH + 1 && ++values <= MAX_VALUES) continue;
      throw new Refusal(
        "too-large",
        `the request is past the limit of ${MAX_DEPTH} levels or ${MAX_VALUES} values; send only apiVersion, kind and metadata`,
      );
    }
  }
}
