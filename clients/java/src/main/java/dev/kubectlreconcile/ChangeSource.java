package dev.kubectlreconcile;

import com.fasterxml.jackson.databind.JsonNode;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.io.IOException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** Wakes the reconciler for what a generation misses: annotations, triggers and due times. */
final class ChangeSource<P extends HasMetadata> extends SimpleInboundEventSource<P> {
  private static final long RECONNECT_DELAY_MS = 1000;
  // The sidecar's watch often beats the SDK's. Waiting a little saves a pass that would be told "stale".
  private static final Executor AFTER_CACHE =
      CompletableFuture.delayedExecutor(250, TimeUnit.MILLISECONDS, Runnable::run);

  private final Sidecar sidecar;
  private final String resource;
  private Thread reader;

  ChangeSource(Sidecar sidecar, Class<P> type) {
    this.sidecar = sidecar;
    this.resource = HasMetadata.getFullResourceName(type);
  }

  @Override
  public synchronized void start() {
    super.start();
    reader = new Thread(this::follow, "sidecar-changes");
    reader.setDaemon(true);
    reader.start();
  }

  @Override
  public synchronized void stop() {
    super.stop();
    if (reader != null) reader.interrupt();
  }

  /** Every connection starts by announcing every object, so a gap between two loses nothing. */
  private void follow() {
    while (!Thread.currentThread().isInterrupted()) {
      try {
        sidecar.follow(resource, this::announce);
      } catch (IOException | RuntimeException error) {
        LoggerFactory.getLogger(ChangeSource.class).warn("Lost the sidecar's change stream: {}", error.toString());
      }
      try {
        Thread.sleep(RECONNECT_DELAY_MS);
      } catch (InterruptedException stopped) {
        return;
      }
    }
  }

  private void announce(JsonNode line) {
    if (Thread.currentThread().isInterrupted()) throw new CancellationException("stopped");
    // A heartbeat has no name.
    if (!line.has("name")) return;
    var id = new ResourceID(line.get("name").asText(), line.path("namespace").textValue());
    AFTER_CACHE.execute(() -> propagateEvent(id));
  }
}
