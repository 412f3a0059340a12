package dev.kubectlreconcile;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Says what a step depends on. */
public final class Step<P extends HasMetadata> {
  /**
   * Returns when done. It throws {@link WaitingException}, {@link PendingException}, {@link TerminalException}, or anything
   * else to be retried. What it sets in the resource's status is stored before it counts as done.
   */
  public interface Work<P extends HasMetadata> {
    void run(P resource, StepRun<P> run) throws Exception;
  }

  public interface Input<P extends HasMetadata> {
    String read(P resource, Context<P> context) throws Exception;
  }

  public interface InputObject<P extends HasMetadata> {
    /** Null for none. */
    HasMetadata read(P resource, Context<P> context) throws Exception;
  }

  public interface Check<P extends HasMetadata> {
    boolean isDone(P resource, Context<P> context) throws Exception;
  }

  interface Reader<P extends HasMetadata> {
    Inputs.Value read(P resource, Context<P> context) throws Exception;
  }

  static final String NEVER = "never";

  final String name;
  final Work<P> work;
  final List<String> paths = new ArrayList<>();
  final Map<String, Reader<P>> inputs = new LinkedHashMap<>();
  String version;
  String resyncAfter;
  Check<P> check;
  boolean always;
  boolean disruptive;

  Step(String name, Work<P> work) {
    this.name = name;
    this.work = work;
  }

  /** It runs when a value at one of these paths changes, such as spec.users[*].name. */
  public Step<P> on(String... paths) {
    this.paths.addAll(List.of(paths));
    return this;
  }

  /** It runs when this value changes. The value is stored, so it must not be secret. */
  public Step<P> input(String name, Input<P> input) {
    inputs.put(name, (resource, context) -> new Inputs.Value(Objects.toString(input.read(resource, context), ""), null));
    return this;
  }

  /** It runs when the content of this object changes, such as a Secret's data. No content is stored. */
  public Step<P> inputFrom(String name, InputObject<P> input) {
    inputs.put(name, (resource, context) -> Inputs.contentOf(input.read(resource, context)));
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

  /** For work that must not be repeated. It runs only for a cause of its own, and is held when that is in doubt. */
  public Step<P> neverResync() {
    resyncAfter = NEVER;
    return this;
  }

  /**
   * Answers a doubt, and is asked before a step that a release adds. True counts the step as done, and false runs it.
   *
   * <p>It is not asked after a crash: a step that was begun and not reported as done runs again, as it may be half
   * done. If that would do harm, have the step itself look first, or do its work in one transaction.
   */
  public Step<P> doneIf(Check<P> check) {
    this.check = check;
    return this;
  }

  /** Users feel it, as they do a restart, so it starts only within the object's window, if that has one. */
  public Step<P> disruptive() {
    disruptive = true;
    return this;
  }
}
