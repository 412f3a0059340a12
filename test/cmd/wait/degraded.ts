/** Asserts that the Bucket `photos` is Degraded by name, in the list, in the file `input` and to `wait`. */
export async function assertDegradedEverywhere(t, s, input: string) {
  for (const words of ["bucket/photos", "buckets", "--problems", "--local -f -"]) {
    const { items } = JSON.parse((await s.run(`status ${words} -o json`, { input })).stdout);
    t.like(
      items.find(({ kind }) => kind === "Bucket"),
      { state: "Applied", health: "Degraded" },
      words,
    );
  }
  t.is((await s.run("wait bucket/photos --timeout 0")).exitCode, 3);
}
