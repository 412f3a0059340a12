let source: () => number = Date.now;

/**
 * The API server's time, or this machine's until the server has answered. Every time in an object or a Lease is
 * compared with this, because a laptop's clock may be minutes off. For a duration, use `performance.now()`.
 */
export function serverNow(): number {
  return source();
}

export function useClockOf<Client extends { serverNow(): number }>(client: Client): Client {
  source = () => client.serverNow();
  return client;
}
