import { getOrCreate } from "../../json/get-or-create.ts";
import type { Json } from "../../json/json.ts";
import type { KubeClient, RequestOptions } from "../client.ts";
import { abortable } from "../deadline.ts";

const inFlight = new WeakMap<KubeClient, Map<string, Promise<Json>>>();

/**
 * A GET that joins an identical one under way, since every tracked kind asks for the same documents at
 * the same time. The answer is shared, so do not change it. A signal ends only its own caller's wait.
 */
export function sharedRequest(
  client: KubeClient,
  { path, accept, signal }: Pick<RequestOptions, "path" | "accept" | "signal">,
): Promise<Json> {
  const requests = getOrCreate(inFlight, client, () => new Map());
  const key = `${path} ${accept}`;
  const request = getOrCreate(requests, key, () =>
    client.request({ path, accept }).finally(() => requests.delete(key)),
  );
  return abortable(request, signal);
}
