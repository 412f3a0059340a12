package com.example.bucket;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.Objects.requireNonNullElse;

import dev.kubectlreconcile.TerminalException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/** Stands in for a cloud API: a bucket is a folder. Every call is a line in `.calls`. */
public record Cloud(Path root) {
  private static final List<String> ACCOUNTS = List.of("alice", "ann", "bob");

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
      if (!ACCOUNTS.contains(user.name())) throw new IOException("the cloud has no account \"" + user.name() + "\" yet");
    }
    Files.writeString(file, lines);
  }

  /** Stands for slow work that overwrites data, and so must not be repeated without a reason. */
  void seed(Bucket.Spec spec) throws IOException {
    Files.writeString(call("seed", spec.name()).resolve("objects"), requireNonNullElse(spec.seedObjects(), 0L) + "\n");
  }

  boolean isSeeded(String name) throws IOException {
    return Files.exists(call("look", name).resolve("objects"));
  }

  void setPassword(String name, byte[] password) throws IOException, NoSuchAlgorithmException {
    var digest = HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(password));
    Files.writeString(call("password", name).resolve("password"), digest + "\n");
  }

  void remove(String name) throws IOException {
    var folder = call("remove", name);
    for (var file : List.of("access", "storage", "objects", "password", "owner")) Files.deleteIfExists(folder.resolve(file));
    Files.delete(folder);
  }

  private static String oneOf(String what, String value, String usual, String other) {
    if (value == null || value.equals(usual) || value.equals(other)) return requireNonNullElse(value, usual);
    throw new TerminalException("the cloud has no %s \"%s\": use %s or %s".formatted(what, value, usual, other));
  }

  private Path call(String verb, String name) throws IOException {
    if (!name.matches("[a-z0-9][a-z0-9-]*")) throw new IOException("\"" + name + "\" is not a bucket name");
    Files.createDirectories(root);
    Files.writeString(root.resolve(".calls"), verb + " " + name + "\n", CREATE, APPEND);
    return root.resolve(name);
  }
}
