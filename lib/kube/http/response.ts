import type { IncomingMessage } from "node:http";
import { isObject, type JsonObject, parseJson } from "../../json/json.ts";
import { codeOf, KubeError } from "../errors.ts";

const GZIP_MAGIC = 0x1f;
// V8 keeps a string of over 128 KB apart, and frees it later.
const CHUNK_BYTES = 96 * 1024;
const REDIRECTS = [301, 302, 303, 307, 308];
// `299 - "text"`, as the API server writes each. A proxy may join several with commas.
const WARNING = /\b299 \S+ "((?:[^"\\]|\\.)*)"/g;

/** The texts of the server's warnings, such as for a deprecated version or from an admission policy. */
export function warningsOf({ headers }: Pick<IncomingMessage, "headers">): string[] {
  // Node reads headers as Latin-1, and the server writes UTF-8.
  const header = Buffer.from(headers.warning ?? "", "latin1").toString();
  return Array.from(header.matchAll(WARNING), ([, text = ""]) => text.replace(/\\(.)/g, "$1"));
}

export function isRedirect({ statusCode = 0, headers }: IncomingMessage): boolean {
  return REDIRECTS.includes(statusCode) && Boolean(headers.location);
}

/**
 * Where to repeat a request that was redirected. Credentials go with it, so it must stay on the same
 * host and scheme. A write is repeated only for 307 and 308, as the other codes ask for a GET.
 */
export function redirectTarget(
  { statusCode: status = 0, headers }: IncomingMessage,
  method: string,
  from: URL,
): URL {
  const target = new URL(headers.location ?? "", from);
  const refuse = (why: string): KubeError =>
    new KubeError(
      `${from.origin} redirects to ${target.origin}${target.pathname}, ${why}: if that is the API server, put its address in the kubeconfig`,
      { status, reason: "Redirect" },
    );
  if (target.hostname !== from.hostname || target.protocol !== from.protocol)
    throw refuse("and credentials are not sent to another host or scheme");
  if (method !== "GET" && status < 307) throw refuse(`with a ${status}, which would drop the ${method}`);
  return target;
}

export async function readBody(
  response: IncomingMessage,
  { maxBytes, compressed }: { maxBytes?: number; compressed?: boolean } = {},
): Promise<Buffer> {
  const tooLarge = (): KubeError =>
    new KubeError(`an answer is past ${maxBytes} bytes`, { reason: "TooLarge" });
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    response
      .on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (maxBytes && size > maxBytes) response.destroy(tooLarge());
      })
      .on("end", resolve)
      .on("error", reject);
  });
  const bytes = Buffer.concat(chunks.splice(0));
  if (compressed || response.headers["content-encoding"] !== "gzip") return bytes;
  const { gunzipSync } = await import("node:zlib");
  try {
    return gunzipSync(bytes, { maxOutputLength: maxBytes });
  } catch (error) {
    throw codeOf(error) === "ERR_BUFFER_TOO_LARGE" ? tooLarge() : error;
  }
}

/** A body that was read as it came, in chunks. The server compresses only a long one. */
export async function* inflated(body: Buffer, server: string): AsyncGenerator<Buffer> {
  if (body[0] !== GZIP_MAGIC) {
    for (let at = 0; at < body.length; at += CHUNK_BYTES) yield body.subarray(at, at + CHUNK_BYTES);
    return;
  }
  const { createGunzip } = await import("node:zlib");
  try {
    yield* createGunzip({ chunkSize: CHUNK_BYTES }).end(body);
  } catch {
    throw badAnswer(server);
  }
}

/** Every answer of the API is an object. */
export function parseAnswer(text: string, server: string): JsonObject {
  try {
    const answer = parseJson(text);
    if (isObject(answer)) return answer;
  } catch {
    // Not kept as a `cause`: the parser's message quotes the body, which may hold spec values.
  }
  throw badAnswer(server);
}

export function badAnswer(server: string): KubeError {
  return new KubeError(
    `${server} gave an answer that is not the Kubernetes API's: check the address, and any proxy`,
    {
      reason: "BadResponse",
    },
  );
}
