import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import type { ControlPlane } from "../harness/control-plane.ts";

/**
 * The cluster as seen across a network with this round-trip time. It delays bytes and not requests, so each new
 * connection pays for its TCP and TLS handshakes, and kubectl keeps HTTP/2.
 */
export async function withDistance<Result>(
  cluster: ControlPlane,
  roundTripMs: number,
  use: (env: ControlPlane["env"]) => Promise<Result>,
): Promise<Result> {
  const relay = (from: Socket, to: Socket): void => {
    from.on("data", (bytes) => setTimeout(() => to.write(bytes), roundTripMs / 2));
    from.on("close", () => setTimeout(() => to.destroy(), roundTripMs));
  };
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ host: "127.0.0.1", port: Number(new URL(cluster.url).port), noDelay: true });
    // A client that exits resets its connections.
    for (const socket of [near, far]) socket.on("error", () => {});
    setTimeout(() => relay(near, far), roundTripMs);
    relay(far, near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  try {
    return await use({
      ...cluster.env,
      KUBECONFIG: cluster.writeKubeconfig({ token: cluster.token }, { server: url }),
    });
  } finally {
    server.close();
  }
}
