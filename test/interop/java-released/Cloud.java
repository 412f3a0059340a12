package com.example.bucket;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Stands in for a cloud API: a bucket is a folder. Every call is a line in `.calls`. */
public record Cloud(Path root) {
  /** Null when there is no such bucket. */
  String ownerOf(String name) throws IOException {
    var file = call("look", name).resolve("owner");
    return Files.exists(file) ? Files.readString(file) : null;
  }

  void create(String name, String owner) throws IOException {
    var folder = call("create", name);
    // Renamed into place, so that a crash leaves no bucket without an owner.
    var draft = Files.createTempDirectory(root, ".draft-");
    Files.writeString(draft.resolve("owner"), owner);
    Files.move(draft, folder);
  }

  void setStorage(Bucket.Spec spec) throws IOException {
    var file = call("storage", spec.name()).resolve("storage");
    var tier = oneOf("tier", spec.tier(), "standard", "archive");
    Files.writeString(file, tier + " " + requireNonNullElse(spec.retentionDays(), 0L) + "\n");
  }

  void setAccess(Bucket.Spec spec) throws IOException {
    var file = call("access", spec.name()).resolve("access");
    var lines = new StringBuilder();
    for (var user : requireNonNullElse(spec.users(), List.<Bucket.User>of())) {
      lines.append(user.name() + " " + oneOf("role", user.role(), "reader", "writer") + "\n");
    }
    Files.writeString(file, lines);
  }

  void remove(String name) throws IOException {
    var folder = call("remove", name);
    for (var file : List.of("access", "storage", "owner")) Files.deleteIfExists(folder.resolve(file));
    Files.delete(folder);
  }

  private static String oneOf(String what, String value, String usual, String other) throws IOException {
    if (value == null || value.equals(usual) || value.equals(other)) return requireNonNullElse(value, usual);
    throw new IOException("the cloud has no %s \"%s\": use %s or %s".formatted(what, value, usual, other));
  }

  private Path call(String verb, String name) throws IOException {
    if (!name.matches("[a-z0-9][a-z0-9-]*")) throw new IOException("\"" + name + "\" is not a bucket name");
    Files.createDirectories(root);
    Files.writeString(root.resolve(".calls"), verb + " " + name + "\n", CREATE, APPEND);
    return root.resolve(name);
  }
}
