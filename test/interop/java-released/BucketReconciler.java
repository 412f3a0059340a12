package com.example.bucket;

import io.fabric8.kubernetes.api.model.ConfigMapBuilder;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.OwnerReferenceBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.javaoperatorsdk.operator.api.reconciler.Cleaner;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.DeleteControl;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.api.reconciler.Reconciler;
import io.javaoperatorsdk.operator.api.reconciler.UpdateControl;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Generation-aware filtering stays on, so the timestamp that every pass writes causes no loop. */
@ControllerConfiguration(finalizerName = "demo.example.com/bucket", generationAwareEventProcessing = true)
public final class BucketReconciler implements Reconciler<Bucket>, Cleaner<Bucket> {
  private static final Logger LOG = LoggerFactory.getLogger(BucketReconciler.class);
  private static final Duration SOON = Duration.ofSeconds(1);

  private final Sidecar sidecar;
  private final Cloud cloud;

  public BucketReconciler(Sidecar sidecar, Cloud cloud) {
    this.sidecar = sidecar;
    this.cloud = cloud;
  }

  @Override
  public List<EventSource<?, Bucket>> prepareEventSources(EventSourceContext<Bucket> context) {
    return List.of(new ChangeSource<>(sidecar, Bucket.class));
  }

  @Override
  public UpdateControl<Bucket> reconcile(Bucket bucket, Context<Bucket> context) throws Exception {
    if (!converge(bucket, context)) return UpdateControl.<Bucket>noUpdate().rescheduleAfter(SOON);
    var meta = bucket.getMetadata();
    var patch = new Bucket();
    patch.setMetadata(new ObjectMetaBuilder().withNamespace(meta.getNamespace()).withName(meta.getName()).build());
    patch.setStatus(new Bucket.Status(meta.getGeneration(), Instant.now().toString()));
    return UpdateControl.patchStatus(patch);
  }

  @Override
  public DeleteControl cleanup(Bucket bucket, Context<Bucket> context) throws Exception {
    if (!converge(bucket, context)) return DeleteControl.noFinalizerRemoval().rescheduleAfter(SOON);
    return DeleteControl.defaultDelete();
  }

  /** False when the pass must be repeated on a newer copy. */
  private boolean converge(Bucket bucket, Context<Bucket> context) throws IOException, InterruptedException {
    var plan = sidecar.begin(bucket);
    LOG.info("{}: {} {}", ownerOf(bucket), plan.action(), plan.reasons());
    if (plan.action().equals("stale")) return false;
    try {
      if (!plan.action().equals("delete")) publish(bucket, context.getClient());
      if (plan.hasWork()) apply(bucket, plan);
    } catch (IOException | RuntimeException error) {
      if (plan.hasWork()) sidecar.finish(plan, "failed", error.getMessage());
      throw error;
    }
    return !plan.hasWork() || sidecar.finish(plan, "succeeded", null);
  }

  /** The costly part, which runs only when the plan has work. */
  private void apply(Bucket bucket, Plan plan) throws IOException {
    var spec = bucket.getSpec();
    var me = ownerOf(bucket);
    var leftovers = new HashSet<>(List.of(spec.name()));
    for (var earlier : plan.earlierSpecs(bucket.getApiVersion(), Bucket.Spec.class)) leftovers.add(earlier.name());

    if (!plan.action().equals("delete")) {
      // An unfinished attempt may have had this very name.
      leftovers.remove(spec.name());
      // Even an initial plan is no proof that nothing exists.
      var owner = cloud.ownerOf(spec.name());
      if (owner == null) cloud.create(spec.name(), me);
      else if (!owner.equals(me)) throw new IOException("the bucket \"%s\" belongs to %s".formatted(spec.name(), owner));

      // A new bucket needs every step, even if an earlier try got as far as creating it.
      var isNew = owner == null || plan.changes().stream().anyMatch(change -> change.path().equals("spec.name"));
      if (isNew || plan.groups().contains("storage")) cloud.setStorage(spec);
      if (isNew || plan.groups().contains("access")) cloud.setAccess(spec);
    }

    for (var name : leftovers) {
      // Begun does not mean created: the name may be someone else's.
      if (me.equals(cloud.ownerOf(name))) cloud.remove(name);
    }
  }

  /** The cheap part, which runs on every pass: a ConfigMap that tells applications about the bucket. */
  private void publish(Bucket bucket, KubernetesClient client) {
    var meta = bucket.getMetadata();
    var owner =
        new OwnerReferenceBuilder()
            .withApiVersion(bucket.getApiVersion())
            .withKind(bucket.getKind())
            .withName(meta.getName())
            .withUid(meta.getUid())
            .withController(true);
    var map =
        client.resource(
            new ConfigMapBuilder()
                .withNewMetadata()
                .withNamespace(meta.getNamespace())
                .withName(meta.getName() + "-bucket")
                .withOwnerReferences(owner.build())
                .endMetadata()
                .addToData("bucket", bucket.getSpec().name())
                .addToData("description", Objects.toString(bucket.getSpec().description(), ""))
                .build());
    var live = map.get();
    if (live != null
        && live.getMetadata().getOwnerReferences().stream()
            .noneMatch(other -> other.getKind().equals(owner.getKind()) && other.getName().equals(owner.getName()))) {
      throw new IllegalStateException("the ConfigMap %s-bucket belongs to something else".formatted(meta.getName()));
    }
    map.forceConflicts().serverSideApply();
  }

  /** Not the uid, so that a Bucket restored from a backup finds its bucket again. */
  private static String ownerOf(Bucket bucket) {
    return bucket.getMetadata().getNamespace() + "/" + bucket.getMetadata().getName();
  }
}
