package com.example.bucket;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import dev.kubectlreconcile.StepsStatus;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;

/** The Java types of examples/bucket/crd.yaml. */
@Group("demo.example.com")
@Version("v1")
public class Bucket extends CustomResource<Bucket.Spec, StepsStatus> implements Namespaced {
  @JsonIgnoreProperties(ignoreUnknown = true)
  public record Spec(
      String name, String tier, Long retentionDays, Long seedObjects, List<User> users, String passwordSecret,
      String image, boolean retain) {}

  public record User(String name, String role) {}
}
