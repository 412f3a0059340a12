package dev.kubectlreconcile;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import dev.kubectlreconcile.Result.Outcome;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Version;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.RetryInfo;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What the contract suite cannot reach through the Bucket example. */
class StepsTest {
  public record Spec(String name) {}

  public record OldSpec(String title) {}

  @Group("example.com")
  @Version("v1")
  public static class Thing extends CustomResource<Spec, StepsStatus> {}

  @Group("example.com")
  @Version("v1alpha1")
  @Kind("Thing")
  public static class OldThing extends CustomResource<OldSpec, Void> {}

  private final Fake fake = new Fake();
  private final Steps<Thing> steps = fake.steps(Thing.class);
  private final List<String> ran = new ArrayList<>();
  private final Thing thing = new Thing();

  StepsTest() {
    thing.setMetadata(new ObjectMetaBuilder().withName("a").withUid("1").withGeneration(1L).build());
    thing.setSpec(new Spec("now"));
  }

  private Step<Thing> step(Steps<Thing> steps, String name) {
    return steps.step(name, (resource, run) -> ran.add(name));
  }

  private Report lastReport() {
    return fake.reports().get(fake.reports().size() - 1);
  }

  @Test
  void anUnknownNameIsAnErrorAndNeverASkip() {
    steps.step("a", (resource, run) -> run.redo("typo"));
    assertEquals("step a: there is no step \"typo\": the steps are a", steps.run(thing, null).message());
    fake.plan("b");
    assertThrows(IllegalArgumentException.class, () -> steps.run(thing, null));
    fake.action("hibernate");
    assertEquals(Outcome.FAILED, steps.run(thing, null).outcome());
  }

  @Test
  void anEarlierSpecOfAnotherVersionIsConvertedAndNeverBlocksADeletion() throws Exception {
    var old = new OldThing();
    old.setSpec(new OldSpec("then"));
    fake.earlier(old);
    thing.getMetadata().setDeletionTimestamp("2020-01-01T00:00:00Z");
    steps.cleanUp((resource, earlier, context) -> earlier.forEach(each -> ran.add(each.getSpec().name())));
    assertTrue(steps.cleanup(thing, null).isRemoveFinalizer());
    assertEquals(List.of("now"), ran);

    steps.convertFrom(OldThing.class, older -> {
      var converted = new Thing();
      converted.setSpec(new Spec(older.getSpec().title()));
      return converted;
    });
    steps.cleanup(thing, null);
    assertEquals(List.of("now", "then", "now"), ran);
  }

  @Test
  void aPendingOperationIsAwaitedAndForgottenOnceItsStepHasFailed() {
    step(steps, "first");
    steps.step("slow", (resource, run) -> {
      ran.add("slow");
      throw run.progress() == null ? new PendingException("op-1") : new IOException("op-1 failed");
    });
    steps.poll((resource, operation) -> true);
    assertEquals(Outcome.PENDING, steps.run(thing, null).outcome());
    assertEquals(new Report("fake", "pending", "slow", "waiting for the operation op-1", "op-1", null, List.of("first"), null), lastReport());

    fake.plan("slow").progress("slow", "op-1");
    assertEquals(Outcome.PENDING, steps.run(thing, null).outcome());
    assertEquals(List.of("first", "slow"), ran);

    steps.poll((resource, operation) -> false);
    assertEquals(Outcome.FAILED, steps.run(thing, null).outcome());
    assertEquals(new Report("fake", "failed", "slow", "op-1 failed", "", false, List.of(), null), lastReport());
  }

  @Test
  void nothingRunsWhileStaleStalledOrPausedAndAPausedObjectKeepsItsFinalizer() throws Exception {
    step(steps, "cheap").always();
    for (var action : List.of("stale", "stalled", "paused")) {
      fake.action(action);
      assertEquals(action.equals("stale"), steps.reconcile(thing, null).getScheduleDelay().isPresent());
    }
    assertFalse(steps.cleanup(thing, null).isRemoveFinalizer());
    assertEquals(List.of(), ran);
  }

  @Test
  @SuppressWarnings("unchecked")
  void aFailureIsStillRetriedWhenTheSdkHasGivenUp() throws Exception {
    steps.step("a", (resource, run) -> {
      throw new IOException("down");
    });
    assertThrows(IOException.class, () -> steps.reconcile(thing, null));
    RetryInfo last = new GenericRetry().setMaxAttempts(0).initExecution();
    var context = Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {Context.class}, (self, method, args) -> Optional.of(last));
    assertEquals(Optional.of(60_000L), steps.reconcile(thing, (Context<Thing>) context).getScheduleDelay());
  }

  @Test
  void aCleanUpThatNoFinalizerProtectsIsRefused() {
    var alone = alone();
    step(alone, "a");
    alone.cleanUp((resource, earlier, context) -> {});
    assertThrows(IllegalStateException.class, () -> alone.reconcile(thing, null));
    assertEquals(List.of(), ran);
  }

  @Test
  void withNoSidecarAStepThatIsNeverResyncedRunsOnceForEachGeneration() {
    var alone = alone();
    step(alone, "seed").neverResync();
    step(alone, "roles");
    for (var generation : List.of(1L, 1L, 2L)) {
      thing.getMetadata().setGeneration(generation);
      alone.run(thing, null);
    }
    assertEquals(List.of("seed", "roles", "roles", "seed", "roles"), ran);
  }

  @Test
  void withNoSidecarAnOperationOutlastsARestartAndAnEdit() {
    var running = new ArrayList<String>();
    for (var pass : List.of("1", "1", "2", "end", "2", "end", "2")) {
      if (pass.equals("end")) {
        running.clear();
        continue;
      }
      var restarted = alone();
      restarted.poll((resource, id) -> running.contains(id));
      restarted.step("copy", (resource, run) -> {
        ran.add(pass + " " + run.progress());
        if (!running.isEmpty() || ran.size() > 2) return;
        running.add("op-" + pass);
        throw new PendingException("op-" + pass);
      });
      thing.getMetadata().setGeneration(Long.valueOf(pass));
      restarted.run(thing, null);
    }
    assertEquals(List.of("1 null", "2 null", "2 op-2"), ran);
  }

  /** With no sidecar, and with the annotation on the object itself. */
  private static Steps<Thing> alone() {
    var alone = new Steps<>(Thing.class, null);
    alone.store = context -> new NoSidecar.Store() {
      @Override
      public String read(HasMetadata resource) {
        return resource.getMetadata().getAnnotations().getOrDefault(NoSidecar.ANNOTATION, "{}");
      }

      @Override
      public void write(HasMetadata resource, String text) {
        resource.getMetadata().getAnnotations().put(NoSidecar.ANNOTATION, text);
      }
    };
    return alone;
  }

  @Test
  void aSidecarThatRefusesStepsIsToBeUpgraded() throws IOException {
    var server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    server.createContext("/", exchange -> {
      exchange.sendResponseHeaders(400, 0);
      exchange.getResponseBody().write("{\"error\": {\"code\": \"invalid\", \"message\": \"steps\"}}".getBytes());
      exchange.close();
    });
    server.start();
    try {
      var real = Steps.of(Thing.class, "127.0.0.1:" + server.getAddress().getPort());
      step(real, "a");
      assertTrue(real.run(thing, null).error().getMessage().endsWith("upgrade its image"));
      assertEquals(List.of(), ran);
    } finally {
      server.stop(0);
    }
  }
}
