// Tells why the API server refused a write, without repeating its words. Validation and admission quote the
// object in their messages, redacted values included, and a webhook may answer with any status.
import type { RefusalCode } from "../lib/api/lease.ts";
import type { KubeError } from "../lib/kube/errors.ts";

export type WriteRefusal = { code: RefusalCode; status: number };

// The API server gives quotas, admission and RBAC one status and one reason, so only its wording tells them apart.
const BY_WORDING: [RegExp, RefusalCode][] = [
  [
    /^(the API server answered \d+ for \S+: )?(Internal error occurred: failed calling|admission) webhook /,
    "admission",
  ],
  [/ ValidatingAdmissionPolicy '/, "admission"],
  [/ is forbidden: (exceeded quota|failed quota|status unknown for quota): /, "quota"],
  [/ is forbidden: User "[^"]*" cannot \w+ resource /, "forbidden"],
];
const BY_STATUS: Record<number, RefusalCode> = {
  400: "invalid",
  403: "admission",
  413: "too-large",
  422: "invalid",
};

const WORDS: Record<RefusalCode, string> = {
  quota: "a ResourceQuota is used up",
  admission: "an admission webhook or policy denies them",
  forbidden: "the sidecar lacks the right",
  invalid: "they fail validation",
  "too-large": "they are too large",
  other: "the API server fails them",
};

/** Undefined if the write was not refused: it got no answer, lost a race, or met an API server in trouble. */
export function refusalOf({ status, message }: KubeError): WriteRefusal | undefined {
  const code = BY_WORDING.find(([wording]) => wording.test(message))?.[1] ?? BY_STATUS[status];
  return code && { code, status };
}

export function refusalWords({ code, status }: WriteRefusal): string {
  return `${WORDS[code]} (status ${status})`;
}

/** What may be logged or published of a failed write. */
export function safeMessage(error: KubeError): string {
  const refusal = refusalOf(error);
  // These two messages name only the server, or the user and the right.
  if (error.status === 0 || refusal?.code === "forbidden") return error.message;
  return refusal ? `writes are refused: ${refusalWords(refusal)}` : `the API server answered ${error.status}`;
}
