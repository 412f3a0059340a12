- title: planned and always steps run in order, and then the clean-up
  steps: {a: {always: true}, b: {}, c: {}}
  passes:
    - plans: [{steps: [c], previous: {name: old}, unfinished: [{spec: {name: failed}}, {spec: {name: old}}]}]
      expect: [begin, run a, run c, "clean earlier=old,failed", finish succeeded, status Ready=True Applied, end]
    - plans: [{action: none}]
      expect: [begin, run a, end]

- title: nothing runs while the object is stale, paused or stalled, or the action is unknown
  steps: {a: {always: true}}
  passes:
    - plans: [{action: stale}]
      expect: [begin, end requeue]
    - plans: [{action: paused}]
      expect: [begin, end]
    - plans: [{action: stalled, failure: {step: a, message: "no"}}]
      expect: [begin, "status Ready=False Stalled: step a: no", end]
    - plans: [{action: hibernate, attempt: null}]
      expect: [begin, end error]

- title: a failure names its step and those that are done, and its message is masked
  passes:
    - plans: [{steps: [a, b, c], previous: {name: old}}]
      does: {run b: [fail: hunter2 is refused]}
      expect: [begin, run a, run b, finish failed step=b done=a, "status Ready=False Failed: step b: *** is refused", end error]
    - plans: [{steps: [b, c]}]
      does: {run b: [terminal: hunter2 is too short]}
      expect: [begin, run b, finish failed step=b terminal, "status Ready=False Stalled: step b: *** is too short", end]
    - plans: [{steps: [b, c], previous: {name: old}}]
      does: {clean: [fail: down]}
      expect: [begin, run b, run c, clean earlier=old, "finish failed done=b,c", "status Ready=False Failed: down", end error]

- title: an outcome that the sidecar has not taken is not written to status
  passes:
    - plans: [{steps: [a]}]
      refuse: 409
      expect: [begin, run a, finish succeeded, end requeue]
    - plans: [{steps: [a]}]
      refuse: 400
      does: {run a: [terminal: hunter2]}
      expect: [begin, run a, finish failed step=a terminal, end error]

- title: a sidecar that knows no holds is refused
  passes:
    - plans: [{steps: [a]}]
      features: steps
      expect: [begin, end error upgrade]

- title: a step that is done is reported while a slow one runs
  passes:
    - plans: [{steps: [a, b]}]
      does: {run b: [untilReported: a]}
      expect: [begin, run a, run b, finish succeeded, status Ready=True Applied, end]

- title: a step that must not be repeated is reported before the next one starts
  steps: {seed: {never: true}, b: {}}
  passes:
    - plans: [{steps: [seed, b]}]
      expect: [begin, run seed, finish pending done=seed, run b, finish succeeded, status Ready=True Applied, end]

- title: a redo is stored before the step goes on
  steps: {a: {always: true}, b: {}, c: {}}
  passes:
    - plans: [{steps: [a]}]
      does: {run a: [redo: []]}
      expect: [begin, run a, "finish pending redo=b,c", run b, run c, finish succeeded, status Ready=True Applied, end]
    - plans: [{action: none}, {steps: [c]}]
      does: {run a: [redo: [c]]}
      expect: [begin, run a, begin redo=c, run c, finish succeeded, end]
    - plans: [{action: none}, {action: paused}]
      does: {run a: [redo: [c]]}
      expect: [begin, run a, begin redo=c, end requeue]

- title: a redo of an earlier step is no success
  passes:
    - plans: [{steps: [a, b]}]
      does: {run b: [redo: [a]]}
      expect:
        - begin
        - run a
        - run b
        - finish pending redo=a
        - finish pending done=b waiting
        - "status Ready=False Progressing: a must run again"
        - end requeue

- title: an always step does not answer a plan that was made after it started
  steps: {a: {always: true}, b: {}}
  passes:
    - plans: [{action: none}, {steps: [a, b]}]
      does: {run a: [redo: []]}
      expect:
        - begin
        - run a
        - begin redo=b
        - run b
        - finish pending done=b waiting
        - "status Ready=False Progressing: a must run again"
        - end requeue

- title: an always step that fails or waits becomes owed
  steps: {a: {always: true}}
  passes:
    - plans: [{action: none}, {steps: [a]}]
      does: {run a: [fail: down]}
      expect: [begin, run a, begin redo=a, finish failed step=a, "status Ready=False Failed: step a: down", end error]
    - plans: [{action: none}, {steps: [a]}]
      does: {run a: [waiting: 0 of 3 pods are ready]}
      expect:
        - begin
        - run a
        - begin redo=a
        - finish pending step=a waiting
        - "status Ready=False Progressing: step a: 0 of 3 pods are ready"
        - end requeue

