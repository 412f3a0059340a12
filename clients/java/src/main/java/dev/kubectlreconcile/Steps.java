package dev.kubectlreconcile;

import dev.kubectlreconcile.Result.Outcome;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.RetryInfo;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.inbound.SimpleInboundEventSource;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/**
 * The steps of one kind. Each runs when what it depends on has changed, in the order of declaration.
 * Declare them all before the operator starts; passes may then run on any number of threads.
 */
public final class Steps<P extends HasMetadata> {
  /** Removes what the earlier specs made and the resource does not need. On deletion, the list ends with the resource. */
  public interface CleanUp<P extends HasMetadata> {
    void run(P resource, List<P> earlier, Context<P> context) throws Exception;
  }

  public interface Poll<P> {
    boolean isRunning(P resource, String operation) throws Exception;
  }

  private static final String ADDRESS_VARIABLE = "RECONCILE_SIDECAR_ADDRESS";
  // By default the SDK gives up after five retries, and then waits ten hours.
  private static final Duration AFTER_LAST_RETRY = Duration.ofMinutes(1);
  // No cache lags this far behind.
  private static final Executor AFTER_ANY_LAG = CompletableFuture.delayedExecutor(10, TimeUnit.MINUTES, Runnable::run);

  /** Null with no sidecar. */
  final Planner planner;
  final Map<String, Step<P>> declared = new LinkedHashMap<>();
  final List<String> ignored = new ArrayList<>();
  final Views<P> views = new Views<>();
  CleanUp<P> cleanUp;
  Poll<P> poll;
  /** By uid: the resourceVersion that a copy needs, to have what steps have set in status. */
  private final Map<String, Long> written = new ConcurrentHashMap<>();
  private final Class<P> type;

  Steps(Class<P> type, Planner planner) {
    this.type = type;
    this.planner = planner;
    views.add(type, same -> same);
  }

  /** With the sidecar at RECONCILE_SIDECAR_ADDRESS, else at 127.0.0.1:9876. */
  public static <P extends HasMetadata> Steps<P> of(Class<P> type) {
    return of(type, System.getenv(ADDRESS_VARIABLE));
  }

  /** With the sidecar at HOST:PORT or unix:PATH. */
  public static <P extends HasMetadata> Steps<P> of(Class<P> type, String address) {
    return new Steps<>(type, new Sidecar(address));
  }

  /** With the sidecar at RECONCILE_SIDECAR_ADDRESS, and with none if that is not set. */
  public static <P extends HasMetadata> Steps<P> allowNoSidecar(Class<P> type) {
    return System.getenv().getOrDefault(ADDRESS_VARIABLE, "").isEmpty() ? new Steps<>(type, null) : of(type);
  }

  public Step<P> step(String name, Step.Work<P> work) {
    var step = new Step<>(name, work);
    if (declared.putIfAbsent(name, step) == null) return step;
    throw new IllegalArgumentException("two steps are called \"" + name + "\": rename one");
  }

  /** Edits at these paths need no work. An edit at a path that is named nowhere runs every step that allows a resync. */
  public void ignore(String... paths) {
    ignored.addAll(List.of(paths));
  }

  /** Runs after the steps when there are earlier specs, and in {@link #cleanup}. */
  public void cleanUp(CleanUp<P> cleanUp) {
    this.cleanUp = cleanUp;
  }

  /** Says whether an operation that was left pending still runs. While one does, nothing else starts. */
  public void poll(Poll<P> poll) {
    this.poll = poll;
  }

  /** Converts the earlier specs of an API version whose shape differs. */
  public <O extends HasMetadata> void convertFrom(Class<O> older, Function<O, P> conversion) {
    views.add(older, conversion);
  }

  /** Wakes the reconciler for what a generation misses: annotations, triggers and due times. */
  public EventSource<?, P> eventSource() {
    return planner instanceof Sidecar sidecar ? new ChangeSource<>(sidecar, type) : new SimpleInboundEventSource<>();
  }

