import { knownAfter } from "./announce.ts";
import { begin } from "./begin.ts";
import { decide } from "./decide.ts";
import { finish } from "./finish.ts";
import { isStale } from "./stale.ts";

/** The decisions behind a call. They are passed in, so that the model test can break one and see a guarantee fail. */
export const PLANNER = { begin, finish, decide, knownAfter, isStale };
export type Planner = typeof PLANNER;