- title: a step that waits stores no operation, and needs no poll
  poll: false
  passes:
    - plans: [{steps: [a, b, c]}]
      does: {run b: [waiting: 1 of 3 pods are ready]}
      expect:
        - begin
        - run a
        - run b
        - finish pending step=b done=a waiting
        - "status Ready=False Progressing: step b: 1 of 3 pods are ready"
        - end requeue
    - plans: [{steps: [b]}]
      does: {run b: [pending: op-1]}
      expect:
        - begin
        - run b
        - finish failed step=b
        - "status Ready=False Failed: step b: nothing can tell when the operation op-1 ends: declare a poll"
        - end error

- title: a step runs again only when its operation has ended, and nothing else starts before
  steps: {a: {always: true}, b: {}, c: {}}
  passes:
    - plans: [{steps: [b, c]}]
      does: {run b: [pending: op-1]}
      expect:
        - begin
        - run a
        - run b
        - finish pending step=b progress=op-1
        - "status Ready=False Progressing: step b: waiting for the operation op-1"
        - end requeue
    - plans: [{steps: [a, {name: b, progress: op-1}, c]}]
      running: [op-1]
      expect: [begin, poll op-1, finish pending step=b, end requeue]
    - plans: [{steps: [{name: b, progress: op-1}, c]}]
      expect: [begin, poll op-1, run a, run b progress=op-1, run c, finish succeeded, status Ready=True Applied, end]

- title: an operation is forgotten only when its step has seen it fail
  passes:
    - plans: [{steps: [{name: a, progress: op-1}]}]
      does: {poll op-1: [fail: down]}
      expect: [begin, poll op-1, finish failed, "status Ready=False Failed: down", end error]
    - plans: [{steps: [{name: a, progress: op-1}]}]
      does: {run a: [waiting: no address yet]}
      expect:
        - begin
        - poll op-1
        - run a progress=op-1
        # With `waiting`, the sidecar would forget the operation, and the step would start another.
        - finish pending step=a
        - "status Ready=False Progressing: step a: no address yet"
        - end requeue
    - plans: [{steps: [{name: a, progress: op-1}]}]
      does: {run a: [fail: op-1 failed]}
      expect:
        - begin
        - poll op-1
        - run a progress=op-1
        - finish failed step=a progress=
        - "status Ready=False Failed: step a: op-1 failed"
        - end error

- title: a step that is redone does not get the operation that it started before
  steps: {a: {always: true}, seed: {never: true}}
  passes:
    - plans: [{steps: [{name: seed, progress: op-1}]}]
      does: {run a: [redo: []]}
      expect: [begin, poll op-1, run a, finish pending redo=seed, run seed, finish succeeded, status Ready=True Applied, end]

- title: an abandoned operation ends before any step or clean-up
  passes:
    - plans: [{steps: [b], unfinished: [{spec: {name: old}, progress: op-1}]}]
      running: [op-1]
      expect: [begin, poll op-1, finish pending, "status Ready=False Progressing: waiting for the operation op-1", end requeue]
    - plans: [{unfinished: [{spec: {name: old}, steps: [{name: a, progress: op-1}]}]}]
      running: [op-1]
      expect: [begin, poll op-1, finish pending, end requeue]
    - plans: [{steps: [b], unfinished: [{spec: {name: old}, steps: [{name: a, progress: op-1}]}]}]
      expect: [begin, poll op-1, run b, clean earlier=old, finish succeeded, status Ready=True Applied, end]

- title: a deletion runs only the clean-up, is never terminal, and keeps the finalizer until it succeeds
  steps: {a: {always: true, input: true}}
  passes:
    - delete: true
      plans: [{action: delete, previous: {name: old}}]
      does: {clean: [terminal: "no"]}
      expect: [begin, "clean earlier=old,now", finish failed, "status Ready=False Failed: no", end error]
    - plans: [{action: delete}]
      does: {clean: [pending: op-1]}
      expect:
        - begin
        - clean earlier=now
        - finish pending progress=op-1
        - "status Ready=False Progressing: waiting for the operation op-1"
        - end requeue
    - plans: [{action: delete, progress: op-1}]
      running: [op-1]
      expect: [begin, poll op-1, finish pending, end requeue]
    - plans: [{action: delete, progress: op-1}]
      does: {clean: [fail: op-1 failed]}
      expect: [begin, poll op-1, clean earlier=now, finish failed progress=, "status Ready=False Failed: op-1 failed", end error]
    - plans: [{action: paused}]
      expect: [begin, end]
    - plans: [{action: delete, attempt: null}]
      expect: [begin, gone, end]

- title: a deletion gets the current spec once, though it was applied and begun again
  passes:
    - delete: true
      plans:
        - action: delete
          previous: {name: now}
          previousId: v1
          currentId: v1
          unfinished: [{spec: {name: old}, id: v2}, {spec: {name: now}, id: v1}]
      expect: [begin, "clean earlier=old,now", finish succeeded, gone, end]

