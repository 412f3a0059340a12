import * as v from "valibot";
import { parseAllDocuments } from "yaml";
import { parseViewPath } from "../diff/view.ts";
import { parsePeriod } from "../json/duration.ts";
import { isObject } from "../json/json.ts";
import { formatPath } from "../json/path.ts";
import { InvalidInput, parsedBy, validate } from "../json/validate.ts";
import { PROFILE_FIELDS, profileRulesOf } from "./profile-rules.ts";
import { type KindRules, ROLLOUT_MODES } from "./rules.ts";

const MAX_FILE_LENGTH = 64 * 1024;

/** Reads a rules file. The entries of several YAML documents add up. */
export function parseRulesFile(text: string): KindRules[] {
  if (text.length > MAX_FILE_LENGTH) {
    throw new InvalidInput(
      "the rules are longer than the limit of 64 KiB; use [*] to shorten lists of paths",
    );
  }
  const kinds = parseAllDocuments(text.replace(/\r\n?/g, "\n"), { merge: true }).flatMap((document) => {
    const [error] = document.errors;
    if (error) {
      const hint = text.includes("\u00a0")
        ? "; replace the file's no-break spaces (U+00A0) with plain ones"
        : "";
      throw new InvalidInput(`not valid YAML: ${error.message.split("\n")[0]?.replace(/:$/, "")}${hint}`);
    }
    const content: unknown = document.toJS();
    return content === null ? [] : validate(fileSchema, content).kinds;
  });
  return withoutRepeats(kinds);
}

/** The rules that `--track` stands for. */
export function rulesForTypes(types: string[]): KindRules[] {
  return withoutRepeats(types.map((resource) => validate(entrySchema, { resource })));
}

function withoutRepeats(kinds: KindRules[]): KindRules[] {
  if (kinds.length === 0)
    throw new InvalidInput("kinds: names nothing to track; add an entry with a resource");
  const repeated = kinds.find((a, index) => kinds.findIndex((b) => b.resource === a.resource) < index);
  if (repeated) throw new InvalidInput(`kinds: ${repeated.resource} is listed twice; merge the two entries`);
  return kinds;
}

/** A key with nothing after it, as when its items are commented out, is an empty list. */
function listOf(item: v.GenericSchema<string>): v.GenericSchema<string[] | null | undefined, string[]> {
  return v.pipe(
    v.nullish(v.array(item), []),
    v.transform((items) => [...new Set(items)].sort()),
  );
}

function pathOutside(metadataAdvice?: string): v.GenericSchema<string> {
  return v.pipe(
    v.string(),
    parsedBy((text) => {
      const path = parseViewPath(text);
      if (path[0] === "metadata" && metadataAdvice) throw new Error(`${text}: ${metadataAdvice}`);
      return formatPath(path);
    }),
  );
}

const keyPattern = v.pipe(
  v.string(),
  v.regex(/^([\w./-]+\*?|\*)$/, "expected a key such as example.com/tier, or a prefix that ends in *"),
);

const period = v.pipe(
  v.union([v.string(), v.number()]),
  parsedBy((text: string | number) => parsePeriod(String(text))),
);

const count = v.custom<number>(
  (value) => Number.isSafeInteger(value) && (value as number) >= 1,
  "expected a whole number of objects, 1 or more",
);

/** Either a list of paths, or those under `on`, beside a period. */
const groupSchema = v.lazy(
  (input): v.GenericSchema<unknown, { on: string[]; resyncAfter?: number }> =>
    isObject(input)
      ? v.strictObject({ on: listOf(pathOutside()), resyncAfter: v.optional(period) })
      : v.pipe(
          listOf(pathOutside()),
          v.transform((on) => ({ on })),
        ),
);

const entrySchema = v.pipe(
  v.strictObject({
    resource: v.pipe(
      v.string(),
      v.toLowerCase(),
      v.regex(/^[a-z0-9][a-z0-9.-]*$/, "expected a type such as buckets.demo.example.com"),
      v.check(
        (type) => !/^secrets?(\.v1)?\.?$/.test(type),
        "Secrets are never tracked; pass a Secret's resourceVersion in inputs",
      ),
    ),
    include: listOf(pathOutside("name labels and annotations under labels: and annotations:")),
    ignore: listOf(pathOutside()),
    redact: listOf(
      pathOutside("a change to metadata raises no generation, so it cannot be redacted; leave it untracked"),
    ),
    annotations: listOf(keyPattern),
    labels: listOf(keyPattern),
    groups: v.nullish(v.record(v.string(), groupSchema), {}),
    resyncAfter: v.nullish(period, "1h"),
    rollout: v.nullish(v.picklist(ROLLOUT_MODES)),
    maxInFlight: v.nullish(count),
    progressDeadline: v.nullish(period),
    window: v.nullish(v.string()),
    ...PROFILE_FIELDS,
  }),
  v.transform(
    ({
      resource,
      groups,
      resyncAfter,
      rollout,
      maxInFlight,
      progressDeadline,
      window,
      ...rest
    }): KindRules => {
      const { appliedWhen, failedWhen, failureMessage, pausedWhen, trigger, ...view } = rest;
      const entries = Object.entries(groups);
      const periods = entries.flatMap(([name, group]) =>
        group.resyncAfter === undefined ? [] : [[name, group.resyncAfter]],
      );
      return {
        resource,
        view,
        groups: Object.fromEntries(entries.map(([name, { on }]) => [name, on])),
        resyncAfterMs: resyncAfter,
        ...(periods.length > 0 && { groupResyncAfterMs: Object.fromEntries(periods) }),
        ...(rollout && { rollout }),
        ...(maxInFlight && { maxInFlight }),
        ...(typeof progressDeadline === "number" && { progressDeadlineMs: progressDeadline }),
        ...(window && { window }),
        ...profileRulesOf({ appliedWhen, failedWhen, failureMessage, pausedWhen, trigger }),
      };
    },
  ),
);

const fileSchema = v.strictObject({
  version: v.optional(v.literal(1)),
  kinds: v.nullish(v.array(entrySchema), []),
});
