package com.example.bucket;

import dev.kubectlreconcile.Step;
import dev.kubectlreconcile.StepRun;
import dev.kubectlreconcile.Steps;
import io.fabric8.kubernetes.api.model.Secret;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.ResourceID;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

@ControllerConfiguration(finalizerName = "demo.example.com/bucket")
public final class BucketReconciler implements Reconciler<Bucket>, Cleaner<Bucket> {
  private final Steps<Bucket> steps;
  private final Cloud cloud;

  public BucketReconciler(Steps<Bucket> steps, Cloud cloud, Step.Work<Bucket> gateway) {
    this.steps = steps;
    this.cloud = cloud;
    steps.step("bucket", this::ensure).on("spec.name").always();
    steps.step("storage", (b, run) -> cloud.setStorage(b.getSpec())).on("spec.name", "spec.tier", "spec.retentionDays");
    steps.step("seed", (b, run) -> cloud.seed(b.getSpec())).on("spec.name", "spec.seedObjects").neverResync()
        .doneIf((b, context) -> cloud.isSeeded(b.getSpec().name()));
    steps.step("access", (b, run) -> cloud.setAccess(b.getSpec())).on("spec.name", "spec.users").version("2");
    steps.step("password", this::password).on("spec.name", "spec.passwordSecret")
        .inputFrom("secret", (b, context) -> secretOf(b, context).orElse(null));
    steps.step("gateway", gateway).on("spec.image").always().disruptive();
    steps.ignore("spec.description", "spec.retain");
    steps.cleanUp(this::sweep);
  }

  @Override
  public UpdateControl<Bucket> reconcile(Bucket bucket, Context<Bucket> context) throws Exception {
    return steps.reconcile(bucket, context);
  }

  @Override
  public DeleteControl cleanup(Bucket bucket, Context<Bucket> context) throws Exception {
    return steps.cleanup(bucket, context);
  }

  @Override
  public List<EventSource<?, Bucket>> prepareEventSources(EventSourceContext<Bucket> context) {
    return List.of(steps.eventSource(), secrets(context), Gateway.eventSource(context));
  }

  private void ensure(Bucket bucket, StepRun<Bucket> run) throws IOException {
    var name = bucket.getSpec().name();
    var owner = cloud.ownerOf(name);
    if (ownerOf(bucket).equals(owner)) return;
    if (owner != null) throw new IOException("the bucket \"%s\" belongs to %s".formatted(name, owner));
    // Whatever the other steps did went with the old bucket, if there was one.
    run.redo();
    cloud.create(name, ownerOf(bucket));
  }

  private void password(Bucket bucket, StepRun<Bucket> run) throws Exception {
    var encoded = secretOf(bucket, run.context()).map(secret -> secret.getData().get("password")).orElse("");
    cloud.setPassword(bucket.getSpec().name(), Base64.getDecoder().decode(encoded));
  }

  private void sweep(Bucket bucket, List<Bucket> earlier, Context<Bucket> context) throws IOException {
    if (bucket.getSpec().retain()) return;
    for (var old : earlier) {
      var name = old.getSpec().name();
      if (name.equals(bucket.getSpec().name()) && !bucket.isMarkedForDeletion()) continue;
      // An attempt may have failed because the name was someone else's.
      if (ownerOf(bucket).equals(cloud.ownerOf(name))) cloud.remove(name);
    }
  }

  /** Empty for a Bucket that names no Secret. */
  private static Optional<Secret> secretOf(Bucket bucket, Context<Bucket> context) {
    return Optional.ofNullable(bucket.getSpec().passwordSecret())
        .map(name -> context.getSecondaryResource(Secret.class)
            .orElseThrow(() -> new IllegalStateException("the Secret " + name + " does not exist")));
  }

  private static EventSource<Secret, Bucket> secrets(EventSourceContext<Bucket> context) {
    var configuration =
        InformerEventSourceConfiguration.from(Secret.class, Bucket.class)
            .withNamespacesInheritedFromController()
            .withPrimaryToSecondaryMapper(
                (Bucket bucket) -> Set.of(new ResourceID(bucket.getSpec().passwordSecret(), bucket.getMetadata().getNamespace())))
            .withSecondaryToPrimaryMapper(
                secret -> context.getPrimaryCache()
                    .list(secret.getMetadata().getNamespace(), bucket -> secret.getMetadata().getName().equals(bucket.getSpec().passwordSecret()))
                    .map(ResourceID::fromResource)
                    .collect(Collectors.toSet()));
    return new InformerEventSource<>(configuration.build(), context);
  }

  /** Not the uid, so that a Bucket restored from a backup finds its bucket again. */
  private static String ownerOf(Bucket bucket) {
    return bucket.getMetadata().getNamespace() + "/" + bucket.getMetadata().getName();
  }
}
