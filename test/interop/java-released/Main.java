package com.example.bucket;

import io.javaoperatorsdk.operator.Operator;
import java.nio.file.Path;
import java.time.Duration;

/** A Bucket operator whose cloud is a folder. Arguments: FOLDER [NAMESPACE]. Run one replica. */
public final class Main {
  public static void main(String[] args) throws InterruptedException {
    var cloud = new Cloud(Path.of(args.length > 0 ? args[0] : "cloud"));
    var operator = new Operator();
    operator.register(
        new BucketReconciler(new Sidecar(), cloud),
        settings -> {
          if (args.length > 1) settings.settingNamespace(args[1]);
        });
    operator.installShutdownHook(Duration.ofSeconds(10));
    operator.start();
    Thread.currentThread().join();
  }
}