  /** The whole of Reconciler.reconcile: one pass, and the status. */
  public UpdateControl<P> reconcile(P resource, Context<P> context) throws Exception {
    if (cleanUp != null && resource.getFinalizers().isEmpty() && !(planner instanceof Fake)) {
      throw new IllegalStateException("with no finalizer, a deletion would skip the clean-up: implement Cleaner");
    }
    var stored = stored(resource, context);
    var delay = conclude(run(resource, context, stored), resource, context, stored);
    return delay.isZero() ? UpdateControl.noUpdate() : UpdateControl.<P>noUpdate().rescheduleAfter(delay);
  }

  /** The whole of Cleaner.cleanup. */
  public DeleteControl cleanup(P resource, Context<P> context) throws Exception {
    var stored = stored(resource, context);
    var result = run(resource, context, stored);
    if (result.outcome() == Outcome.DONE) return DeleteControl.defaultDelete();
    var delay = conclude(result, resource, context, stored);
    return delay.isZero() ? DeleteControl.noFinalizerRemoval() : DeleteControl.noFinalizerRemoval().rescheduleAfter(delay);
  }

  /** One pass, for a reconciler that writes its own conditions. What steps set in status is still stored. */
  public Result run(P resource, Context<P> context) {
    return run(resource, context, stored(resource, context));
  }

  private Result run(P resource, Context<P> context, StoredObject<P> stored) {
    if (stored != null && !admits(resource, context)) return Result.of(Outcome.PAUSED, null);
    if (stored != null && isBehind(resource)) return Result.of(Outcome.STALE, null);
    try {
      return new Pass<>(this, resource, context, stored).run();
    } catch (IOException error) {
      // With no answer from the sidecar, nothing is known about the object, so it has no message for the status.
      return Result.failed(null, error);
    } finally {
      if (stored != null) rememberWrite(resource.getMetadata().getUid(), stored.resultsVersion);
    }
  }

  /** Null with a fake, which has no cluster. */
  private StoredObject<P> stored(P resource, Context<P> context) {
    return planner instanceof Fake || context == null ? null : new StoredObject<>(context.getClient(), resource);
  }

  /** The SDK applies a controller's filter only to its own informer's events, and not to the sidecar's or a timer's. */
  private boolean admits(P resource, Context<P> context) {
    var configuration = context.getControllerConfiguration();
    var filter = configuration == null ? null : configuration.getInformerConfig().getGenericFilter();
    return filter == null || filter.accept(resource);
  }

  /** True of a cached copy that lacks what a step has set in status, which the next steps may need. */
  private boolean isBehind(P resource) {
    var needed = written.get(resource.getMetadata().getUid());
    return needed != null && Long.parseLong(resource.getMetadata().getResourceVersion()) < needed;
  }

  private void rememberWrite(String uid, String resourceVersion) {
    if (resourceVersion == null || !resourceVersion.matches("\\d{1,18}")) return;
    var version = Long.valueOf(resourceVersion);
    written.put(uid, version);
    AFTER_ANY_LAG.execute(() -> written.remove(uid, version));
  }

  /** Writes the status, and then throws for the SDK to retry, or says when to run again. */
  private Duration conclude(Result result, P resource, Context<P> context, StoredObject<P> stored) throws Exception {
    var error = result.error();
    try {
      if (result.message() != null && stored != null) stored.writeReadiness(result);
    } catch (IOException unwritten) {
      if (error == null) error = unwritten;
      else error.addSuppressed(unwritten);
    }
    if (error == null) return result.requeueAfter();
    if (context == null || !context.getRetryInfo().map(RetryInfo::isLastAttempt).orElse(false)) throw error;
    LoggerFactory.getLogger(Steps.class)
        .error("Reconciling {} {} failed", resource.getKind(), resource.getMetadata().getName(), error);
    return AFTER_LAST_RETRY;
  }
}
