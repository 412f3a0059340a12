package com.example.bucket;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.kubectlreconcile.Fake;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BucketReconcilerTest {
  @Test
  void aRenameRemovesTheOldBucket(@TempDir Path folder) throws Exception {
    var cloud = new Cloud(folder);
    cloud.create("old", "prod/photos");
    var fake = new Fake().earlier(bucket("old"));

    new BucketReconciler(fake.steps(Bucket.class), cloud, (bucket, run) -> {}).reconcile(bucket("new"), null);

    assertNull(cloud.ownerOf("old"));
    assertEquals("prod/photos", cloud.ownerOf("new"));
  }

  private static Bucket bucket(String name) {
    var bucket = new Bucket();
    bucket.setMetadata(new ObjectMetaBuilder().withNamespace("prod").withName("photos").build());
    bucket.setSpec(new Bucket.Spec(name, null, null, null, null, null, null, false));
    return bucket;
  }
}
