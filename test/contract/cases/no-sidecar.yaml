- title: with no sidecar, a seed runs only when its own fields, input or version change
  sidecar: false
  steps: {a: {}, seed: {never: true, input: true, on: [spec.name, "spec.users[*].name", 'metadata.labels["a.b/tier"]']}}
  passes:
    - secret: {stringData: {password: first}}
      expect: [run a, run seed, status Ready=True Applied, end]
    - patch: {spec: {size: 2, users: []}}
      secret: {metadata: {annotations: {seen: "1"}}}
      expect: [run a, end]
    - patch: {spec: {users: [{name: ann}]}}
      expect: [run a, run seed, end]
    - patch: {spec: {users: [{name: ann, role: writer}]}}
      expect: [run a, end]
    - patch: {metadata: {labels: {a.b/tier: gold}}}
      expect: [run a, run seed, end]
    - secret: {stringData: {password: second}}
      expect: [run a, run seed, end]
    - release: {a: {}, seed: {never: true, input: true, on: [spec.name, spec.size, "spec.users[name=ann].role"]}}
      expect: [run a, end]
    - patch: {spec: {users: [{name: bob}, {name: ann, role: writer}]}}
      expect: [run a, end]
    - patch: {spec: {users: [{name: ann, role: reader}]}}
      expect: [run a, run seed, end]
    - release: {a: {}, seed: {never: true, version: "2"}}
      expect: [run a, run seed, end]
    - delete: true
      expect: [clean earlier=now, gone, end]

- title: with no sidecar, neither an unreadable input nor a rolled-back release runs a seed
  sidecar: false
  steps: {seed: {never: true, input: true}}
  passes:
    - secret: {stringData: {password: first}}
      expect: [run seed, status Ready=True Applied, end]
    - refuse: secret
      expect: ["status Ready=False Failed: step seed: cannot read the input secret", end error]
    - release: {a: {}}
      expect: [run a, status Ready=True Applied, end]
    - release: {seed: {never: true, input: true}}
      expect: [end]

- title: with no sidecar, a failure keeps its text out of status, and the retry repeats no seed
  sidecar: false
  steps: {a: {}, seed: {never: true}, c: {}}
  passes:
    - does: {run a: [fail: hunter2]}
      expect: [run a, "status Ready=False Failed: step a: see the operator's log", end error]
    - does: {run c: [waiting: no pod is ready]}
      expect: [run a, run seed, run c, "status Ready=False Progressing: step c: no pod is ready", end requeue]
    - expect: [run a, run c, status Ready=True Applied, end]
    - does: {run a: [redo: []]}
      expect: [run a, run seed, run c, end]

- title: with no sidecar, a seed is held on an object that was worked on before, until a person decides
  sidecar: false
  steps: {a: {}, seed: {never: true}}
  passes:
    - status: {role: r0}
      expect:
        - run a role=r0
        - &doubt 'status Ready=False Held: step seed may have been done already: in the annotation kubectl-reconcile.dev/steps, change "doubt" to "done" or "owed"'
        - end
    - expect: [run a role=r0, end]
    - decide: done
      expect: [run a role=r0, status Ready=True Applied, end]
    - patch: {metadata: {annotations: {kubectl-reconcile.dev/steps: "{"}}}
      expect: [run a role=r0, *doubt, end]
    - decide: owed
      expect: [run a role=r0, run seed role=r0, status Ready=True Applied, end]

- title: with no sidecar, a copy of another object's annotation is a doubt
  sidecar: false
  steps: {seed: {never: true}}
  passes:
    - patch: {metadata: {annotations: {kubectl-reconcile.dev/steps: '{"uid": "other", "steps": {"seed": {"state": "owed", "for": {}}}}'}}}
      expect: [*doubt, end]

- title: with no sidecar, a check answers a doubt and precedes a new step, and a step that has begun is not checked
  sidecar: false
  steps: {seed: {never: true, doneIf: true}}
  passes:
    - status: {role: r0}
      does: {check seed: [answer: true]}
      expect: [check seed role=r0, status Ready=True Applied, end]
    - release: {seed: {never: true, doneIf: true}, added: {never: true, doneIf: true}}
      does: {run added: [fail: down]}
      expect: [check added role=r0, run added role=r0, "status Ready=False Failed: step added: see the operator's log", end error]
    - does: {check added: [answer: true]}
      expect: [run added role=r0, status Ready=True Applied, end]

