openapi: 3.1.0
info:
  title: reconcile-sidecar
  version: "1"
  description: |
    Tells a reconciler what changed since it last succeeded. Served on loopback or a Unix socket only.
    A POST needs `Content-Type: application/json`. A request with an `Origin` header is refused, and so is one
    over TCP whose `Host` is not loopback. Integers in views keep all their digits. Ignore fields that you do not know.
    Every response, errors included, has the header `Reconcile-Features`: a comma-separated list that has `steps`
    and `holds`. A sidecar that lacks a feature refuses its fields with a 400.
  license: {name: Apache-2.0, identifier: Apache-2.0}
servers:
  - url: http://127.0.0.1:9876
paths:
  /v1/begin:
    post:
      operationId: begin
      summary: Get the plan for an object. A new spec is durable in the cluster before its plan is returned.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/BeginRequest"}}}
      responses:
        "200":
          description: The plan.
          content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/finish:
    post:
      operationId: finish
      summary: Report how an attempt ended. Repeating it is harmless.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/FinishRequest"}}}
      responses:
        "200":
          description: Recorded, or ignored because a later run of the attempt has begun.
          content: {application/json: {schema: {$ref: "#/components/schemas/FinishReply"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/changes:
    get:
      operationId: changes
      summary: Follow the objects that need a look. Every object is announced on connect.
      parameters:
        - name: resource
          in: query
          description: One tracked type, as `plural.group`, `Kind.group` or as in the rules. All of them if absent.
          schema: {type: string}
      responses:
        "200":
          description: One JSON value a line, without end. A heartbeat comes at once, and then every 10 seconds.
          content:
            application/x-ndjson:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Announcement"
                  - $ref: "#/components/schemas/Heartbeat"
        default: {$ref: "#/components/responses/Error"}
components:
  responses:
    Error:
      description: |
        400 `invalid`: the message names the field. 403 `forbidden`: a web page could have sent this.
        404 `not-found`: no such route. 404 `untracked`: the sidecar does not track that kind or namespace.
        409 `superseded`: later work replaced this attempt; requeue.
        413 `too-large`: the request is past a limit. 422 `record-too-large`: the spec cannot be stored.
        503 `unavailable`: retry briefly, then fail the reconcile.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  schemas:
    BeginRequest:
      type: object
      required: [object]
      additionalProperties: false
      properties:
        object:
          type: object
          description: The caller's copy. A whole object may be sent; only these fields are read.
          required: [apiVersion, kind, metadata]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata:
              type: object
              required: [name, uid]
              properties:
                name: {type: string}
                namespace: {type: string}
                uid: {type: string}
                generation: {type: integer, description: Required for kinds that have one.}
                resourceVersion: {type: string, description: Required for kinds without a generation.}
                deletionTimestamp: {type: [string, "null"]}
                labels: {type: [object, "null"], additionalProperties: {type: string}}
                annotations: {type: [object, "null"], additionalProperties: {type: string}}
        inputs:
          type: [object, "null"]
          description: Opaque, non-secret versions of whatever else matters. At most 16 KiB. With `steps`, they are inputs of every step.
          additionalProperties: {type: string}
        steps:
          type: [array, "null"]
          description: The caller's steps, in the order in which it runs them. At most 64, and 32 KiB with `ignore`.
          minItems: 1
          items: {$ref: "#/components/schemas/StepDeclaration"}
        ignore: {type: [array, "null"], items: {type: string}, description: "With `steps`: paths whose edits need no work."}
        redo: {type: [array, "null"], items: {type: string}, description: "With `steps`: makes these owed. For a caller that holds no attempt."}
    StepDeclaration:
      type: object
      required: [name]
      additionalProperties: false
      properties:
        name: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_.-]{0,62}$"}
        "on": {type: [array, "null"], items: {type: string}, description: "Paths in the caller's API version, labels and annotations included."}
        inputs: {type: [object, "null"], additionalProperties: {type: string}, description: "Send `unreadable` for one that could not be read, and `keyed:SOURCE:KEY_ID:DIGEST`, with the last two in hex, for a digest whose key may change."}
        formerInputs: {type: [object, "null"], additionalProperties: {type: string}, description: "What an earlier release of the caller would send now for some of `inputs`. A step that was done with these has no new input."}
        disruptive: {type: [boolean, "null"], description: It starts only within the object's window.}
        doneIf: {type: [boolean, "null"], description: The caller can check whether it is done.}
        version: {type: [string, "null"], description: Change it when a release changes what the step does.}
        resyncAfter: {type: [string, "null"], description: "A duration such as `10m`, or `never`. The default is the kind's."}
    PlannedStep:
      type: object
      required: [name, reasons, changes, changedInputs]
      properties:
        name: {type: string}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}, description: The edits at its paths since it was last done.}
        changedInputs: {type: array, items: {type: string}}
        progress: {type: string, description: "What `finish` last stored for this step, with the values, inputs and version that it has now."}
        check: {type: boolean, description: "Check first whether it is done. If so, report it `done`. If not, send `redo` for it, and only then run it."}
    HeldStep:
      type: object
      required: [name, why]
      properties:
        name: {type: string}
        why: {enum: [doubt, rollout, window, approval]}
        message: {type: string, description: "What it waits for, as a clause that follows its name."}
    Plan:
      type: object
      required: [action, reasons, recheckAfterSeconds, previous, changes, groups, unfinished]
      properties:
        action: {enum: [stale, delete, initial, update, resync, none, stalled, paused], description: Only a caller that sent `steps` gets the last two.}
        attempt: {type: string, description: "Present exactly when there is work: not for stale, none, stalled, paused, or a delete that has succeeded."}
        hash: {type: string, description: Of the live view. Absent when stale.}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
        recheckAfterSeconds: {type: integer, description: When to call again without the change stream. 0 means no need.}
        previous: {type: [object, "null"], description: The applied view.}
        previousApiVersion: {type: string, description: "The version whose shape `previous` has: the caller's, wherever the view fits it."}
        previousId: {type: string, description: For `uncleaned` in `finish`.}
        currentId: {type: string, description: "In a delete, the id that an earlier view has if it equals the object's own."}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        groups: {type: array, items: {type: string}}
        skippedGroups: {type: array, items: {type: string}, description: The groups that need no work. Skip only these. A name in neither list is unknown.}
        steps: {type: array, items: {$ref: "#/components/schemas/PlannedStep"}, description: "The steps to run, in the caller's order. Present exactly when the request had `steps`."}
        held: {type: array, items: {$ref: "#/components/schemas/HeldStep"}, description: "The steps that are owed and must not run, with those that wait for them. Absent if there are none."}
        editHeld: {type: boolean, description: "An edit or a doubt is held. Nothing is listed to clean up, and a success does not apply the view."}
        failure:
          type: object
          description: "With `stalled`: the terminal failure."
          properties:
            step: {type: string}
            message: {type: string}
        unfinished: {type: array, items: {$ref: "#/components/schemas/Unfinished"}}
        progress: {type: string, description: What this attempt last stored.}
    Reason:
      enum: [created, adopted, replaced, restored, new, edited, inputs-changed, version-changed, unfinished, triggered, due, schema-changed, rules-changed, unconfirmed]
    Change:
      type: object
      required: [path, op]
      properties:
        path: {type: string}
        op: {enum: [add, remove, replace, move]}
        old: {description: "The old value; for a move, the old position."}
        new: {description: "The new value; for a move, the new position."}
        index: {type: integer, description: The position of an item added to a list.}
    Unfinished:
      type: object
      required: [view, apiVersion, outcome]
      properties:
        id: {type: string, description: For `uncleaned` in `finish`. Equal views have one id.}
        mayRunForSeconds: {type: integer, description: "In a delete: another replica may be at work on this for so much longer. Do not clean up until then."}
        uncleaned: {type: boolean, description: An earlier `finish` could not clean up after this view.}
        view: {type: object}
        apiVersion: {type: string}
        outcome: {enum: [running, pending, failed]}
        progress: {type: string}
        steps:
          type: array
          description: Operations that its steps left pending, and that no step of this plan carries on. Let them end first.
          items:
            type: object
            required: [name, progress]
            properties:
              name: {type: string}
              progress: {type: string}
    FinishRequest:
      type: object
      required: [attempt, outcome]
      additionalProperties: false
      properties:
        attempt: {type: string}
        outcome: {enum: [succeeded, failed, pending]}
        message: {type: string, description: Shown to people. Cut to 1024 characters.}
        progress: {type: string, maxLength: 4096, description: "Stored with `step`, or else with the attempt. Absent keeps the stored one; empty clears it."}
        cleaned: {type: boolean, description: "With failed: what this replica's earlier attempts made is gone."}
        done: {type: [array, "null"], items: {type: string}, description: "With failed or pending: steps that are complete. With pending and no `step`, the attempt goes on running."}
        step: {type: string, description: The step that failed or is pending.}
        terminal: {type: boolean, description: "With failed: `begin` answers `stalled` until the view, an input, a version or the trigger changes."}
        redo: {type: [array, "null"], items: {type: string}, description: "With pending: steps that are owed from now on. Run them before you report success."}
        waiting: {type: boolean, description: "With pending: the caller waits for what `message` says. It is no operation, and clears the stored `progress`."}
        uncleaned: {type: [array, "null"], items: {type: string}, description: "With succeeded: the ids of the earlier views that the caller could not read."}
    FinishReply:
      type: object
      required: [recheckAfterSeconds]
      properties:
        stamp: {$ref: "#/components/schemas/Stamp"}
        recheckAfterSeconds: {type: integer, description: "After a success, when the object next needs work. Otherwise 0."}
        message: {type: string, description: "The request's `message`, masked."}
    Stamp:
      type: object
      description: Returned for a success, except that of a delete or of a plan with `editHeld`.
      required: [hash, evidence]
      properties:
        fields: {type: object, additionalProperties: {type: string}, description: "A short hash for each top-level field of the applied spec, and each label or annotation that a step names. Only where the status schema keeps it."}
        trigger: {type: string, description: The last trigger token that was handled. Only where the status schema keeps it.}
        hash: {type: string}
        generation: {type: integer}
        evidence: {enum: [reported, inferred]}
    Announcement:
      type: object
      required: [apiVersion, kind, name, reasons]
      properties:
        apiVersion: {type: string}
        kind: {type: string}
        namespace: {type: string}
        name: {type: string}
        reasons: {type: array, items: {$ref: "#/components/schemas/Reason"}}
    Heartbeat:
      type: object
      required: [heartbeat]
      properties:
        heartbeat: {const: true}
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            code: {enum: [invalid, forbidden, not-found, untracked, superseded, too-large, record-too-large, unavailable]}
            message: {type: string}
