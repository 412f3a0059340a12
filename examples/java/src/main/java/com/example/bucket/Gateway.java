package com.example.bucket;

import static java.util.Objects.requireNonNullElse;

import dev.kubectlreconcile.StepRun;
import dev.kubectlreconcile.WaitingException;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import io.fabric8.kubernetes.api.model.apps.DeploymentBuilder;
import io.javaoperatorsdk.operator.api.config.informer.InformerEventSourceConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.EventSourceContext;
import io.javaoperatorsdk.operator.processing.event.source.EventSource;
import io.javaoperatorsdk.operator.processing.event.source.informer.InformerEventSource;
import java.util.Map;

/** A Kubernetes child of a Bucket: a Deployment that serves it. */
final class Gateway {
  private Gateway() {}

  /** It finds the Bucket by the Deployment's owner reference. */
  static EventSource<Deployment, Bucket> eventSource(EventSourceContext<Bucket> context) {
    var configuration = InformerEventSourceConfiguration.from(Deployment.class, Bucket.class).withNamespacesInheritedFromController();
    return new InformerEventSource<>(configuration.build(), context);
  }

  static void apply(Bucket bucket, StepRun<Bucket> run) {
    var client = run.context().getClient();
    if (bucket.getSpec().image() == null) {
      run.context().getSecondaryResource(Deployment.class).ifPresent(owned -> client.resource(owned).delete());
      return;
    }
    var gateway = client.resource(desired(bucket)).forceConflicts().serverSideApply();
    if (!isReady(gateway)) throw new WaitingException("the Deployment " + gateway.getMetadata().getName() + " is not ready");
  }

  private static Deployment desired(Bucket bucket) {
    var meta = bucket.getMetadata();
    var labels = Map.of("demo.example.com/gateway", meta.getName());
    var gateway = new DeploymentBuilder()
        .withNewMetadata().withNamespace(meta.getNamespace()).withName(meta.getName()).endMetadata()
        .withNewSpec()
          .withNewSelector().withMatchLabels(labels).endSelector()
          .withNewTemplate()
            .withNewMetadata().withLabels(labels).endMetadata()
            .withNewSpec().addNewContainer().withName("gateway").withImage(bucket.getSpec().image()).endContainer().endSpec()
          .endTemplate()
        .endSpec()
        .build();
    gateway.addOwnerReference(bucket);
    return gateway;
  }

  private static boolean isReady(Deployment gateway) {
    var status = gateway.getStatus();
    return status != null
        && gateway.getMetadata().getGeneration().equals(status.getObservedGeneration())
        && requireNonNullElse(status.getUpdatedReplicas(), 0) >= requireNonNullElse(status.getReplicas(), 0)
        && requireNonNullElse(status.getAvailableReplicas(), 0) > 0;
  }
}