- title: with no sidecar, an edit that is taken back is a doubt only if the seed had begun on it
  sidecar: false
  steps: {a: {}, seed: {never: true, on: [spec.name]}}
  passes:
    - expect: [run a, run seed, status Ready=True Applied, end]
    - patch: {spec: {name: edited}}
      does: {run a: [fail: down]}
      expect: [run a, "status Ready=False Failed: step a: see the operator's log", end error]
    - patch: {spec: {name: now}}
      expect: [run a, status Ready=True Applied, end]
    - patch: {spec: {name: edited}}
      does: {run seed: [fail: down]}
      expect: [run a, run seed, "status Ready=False Failed: step seed: see the operator's log", end error]
    - patch: {spec: {name: now}}
      expect: [run a, *doubt, end]
    - patch: {spec: {name: third}}
      expect: [run a, run seed, status Ready=True Applied, end]

- title: with no sidecar, what the released library stored runs and holds nothing
  sidecar: false
  steps: {seed: {never: true, input: true, on: [spec.name]}}
  passes:
    - secret: {stringData: {password: first}}
      status: {role: r0}
      releasedDone: seed
      expect: [status Ready=True Applied, end]
    - patch: {spec: {size: 2}}
      secret: {metadata: {annotations: {seen: "1"}}}
      expect: [end]

- title: with no sidecar, a window holds a disruptive step, except for a new object
  sidecar: false
  steps: {restart: {disruptive: true, on: [spec.size]}, b: {}}
  passes:
    - patch: {metadata: {annotations: {kubectl-reconcile.dev/window: manual}}}
      expect: [run restart, run b, status Ready=True Applied, end]
    - expect: [run b, end]
    - patch: {spec: {size: 2}}
      expect:
        - run b
        - "status Ready=False Held: step restart has a window, which needs the sidecar: remove the annotation kubectl-reconcile.dev/window to let it run"
        - end
    - patch: {metadata: {annotations: {kubectl-reconcile.dev/window: null}}}
      expect: [run restart, run b, status Ready=True Applied, end]

- title: with no sidecar, operations end in turn, and outlast an edit
  sidecar: false
  steps: {a: {}, b: {}}
  passes:
    - does: {run a: [pending: op-1]}
      expect: [run a, "status Ready=False Progressing: step a: waiting for the operation op-1", end requeue]
    - running: [op-1]
      expect: [poll op-1, end requeue]
    - does: {run b: [pending: op-2]}
      expect: [poll op-1, run a progress=op-1, run b, "status Ready=False Progressing: step b: waiting for the operation op-2", end requeue]
    - running: [op-2]
      patch: {spec: {size: 2}}
      expect: [poll op-2, "status Ready=False Progressing: waiting for the operation op-2", end requeue]
    - expect: [poll op-2, run a, run b, status Ready=True Applied, end]

- title: with no sidecar, a seed keeps its operation through another field's edit, and loses it to a redo
  sidecar: false
  steps: {a: {always: true}, seed: {never: true, on: [spec.name]}}
  passes:
    - does: {run seed: [pending: op-1]}
      expect: [run a, run seed, "status Ready=False Progressing: step seed: waiting for the operation op-1", end requeue]
    - patch: {spec: {size: 2}}
      does: {run seed: [pending: op-2]}
      expect:
        - poll op-1
        - run a
        - run seed progress=op-1
        - "status Ready=False Progressing: step seed: waiting for the operation op-2"
        - end requeue
    - does: {run a: [redo: []]}
      expect: [poll op-2, run a, run seed, status Ready=True Applied, end]

- title: with no sidecar, a step may update its own object
  sidecar: false
  steps: {seed: {never: true}, b: {}}
  passes:
    - does: {run seed: [update: true], run b: [update: true]}
      expect: [run seed, run b, status Ready=True Applied, end]
    - expect: [run b, end]
