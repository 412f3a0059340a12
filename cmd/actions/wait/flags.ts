import { InvalidArgumentError, Option } from "commander";
import { parseDuration } from "../../../lib/json/duration.ts";
import { messageOf } from "../../../lib/kube/errors.ts";
import { OUTCOMES } from "./outcome.ts";

export function timeoutOption(): Option {
  return new Option("--timeout <duration>", "give up after this long; 0 looks once")
    .default(5 * 60_000, "5m")
    .argParser(durationArgument);
}

export function durationArgument(text: string): number {
  try {
    return text === "0" ? 0 : parseDuration(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

export function exitCodes(...without: string[]): string {
  const codes = Object.entries(OUTCOMES).filter(([outcome]) => !without.includes(outcome));
  const [success, ...failures] = codes.map(([outcome, code]) => `${code} ${outcome}`);
  return `\nExit codes:\n  ${success}, 1 error, 2 usage,\n  ${failures.join(", ")}`;
}
