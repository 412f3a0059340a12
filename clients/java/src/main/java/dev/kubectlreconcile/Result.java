package dev.kubectlreconcile;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Duration;

/**
 * How one pass ended.
 *
 * @param message for a condition, with credentials masked; null if the status should stay as it is
 * @param requeueAfter when to run again if nothing is announced sooner; zero means no need
 * @param stamp after a success, the value for status.lastApplied; else null
 * @param error with FAILED, what to throw so that the SDK retries; else null
 */
public record Result(Outcome outcome, String message, Duration requeueAfter, JsonNode stamp, Exception error) {
  public enum Outcome {
    DONE,
    /** The spec is not applied, because a step may not run yet. */
    HELD,
    PENDING,
    FAILED,
    /** A {@link TerminalException} has stopped the work. */
    STALLED,
    PAUSED,
    /** The object has moved on, before the pass or during it. */
    STALE
  }

  private static final Duration SOON = Duration.ofSeconds(1);
  private static final Duration POLL_PERIOD = Duration.ofSeconds(5);

  static Result failed(String message, Exception error) {
    return new Result(Outcome.FAILED, message, Duration.ZERO, null, error);
  }

  static Result of(Outcome outcome, String message) {
    var requeueAfter = outcome == Outcome.STALE ? SOON : outcome == Outcome.PENDING ? POLL_PERIOD : Duration.ZERO;
    return new Result(outcome, message, requeueAfter, null, null);
  }
}
