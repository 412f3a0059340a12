import * as v from "valibot";
import { parsedBy, validate } from "../../json/validate.ts";
import { annotationKey, PROFILE_FIELDS, TRIGGER_FIELDS } from "../../rules/profile-rules.ts";
import type { ProfileExtension } from "./catalogue.ts";
import { compileProfile } from "./user-profile.ts";

const entrySchema = v.pipe(
  v.strictObject({
    group: v.pipe(
      v.string(),
      v.regex(/^(\*\.)?[a-z0-9.-]*$/, "expected an API group with no version, such as example.com"),
    ),
    kind: v.optional(
      v.pipe(
        v.string(),
        v.regex(/^([A-Z]\w*|[a-z]\w*(?<!s))$/, "expected a kind such as Database, and not its plural"),
      ),
    ),
    ...PROFILE_FIELDS,
    trigger: v.optional(v.strictObject({ ...TRIGGER_FIELDS, value: v.optional(v.string()) })),
    pause: v.optional(
      v.union([
        v.strictObject({ spec: v.string() }),
        v.strictObject({ annotation: annotationKey, value: v.string() }),
        v.strictObject({ label: annotationKey, value: v.string() }),
      ]),
    ),
  }),
  v.check(({ group, kind }) => !(kind && group.startsWith("*")), "a kind needs its exact group"),
  v.check(
    ({ trigger }) => !(trigger?.value && trigger.echoedIn),
    "a fixed trigger value cannot show which request was echoed; remove value or echoedIn",
  ),
  parsedBy(
    ({ group, kind, ...fields }): ProfileExtension => ({
      owns: [kind ? `${group}/${kind}` : group],
      extend: compileProfile(fields),
    }),
  ),
);

const fileSchema = v.strictObject({ profiles: v.nullish(v.array(entrySchema), []) });

/** The entries of several YAML documents add up. */
export function readProfiles(documents: unknown[]): ProfileExtension[] {
  return documents.flatMap((document) => validate(fileSchema, document).profiles);
}
