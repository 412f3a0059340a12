import { type Schema, schemaAt } from "../diff/schema.ts";
import {
  ATTEMPT_CONDITION,
  METADATA_CONDITION,
  OPTIONAL_PARTS,
  type OptionalPart,
  STAMP_CONDITION,
  type StampPlace,
} from "./stamp.ts";
import { STAMP_REASONS } from "./stamp-patch.ts";

export const STATUS_MODES = ["auto", "field", "condition", "off"] as const;
export type StatusMode = (typeof STATUS_MODES)[number];

export type Placement = {
  place: StampPlace | "none";
  why: string;
  /** The optional parts of a stamp that the place has room for. Of `fields`, conditions take only labels and annotations. */
  keeps: OptionalPart[];
  /** The fields that the schema demands of a condition. */
  required: string[];
  /** Declaring the field would give the stamp a place. */
  fixable: boolean;
};

/** What to add under `status.properties` in the CRD. */
export const STAMP_SCHEMA_LINES = `lastApplied:
  type: object
  properties:
    hash: {type: string}
    generation: {type: integer, format: int64}
    evidence: {type: string}
    fields: {type: object, additionalProperties: {type: string}}
    state: {type: string}
    observedGeneration: {type: integer, format: int64}
    trigger: {type: string}
`;

const FIELD_TYPES = {
  hash: "string",
  generation: "integer",
  evidence: "string",
  fields: "object",
  state: "string",
  observedGeneration: "integer",
  trigger: "string",
};

/** Where the stamp goes. `storage` describes the storage version, if that is known and served. */
export function placeStamp(
  mode: StatusMode,
  storage: { schema: Schema; statusSubresource: boolean } | undefined,
): Placement {
  const nowhere = (why: string, fixable = false): Placement => ({
    place: "none",
    why,
    keeps: [],
    required: [],
    fixable,
  });
  if (mode === "off") return nowhere("--status is off");
  if (!storage)
    return nowhere(
      "the storage version is unknown or not served, and a write through another could drop fields",
    );
  if (!storage.statusSubresource)
    return nowhere("there is no status subresource, so a write would raise the generation");

  const status = schemaAt(storage.schema, ["status"]) ?? {};
  if (
    mode !== "condition" &&
    (["hash", "generation", "evidence"] as const).every((name) => accepts(status, name))
  ) {
    // A trigger without its state would read as a success, and a state without its generation would outlive an edit.
    const together = (["state", "observedGeneration"] as const).every((part) => accepts(status, part));
    const keeps = OPTIONAL_PARTS.filter((part) => accepts(status, part) && (together || part === "fields"));
    return {
      place: "field",
      why: "the schema allows status.lastApplied",
      keeps,
      required: [],
      fixable: false,
    };
  }
  const noField = "the schema does not declare status.lastApplied";
  if (mode === "field") return nowhere(noField, true);

  const condition = schemaAt(status, ["conditions", 0]);
  const obstacle = condition ? conditionObstacle(condition, mode) : "there is no status.conditions list";
  if (obstacle) return nowhere(mode === "auto" ? `${noField}, and ${obstacle}` : obstacle, mode === "auto");
  const why = `the schema allows a ${STAMP_CONDITION} condition`;
  const allows = (type: string): boolean =>
    schemaAt(condition ?? {}, ["type"])?.enum?.includes(type) !== false;
  const isLong = (schemaAt(condition ?? {}, ["message"])?.maxLength ?? Infinity) >= 32_768;
  const keeps = OPTIONAL_PARTS.filter((part) =>
    part === "fields" ? isLong && allows(METADATA_CONDITION) : allows(ATTEMPT_CONDITION),
  );
  return { place: "condition", why, keeps, required: condition?.required ?? [], fixable: false };
}

function accepts(status: Schema, name: keyof typeof FIELD_TYPES): boolean {
  const schema = schemaAt(status, ["lastApplied", name]);
  if (!schema || (schema.type ?? FIELD_TYPES[name]) !== FIELD_TYPES[name]) return false;
  return name !== "fields" || schemaAt(schema, ["anyName"]) !== undefined;
}

function conditionObstacle(condition: Schema, mode: StatusMode): string | undefined {
  const values = {
    type: STAMP_CONDITION,
    status: "True",
    reason: STAMP_REASONS.reported,
    message: `sha256:${"0".repeat(64)}`,
  };
  for (const [name, value] of Object.entries(values)) {
    const schema = schemaAt(condition, [name]);
    if (!schema || schema.enum?.includes(value) === false || value.length > (schema.maxLength ?? Infinity)) {
      return `a condition's ${name} cannot be ${name === "message" ? "a hash" : value}`;
    }
  }
  const unknown = condition.required?.find(
    (name) => !(name in values) && name !== "observedGeneration" && !name.endsWith("Time"),
  );
  if (unknown) return `a condition requires ${unknown}`;
  if (mode === "auto" && !schemaAt(condition, ["observedGeneration"])) {
    return "a condition has no observedGeneration, without which kubectl wait would pass on an old stamp";
  }
  return undefined;
}
