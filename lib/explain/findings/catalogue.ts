import * as causes from "./causes.ts";
import * as edits from "./edits.ts";
import type { Finder, Finding } from "./finding.ts";
import * as object from "./object.ts";
import * as sidecar from "./sidecar.ts";
import * as steps from "./steps.ts";
import * as work from "./work.ts";

/** In the order of the screen. The names are part of `explain -o json`. */
export const CATALOGUE = {
  causeChain: causes.causeChain,
  ownFault: causes.ownFault,
  containerLog: causes.containerLog,
  precedingChanges: causes.precedingChanges,
  unreadLinks: causes.unreadLinks,
  sourceRevision: causes.sourceRevision,
  fight: edits.fight,
  loop: edits.loop,
  blockingFinalizer: object.blockingFinalizer,
  failingDeletion: work.failingDeletion,
  paused: object.paused,
  waitingEdits: work.waitingEdits,
  openSteps: steps.openSteps,
  heldSteps: steps.heldSteps,
  unnamedEdit: steps.unnamedEdit,
  failingAttempt: work.failingAttempt,
  runningAttempt: work.runningAttempt,
  unfinishedWork: work.unfinishedWork,
  uncleanedSpecs: steps.uncleanedSpecs,
  undoAdvice: work.undoAdvice,
  undoneEdit: edits.undoneEdit,
  ignoredEdit: edits.ignoredEdit,
  unansweredTrigger: work.unansweredTrigger,
  schemaDefault: edits.schemaDefault,
  changedRules: edits.changedRules,
  appliedRevision: work.appliedRevision,
  lastRun: work.lastRun,
  restoredStatus: object.restoredStatus,
  staleReady: object.staleReady,
  readiness: object.readiness,
  statusWarning: object.statusWarning,
  warningEvents: object.warningEvents,
  deadSidecar: sidecar.deadSidecar,
  silentOperator: sidecar.silentOperator,
  liveOperator: sidecar.liveOperator,
  sidecarProblems: sidecar.sidecarProblems,
  erasedStamp: sidecar.erasedStamp,
  missingRecord: sidecar.missingRecord,
  quietSample: edits.quietSample,
} satisfies Record<string, Finder>;

export type FindingName = keyof typeof CATALOGUE;

export const FINDING_NAMES = Object.keys(CATALOGUE) as FindingName[];

export type NamedFinding = Finding & { name: FindingName };
