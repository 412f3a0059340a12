// The slower suites have their own scripts, which name them in SUITE.
const slowSuites = ["corpus", "interop", "pod", "install", "faults"];
const suite = process.env.SUITE;

export default {
  files: suite ? [`test/${suite}/**/*.test.ts`] : ["test/**/*.test.ts", `!test/{${slowSuites.join(",")}}/**`],
  extensions: { ts: "module" },
  nodeArguments: ["--import=tsx"],
  // Worker threads do not inherit `--import`.
  workerThreads: false,
  // Most files start a control plane of their own, and then spend much of their time waiting for it.
  concurrency: suite ? 2 : 4,
  timeout: "5m",
};
