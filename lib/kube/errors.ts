import { field, type Json, type JsonObject, parseJson } from "../json/json.ts";
import { maskText } from "../secrets/mask.ts";

/** The `details` of the server's Status. `kind` usually holds the plural. */
type StatusDetails = {
  name?: string;
  group?: string;
  kind?: string;
  uid?: string;
  retryAfterSeconds?: number;
  /** Without their messages, which quote the values that were refused. */
  causes?: { reason?: string; field?: string }[];
};

type KubeErrorFields = { status?: number; reason: string; details?: StatusDetails; cause?: unknown };

/** Any failure to get an answer from the API server, or a refusal by it. The message is one line. */
export class KubeError extends Error {
  override readonly name = "KubeError";
  /** The HTTP status, or 0 when there was no answer. A write with no answer may still have happened. */
  readonly status: number;
  /** The Status's reason, or one of ours, such as `Config`, `NoCluster`, `Unreachable` or `UnknownType`. */
  readonly reason: string;
  readonly details: StatusDetails;

  constructor(message: string, { status = 0, reason, details = {}, cause }: KubeErrorFields) {
    super(oneLine(message), cause === undefined ? undefined : { cause });
    this.status = status;
    this.reason = reason;
    this.details = details;
  }
}

/** Whether the server answered with one of these HTTP statuses. */
export function isStatus(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}

export function configError(message: string, cause?: unknown): KubeError {
  return new KubeError(message, { reason: "Config", cause });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function oneLine(text: string): string {
  return text.trim().replace(/\s*\n\s*/g, " ");
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The body is a Status when the API server wrote it, and any text when a proxy or its router did. */
export function responseError(
  status: number,
  body: string,
  path: string,
  retryAfter?: string,
  scrub = (said: string): string => said,
): KubeError {
  const parsed = parseStatus(body);
  // Masking comes before the cut, which could split a credential.
  const message = parsed
    ? scrub(String(parsed.message ?? ""))
    : scrub(body.trim().slice(0, 2000)).slice(0, 200);
  const answer = { ...parsed, message };
  const seconds = Number.parseInt(retryAfter ?? "", 10);
  return errorOf(answer, path, status, seconds >= 0 ? { retryAfterSeconds: seconds } : {});
}

/** For a Status that ends a watch. */
export function statusError(answer: Json, path: string): KubeError {
  return errorOf(
    { ...(answer as JsonObject), message: maskText(String(field(answer, "message") ?? "")) },
    path,
  );
}

function errorOf(answer: Json, path: string, code?: number, extra?: StatusDetails): KubeError {
  const status = code ?? Number(field(answer, "code") ?? 500);
  const details = { ...(field(answer, "details") as StatusDetails | undefined), ...extra };
  details.causes &&= details.causes.map((cause) => ({ reason: cause.reason, field: cause.field }));
  const reason = String(field(answer, "reason") ?? REASONS[status] ?? "Unknown");
  const said = String(field(answer, "message") ?? "");
  return new KubeError(explain(status, said, details, path), { status, reason, details });
}

const REASONS: Record<number, string> = {
  401: "Unauthorized",
  403: "Forbidden",
  404: "NotFound",
  429: "TooManyRequests",
  503: "ServiceUnavailable",
};

function parseStatus(body: string): JsonObject | undefined {
  try {
    const answer = parseJson(body);
    return field(answer, "kind") === "Status" ? (answer as JsonObject) : undefined;
  } catch {
    return undefined;
  }
}

function explain(status: number, said: string, details: StatusDetails, path: string): string {
  if (status === 401) {
    return "the cluster refused your credentials (Unauthorized): the login may have expired, so log in again";
  }
  if (status === 403 && said.includes('User "system:anonymous"')) {
    return `${said}; no credentials were sent, so check the kubeconfig's user`;
  }
  if (status === 403 && / cannot \w+ (resource|path) /.test(said)) {
    return `${said}; ask a cluster administrator for that right`;
  }
  if (status === 404 && !details.name) {
    return `the server has nothing at ${path}: check that the resource type (its CRD) is installed`;
  }
  if (status === 429 || status >= 500 || status < 400 || !said) {
    return `the API server answered ${status} for ${path}${said ? `: ${said}` : ""}`;
  }
  return said;
}

export function networkError(server: string, cause: unknown): KubeError {
  const code = codeOf(cause) ?? "";
  const what = NETWORK_CAUSES[code] ?? (messageOf(cause) || code);
  const fix = /CERT|SELF_SIGNED|UNABLE_TO_VERIFY/.test(code)
    ? "check the certificate authority and the server name in your kubeconfig"
    : code === PROXY_REFUSED
      ? "check the proxy's address and credentials"
      : "check that the cluster is up and that the kubeconfig context is the right one";
  return new KubeError(`cannot reach the cluster at ${server} (${what}): ${fix}`, {
    reason: "Unreachable",
    cause,
  });
}

export const PROXY_REFUSED = "ERR_PROXY_REFUSED";

const NETWORK_CAUSES: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "connection reset",
  EPIPE: "connection reset",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "the host name did not resolve",
  EPROTO: "it does not speak TLS",
};

export function timeoutError(server: string, ms: number): KubeError {
  return new KubeError(
    `the cluster at ${server} did not answer within ${ms / 1000}s: check the network and the API server's health`,
    { reason: "Timeout" },
  );
}
