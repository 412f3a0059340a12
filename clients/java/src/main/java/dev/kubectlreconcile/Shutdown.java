package dev.kubectlreconcile;

import java.io.IOException;

/** The SDK stops a reconciler by interrupting its thread, which would also fail the writes that keep what it has done. */
final class Shutdown {
  interface Write<R> {
    R run() throws IOException;
  }

  private Shutdown() {}

  static <R> R outlast(Write<R> write) throws IOException {
    var interrupted = Thread.interrupted();
    try {
      return write.run();
    } finally {
      if (interrupted) Thread.currentThread().interrupt();
    }
  }
}
