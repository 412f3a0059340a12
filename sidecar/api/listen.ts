import { once } from "node:events";
import { lstatSync, rmSync } from "node:fs";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { Address } from "../config.ts";

/** A pod gets 30 s by default, and the operator's containers have stopped by the time a sidecar is told to. */
const DRAIN_MS = 5_000;

/** Returns the address as a client would write it, with the port that was chosen for port 0. */
export async function listen(server: Server, address: Address): Promise<string> {
  if ("path" in address) {
    // A killed sidecar leaves its socket behind.
    if (lstatSync(address.path, { throwIfNoEntry: false })?.isSocket()) rmSync(address.path);
    // The operator may run as any user. What limits access is who mounts the volume.
    await once(server.listen({ path: address.path, readableAll: true, writableAll: true }), "listening");
    return `unix:${address.path}`;
  }
  await once(server.listen(address.port, address.host || undefined), "listening");
  const { address: host, family, port } = server.address() as AddressInfo;
  return `${family === "IPv6" ? `[${host}]` : host}:${port}`;
}

/** Lets the calls in flight finish. */
export async function drain(server: Server): Promise<void> {
  const idle = setInterval(() => server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(idle);
  clearTimeout(deadline);
}
