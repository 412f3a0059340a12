/** For work that starts before anyone awaits it, so that its failure is not an unhandled one. */
export function early<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}

/** Makes each value once, so that callers who ask for the same thing share one request. */
export function remember<T>(cache: Map<string, T>, key: string, make: () => T): T {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as T;
}
