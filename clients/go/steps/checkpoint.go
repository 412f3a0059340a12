package steps

import (
	"context"
	"time"

	"kubectl-reconcile.dev/clients/go/sidecar"
)

// Work that took this long is worth a write to the cluster, so that a crash does not repeat it.
var checkpointAfter = time.Second

// checkpointSoon reports the steps that are done: now if that is due, or else when it falls due while the next
// step runs. A fast pass reports nothing. Call stop when that step has ended.
func (p *pass[T]) checkpointSoon(ctx context.Context) (stop func(), err error) {
	wait := time.Until(p.checkpointFrom.Add(checkpointAfter))
	if wait <= 0 {
		p.checkpointFrom = time.Now()
		return func() {}, p.checkpoint(ctx)
	}
	stopped := false
	timer := time.AfterFunc(wait, func() {
		p.reporting.Lock()
		defer p.reporting.Unlock()
		if !stopped {
			// A step cannot be stopped midway. The report that follows it has the same steps, and meets the same error.
			_ = p.checkpoint(ctx)
		}
	})
	return func() {
		timer.Stop()
		p.reporting.Lock()
		defer p.reporting.Unlock()
		stopped = true
	}, nil
}

func (p *pass[T]) checkpoint(ctx context.Context) error {
	if !p.unreported || len(p.done) == 0 {
		return nil
	}
	_, err := p.finish(ctx, sidecar.Report{Outcome: sidecar.OutcomePending})
	return err
}