- title: a deletion waits while another replica may still work on the object
  passes:
    - delete: true
      plans: [{action: delete, unfinished: [{spec: {name: old}, outcome: running, mayRunForSeconds: 90}]}]
      expect:
        - begin
        - finish pending waiting
        - "status Ready=False Progressing: another replica may still be working on this object"
        - end requeue
    - plans: [{action: delete, unfinished: [{spec: {name: old}, outcome: running}]}]
      expect: [begin, "clean earlier=old,now", finish succeeded, gone, end]

- title: an earlier spec that cannot be converted is kept, is never half decoded, and blocks no deletion
  passes:
    - plans:
        - previous: {title: first, size: 1}
          previousApiVersion: contract.example.com/v1alpha1
          previousId: v1
          unfinished: [{spec: {name: old}, id: v2}, {spec: {title: second}, apiVersion: contract.example.com/v1alpha1, id: v3}]
      expect: [begin, clean earlier=old, "finish succeeded uncleaned=v1,v3", status Ready=True Applied, end]
    - delete: true
      plans: [{action: delete, unfinished: [{spec: {title: second}, apiVersion: contract.example.com/v1alpha1, id: v3}]}]
      expect: [begin, clean earlier=now, finish succeeded uncleaned=v3, gone, end]

- title: a doubt keeps Ready false, while the other steps go on
  steps: {a: {always: true}, seed: {never: true}, c: {}}
  passes:
    - plans: [{steps: [c], held: [{name: seed, why: doubt, message: may have been done}], editHeld: true}]
      expect:
        - begin
        - run a
        - run c
        - finish succeeded
        - "status Ready=False Held: step seed may have been done"
        - end
    - plans: [{action: paused, held: [{name: seed, why: doubt, message: may have been done}], editHeld: true}]
      expect: [begin, run a, end]
    - plans: [{action: paused, held: [{name: seed, why: doubt, message: may have been done}], editHeld: true}, {steps: [seed]}]
      does: {run a: [redo: [seed]]}
      expect: [begin, run a, begin redo=seed, run seed, finish succeeded, status Ready=True Applied, end]

- title: while an edit is held, an abandoned operation is awaited and nothing is cleaned up
  passes:
    - plans:
        - steps: [a]
          held: [{name: b, why: window}]
          editHeld: true
          unfinished: [{spec: {name: now}, steps: [{name: a, progress: op-1}]}]
      expect: [begin, poll op-1, run a, finish succeeded, "status Ready=False Held: step b is held (window)", end]

- title: a held step does not run although it always does, and a release's held work leaves Ready true
  steps: {restart: {always: true, disruptive: true}, b: {}}
  passes:
    - plans: [{action: none, held: [{name: restart, why: rollout}]}]
      expect: [begin disruptive=restart, status Ready=True Applied, end]
    - plans: [{steps: [b], held: [{name: restart, why: window}]}]
      expect: [begin disruptive=restart, run b, finish succeeded, end]
    - plans: [{action: paused, held: [{name: restart, why: window}], editHeld: true}]
      expect:
        - begin disruptive=restart
        - "status Ready=False Held: step restart is held (window)"
        - end

- title: a redo frees a held step, and the next plan says whether the spec is applied
  steps: {a: {always: true}, seed: {never: true}}
  passes:
    - plans: [{steps: [a], held: [{name: seed, why: doubt, message: may have been done}], editHeld: true}]
      does: {run a: [redo: []]}
      expect: [begin, run a, finish pending redo=seed, run seed, finish succeeded, end requeue]

- title: a check answers a doubt, and is asked only when the plan says so
  steps: {seed: {never: true, doneIf: true}}
  passes:
    - plans: [{steps: [{name: seed, check: true}]}]
      does: {check seed: [fail: down]}
      expect: [begin doneIf=seed, check seed, finish failed step=seed, "status Ready=False Failed: step seed: down", end error]
    - plans: [{steps: [{name: seed, check: true}]}]
      does: {check seed: [answer: true]}
      expect: [begin doneIf=seed, check seed, finish succeeded, status Ready=True Applied, end]
    - plans: [{steps: [{name: seed, check: true}]}]
      expect: [begin doneIf=seed, check seed, finish pending redo=seed, run seed, finish succeeded, end]
    - plans: [{steps: [seed]}]
      expect: [begin doneIf=seed, run seed, finish succeeded, end]

- title: a step whose check says no does not start unless its redo is stored
  steps: {seed: {never: true, doneIf: true}}
  passes:
    - plans: [{steps: [{name: seed, check: true}]}]
      refuse: 400
      expect: [begin doneIf=seed, check seed, finish pending redo=seed, finish failed step=seed, end error]

- title: a step that another has redone is not checked
  steps: {a: {}, seed: {never: true, doneIf: true}}
  passes:
    - plans: [{steps: [a, {name: seed, check: true}]}]
      does: {run a: [redo: []], check seed: [answer: true]}
      expect: [begin doneIf=seed, run a, finish pending redo=seed, run seed, finish succeeded, status Ready=True Applied, end]
