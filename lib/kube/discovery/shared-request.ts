import type { Json } from "../../diff/json.ts";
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
  const requests = inFlight.get(client) ?? new Map<string, Promise<Json>>();
  inFlight.set(client, requests);
  const key = `${path} ${accept}`;
  const request = requests.get(key) ?? client.request({ path, accept }).finally(() => requests.delete(key));
  requests.set(key, request);
  return abortable(request, signal);
}
