package dev.kubectlreconcile;

/** Retrying cannot help. Nothing runs again until the spec, an input, a version or the trigger changes. */
public final class TerminalException extends RuntimeException {
  public TerminalException(String message) {
    super(message);
  }

  public TerminalException(Throwable cause) {
    super(cause.getMessage(), cause);
  }
}
