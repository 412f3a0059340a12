package dev.kubectlreconcile;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ScheduledFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Reports the steps that are done while a pass goes on. A fast pass sends none.
 * A step that reports must hold this object's lock, as a checkpoint that overtook a redo would mark those steps as done again.
 */
final class Checkpoints {
  interface Send {
    void run() throws IOException;
  }

  interface Work {
    void run() throws Exception;
  }

  // A checkpoint costs a cluster write, which is worth it only if running the steps again would cost more.
  private static final long AFTER_NANOS = Duration.ofSeconds(1).toNanos();
  private static final int THREADS = 4;
  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(THREADS, task -> {
        var thread = new Thread(task, "steps-checkpoint");
        thread.setDaemon(true);
        return thread;
      });

  private final Send send;
  private long dueAt = System.nanoTime() + AFTER_NANOS;
  private boolean working;

  /** The sender must do nothing if there is nothing new to report. */
  Checkpoints(Send send) {
    this.send = send;
  }

  /** The next work does not start before a checkpoint is stored. */
  void dueNow() {
    dueAt = System.nanoTime();
  }

  /** Sends a checkpoint before the work if one is due, or else when it falls due during the work. */
  void around(Work work) throws Exception {
    if (System.nanoTime() - dueAt >= 0) {
      send.run();
      dueAt = System.nanoTime() + AFTER_NANOS;
    }
    setWorking(true);
    ScheduledFuture<?> timer = TIMER.schedule(this::sendDuringWork, dueAt - System.nanoTime(), TimeUnit.NANOSECONDS);
    try {
      work.run();
    } finally {
      timer.cancel(false);
      setWorking(false);
    }
  }

  /** It waits for a checkpoint that is under way. */
  private synchronized void setWorking(boolean working) {
    this.working = working;
  }

  private synchronized void sendDuringWork() {
    try {
      if (working) send.run();
    } catch (IOException | RuntimeException unsent) {
      // Work cannot be stopped midway. The report that follows it has the same steps, and meets the same error.
    }
  }
}
