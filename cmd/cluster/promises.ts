/** For work that starts before anyone awaits it, so that its failure is not an unhandled one. */
export function early<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {});
  return promise;
}
