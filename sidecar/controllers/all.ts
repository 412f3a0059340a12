import { advanceController } from "./advance.ts";
import { collectController } from "./collect.ts";
import type { Controller, ControllerDeps } from "./controller.ts";
import { inferController } from "./infer.ts";
import { slowResyncController } from "./slow-resync.ts";
import { stampController } from "./stamp.ts";

/** Of two writes that are due together, the earlier in this list goes first: a stamp copies what the record says. */
export function createControllers(deps: ControllerDeps): Controller[] {
  return [
    collectController(deps),
    advanceController(deps),
    inferController(deps),
    slowResyncController(deps),
    stampController(deps),
  ];
}
