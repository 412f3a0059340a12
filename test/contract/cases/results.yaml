- title: what a step sets in status is stored before the next step starts
  passes:
    - plans: [{steps: [a, b]}]
      does: {run a: [set: {role: r1}], run b: [stop: true, fail: stopped]}
      expect:
        - begin
        - run a
        - status role=r1
        - run b role=r1
        - finish failed step=b done=a
        - "status Ready=False Failed: step b: stopped"
        - end error

- title: what a step sets in status is stored while the process stops
  passes:
    - plans: [{steps: [a]}]
      does: {run a: [set: {role: r1}, stop: true]}
      expect: [begin, run a, status role=r1, finish succeeded, status Ready=True Applied, end]

- title: a step whose status cannot be stored is not done, and keeps the operation that it has seen end
  passes:
    - plans: [{steps: [a, {name: b, progress: op-1}, c]}]
      refuse: status
      does: {run b: [set: {role: r1}]}
      expect: [begin, poll op-1, run a, run b progress=op-1, finish failed step=b done=a, end error]
    - plans: [{steps: [b]}]
      refuse: status
      does: {run b: [set: {role: r1}, pending: op-2]}
      expect: [begin, run b, finish failed step=b, end error]

- title: a short outage of the API server does not make a step run again
  passes:
    - plans: [{steps: [a]}]
      outage: 2
      does: {run a: [set: {role: r1}]}
      expect: [begin, run a, status role=r1, finish succeeded, status Ready=True Applied, end]

- title: a step whose status the CRD drops is not done
  passes:
    - plans: [{steps: [a]}]
      does: {run a: [set: {pruned: x}]}
      expect:
        - begin
        - run a
        - finish failed step=a
        - "status Ready=False Failed: step a: the API server dropped status.pruned: add it to the CRD"
        - end error

- title: what a step or a check sets in status is stored however it ends
  steps: {a: {doneIf: true}, b: {}}
  passes:
    - plans: [{steps: [{name: a, check: true}, b]}]
      does: {check a: [set: {role: found}, answer: true], run b: [set: {role: r2}, pending: op-1]}
      expect:
        - begin doneIf=a
        - check a
        - status role=found
        - run b role=found
        - status role=r2
        - finish pending step=b done=a progress=op-1
        - "status Ready=False Progressing: step b: waiting for the operation op-1"
        - end requeue
    - plans: [{steps: [b]}]
      does: {run b: [set: {role: null}, fail: down]}
      expect: [begin doneIf=a, run b role=r2, status role=, finish failed step=b, "status Ready=False Failed: step b: down", end error]

- title: what a step sets in status is stored when the conditions are left to the operator
  conditions: false
  passes:
    - plans: [{steps: [a]}]
      does: {run a: [set: {role: r1}]}
      expect: [begin, run a, status role=r1, finish succeeded, end]

- title: a step's status and conditions are merged with what others wrote meanwhile
  passes:
    - plans: [{steps: [a]}]
      does:
        run a:
          - meanwhile: {status: {conditions: [{type: Theirs, status: "True", reason: Set, message: "", lastTransitionTime: "2020-01-01T00:00:00Z"}]}}
          - set: {role: r1}
          - condition: Seeded
      expect: [begin, run a, status role=r1 Seeded=True, finish succeeded, status Ready=True Applied, end]

- title: an edit during a step loses neither the step's status nor the edit
  passes:
    - plans: [{steps: [a, b]}]
      does:
        run a: [meanwhile: {patch: {spec: {name: edited}}}, set: {role: r1}]
        run b: [update: true]
      expect:
        - begin
        - run a
        - status role=r1
        - run b role=r1
        - finish failed step=b done=a
        - "status Ready=False Failed: step b: conflict"
        - end error

- title: a step may update its own object, also after the library has written to it
  passes:
    - plans: [{steps: [a, b, c]}]
      does: {run a: [set: {role: r1}], run b: [update: true], run c: [update: true, set: {role: r2}]}
      expect:
        - begin
        - run a
        - status role=r1
        - run b role=r1
        - run c role=r1
        - status role=r2
        - finish succeeded
        - status Ready=True Applied
        - end

- title: a cached copy that lacks what a step has stored runs nothing
  passes:
    - plans: [{steps: [a]}]
      does: {run a: [set: {role: r1}]}
      expect: [begin, run a, status role=r1, finish succeeded, status Ready=True Applied, end]
    - staleCopy: true
      plans: [{steps: [b]}]
      expect: [end requeue]
    - plans: [{steps: [b]}]
      expect: [begin, run b role=r1, finish succeeded, end]

- title: an input follows a Secret's content, and the same content in another Secret gives another value
  steps: {a: {input: true}}
  passes:
    - secret: {stringData: {password: hunter2}}
      plans: [{action: none}]
      expect: [begin input=1, status Ready=True Applied, end]
    - secret: {metadata: {annotations: {seen: "1"}, labels: {team: blue}}}
      plans: [{action: none}]
      expect: [begin input=1, end]
    - secret: {stringData: {password: second}}
      plans: [{action: none}]
      expect: [begin input=2, end]
    - secret: null
      plans: [{action: paused}]
      expect: [begin input=unreadable, end]
    - secret: {stringData: {password: hunter2}}
      plans: [{action: none}]
      expect: [begin input=3, end]

- title: an input that cannot be read is retried, and neither starts its step nor makes it owed
  steps: {a: {}, seed: {never: true, input: true}, c: {}}
  passes:
    - plans: [{steps: [c]}]
      expect:
        - begin input=unreadable
        - run c
        - finish succeeded
        - "status Ready=False Failed: step seed: cannot read the input secret"
        - end error
    - plans: [{steps: [a, {name: seed, progress: op-1}, c]}]
      refuse: status
      expect: [begin input=unreadable, poll op-1, run a, finish failed step=seed done=a, end error]
