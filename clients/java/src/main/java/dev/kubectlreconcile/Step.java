package dev.kubectlreconcile;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Says what a step depends on. */
public final class Step<P extends HasMetadata> {
  /** Returns when done. It throws {@link PendingException}, {@link TerminalException}, or anything else to be retried. */
  public interface Work<P extends HasMetadata> {
    void run(P resource, StepRun<P> run) throws Exception;
  }

  public interface Input<P extends HasMetadata> {
    String read(P resource, Context<P> context) throws Exception;
  }

  static final String NEVER = "never";

  final String name;
  final Work<P> work;
  final List<String> paths = new ArrayList<>();
  final Map<String, Input<P>> inputs = new LinkedHashMap<>();
  String version;
  String resyncAfter;
  boolean always;

  Step(String name, Work<P> work) {
    this.name = name;
    this.work = work;
  }

  /** It runs when a value at one of these paths changes, such as spec.users[*].name. */
  public Step<P> on(String... paths) {
    this.paths.addAll(List.of(paths));
    return this;
  }

  /** It runs when this value changes. The value is stored, so give a Secret's resourceVersion and never its data. */
  public Step<P> input(String name, Input<P> input) {
    inputs.put(name, input);
    return this;
  }

  /** Change it in a release that changes what the step does, and the step runs once for every object. */
  public Step<P> version(String version) {
    this.version = version;
    return this;
  }

  /** It runs on every pass. For cheap work. */
  public Step<P> always() {
    always = true;
    return this;
  }

  /** Its own period, in place of the kind's. */
  public Step<P> resyncAfter(Duration period) {
    resyncAfter = period.toMillis() + "ms";
    return this;
  }

  /** Neither the periodic resync runs it, nor a trigger that does not name it. */
  public Step<P> neverResync() {
    resyncAfter = NEVER;
    return this;
  }
}
