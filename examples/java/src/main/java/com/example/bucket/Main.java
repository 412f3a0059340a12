package com.example.bucket;

import dev.kubectlreconcile.Steps;
import io.javaoperatorsdk.operator.Operator;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** A Bucket operator whose cloud is a folder. Arguments: FOLDER [NAMESPACE [--allow-no-sidecar]]. Run one replica. */
public final class Main {
  public static void main(String[] args) throws InterruptedException {
    var cloud = new Cloud(Path.of(args.length > 0 ? args[0] : "cloud"));
    var alone = List.of(args).contains("--allow-no-sidecar");
    var steps = alone ? Steps.allowNoSidecar(Bucket.class) : Steps.of(Bucket.class);
    var operator = new Operator();
    operator.register(
        new BucketReconciler(steps, cloud, Gateway::apply),
        settings -> {
          if (args.length > 1) settings.settingNamespace(args[1]);
        });
    operator.installShutdownHook(Duration.ofSeconds(10));
    operator.start();
    Thread.currentThread().join();
  }
}
