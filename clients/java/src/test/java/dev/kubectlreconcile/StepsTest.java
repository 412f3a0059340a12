package dev.kubectlreconcile;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.kubectlreconcile.Result.Outcome;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Kind;
import io.fabric8.kubernetes.model.annotation.Version;
import io.javaoperatorsdk.operator.api.config.ControllerConfiguration;
import io.javaoperatorsdk.operator.api.config.informer.InformerConfiguration;
import io.javaoperatorsdk.operator.api.reconciler.Context;
import io.javaoperatorsdk.operator.api.reconciler.RetryInfo;
import io.javaoperatorsdk.operator.processing.retry.GenericRetry;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** What is particular to Java. test/contract has the pass itself. */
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
  void aFailureIsStillRetriedWhenTheSdkHasGivenUp() throws Exception {
    steps.step("a", (resource, run) -> {
      throw new IOException("down");
    });
    assertThrows(IOException.class, () -> steps.reconcile(thing, null));
    RetryInfo last = new GenericRetry().setMaxAttempts(0).initExecution();
    Context<Thing> context = answering(Context.class, "getRetryInfo", Optional.of(last));
    assertEquals(Optional.of(60_000L), steps.reconcile(thing, context).getScheduleDelay());
  }

  @Test
  void aCleanUpThatNoFinalizerProtectsIsRefused() {
    var alone = new Steps<>(Thing.class, null);
    step(alone, "a");
    alone.cleanUp((resource, earlier, context) -> {});
    assertThrows(IllegalStateException.class, () -> alone.reconcile(thing, null));
    assertEquals(List.of(), ran);
  }

  @Test
  void theFakeHoldsADoubtUnlessItsStepHasACheck() {
    var seed = step(steps, "seed").neverResync();
    step(steps, "restart");
    fake.doubts("seed").held("restart", "rollout");
    assertEquals(Outcome.HELD, steps.run(thing, null).outcome());
    assertEquals(List.of(), ran);
    seed.doneIf((resource, context) -> false);
    assertEquals(Outcome.DONE, steps.run(thing, null).outcome());
    assertEquals(List.of("seed"), ran);
  }

  @Test
  void anObjectThatTheControllersFilterRefusesIsLeftAlone() {
    var informer = InformerConfiguration.builder(Thing.class).withGenericFilter(other -> false).buildForController();
    var configuration = answering(ControllerConfiguration.class, "getInformerConfig", informer);
    var alone = new Steps<>(Thing.class, null);
    step(alone, "a");
    assertEquals(Outcome.PAUSED, alone.run(thing, answering(Context.class, "getControllerConfiguration", configuration)).outcome());
    assertEquals(List.of(), ran);
  }

  @SuppressWarnings("unchecked")
  private static <T> T answering(Class<?> type, String name, Object answer) {
    return (T) Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (self, method, args) -> method.getName().equals(name) ? answer : null);
  }
}
