package dev.kubectlreconcile;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.kubectlreconcile.StepsTest.Thing;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class CheckpointsTest {
  @Test
  @Timeout(120)
  void aQuickStepIsReportedWhileTheNextOneStillRuns() {
    var fake = new Fake();
    var steps = fake.steps(Thing.class);
    steps.step("a", (resource, run) -> {});
    steps.step("b", (resource, run) -> {
      while (fake.reports().isEmpty()) Thread.sleep(10);
    });
    var thing = new Thing();
    thing.setMetadata(new ObjectMetaBuilder().withName("a").withUid("1").withGeneration(1L).build());
    steps.run(thing, null);
    assertEquals(List.of("pending", "succeeded"), fake.reports().stream().map(Report::outcome).toList());
    assertEquals(List.of("a"), fake.reports().get(0).done());
  }
}
