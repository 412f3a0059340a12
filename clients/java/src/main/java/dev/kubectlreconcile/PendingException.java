package dev.kubectlreconcile;

/**
 * The step has started an operation. Once {@link Steps#poll} says that it has ended, the step runs again with it as
 * its progress.
 */
public final class PendingException extends RuntimeException {
  final String operation;

  public PendingException(String operation) {
    super("waiting for the operation " + operation);
    this.operation = operation;
  }
}
