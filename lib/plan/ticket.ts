import * as v from "valibot";
import { subjectSchema } from "../api/subject.ts";
import { InvalidInput } from "../json/validate.ts";

/**
 * What a plan's opaque `attempt` holds: enough to finish it after the sidecar has lost its disk.
 * `steps` are the declared steps that the run may act on, and `groups` the implicit ones.
 */
export type Ticket = Omit<v.InferOutput<typeof ticketSchema>, "format">;

const ticketSchema = v.object({
  format: v.literal(1),
  subject: subjectSchema,
  attempt: v.string(),
  run: v.number(),
  steps: v.optional(v.array(v.string())),
  groups: v.optional(v.array(v.string())),
});

export function encodeTicket(ticket: Ticket): string {
  return Buffer.from(JSON.stringify({ format: 1, ...ticket })).toString("base64url");
}

export function decodeTicket(text: string): Ticket {
  try {
    return v.parse(ticketSchema, JSON.parse(Buffer.from(text, "base64url").toString()));
  } catch {
    throw new InvalidInput("attempt: is not an id from a plan; pass the plan's attempt unchanged");
  }
}
