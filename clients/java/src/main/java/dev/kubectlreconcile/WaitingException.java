package dev.kubectlreconcile;

/**
 * Something else is not ready yet, such as the step's pods. The step runs again shortly, and the reason is shown as
 * Progressing. An edit or a deletion does not wait for it.
 */
public final class WaitingException extends RuntimeException {
  public WaitingException(String reason) {
    super(reason);
  }
}
