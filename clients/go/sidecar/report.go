package sidecar

import (
	"time"

	"kubectl-reconcile.dev/clients/go/stamp"
)

// Outcome is how an attempt ended, or that it has not.
type Outcome string

// The outcomes that [Succeeded], [Failed] and [Pending] report.
const (
	OutcomeSucceeded Outcome = "succeeded"
	OutcomeFailed    Outcome = "failed"
	OutcomePending   Outcome = "pending"
)

// Report is the argument of [Client.Finish].
type Report struct {
	Outcome Outcome `json:"outcome"`
	// Message is shown to people, so keep secrets out of it.
	Message string `json:"message,omitempty"`
	// Progress is stored with the attempt. Nil keeps the stored one, and the empty string clears it.
	Progress *string `json:"progress,omitempty"`
	// Cleaned, with a failure, says that what this replica's earlier attempts made is gone.
	Cleaned bool `json:"cleaned,omitempty"`
	// Step is the one that failed or is pending. Progress is then that step's.
	Step string `json:"step,omitempty"`
	// Done, without a success, lists the steps that are complete.
	Done []string `json:"done,omitempty"`
	// Redo, with a pending outcome, lists steps that must run again.
	Redo []string `json:"redo,omitempty"`
	// Terminal, with a failure, says that retrying cannot help.
	Terminal bool `json:"terminal,omitempty"`
	// Waiting, with a pending outcome, says that no operation has been started.
	Waiting bool `json:"waiting,omitempty"`
	// Uncleaned, with a success, has the IDs of the views that could not be read. The sidecar keeps them.
	Uncleaned []string `json:"uncleaned,omitempty"`
}

// Succeeded makes the attempt's view the baseline, whatever the object holds by now.
func Succeeded() Report { return Report{Outcome: OutcomeSucceeded} }

// Failed keeps the attempt open, with its stored progress.
func Failed(err error) Report {
	report := Report{Outcome: OutcomeFailed}
	if err != nil {
		report.Message = err.Error()
	}
	return report
}

// Pending keeps the attempt open, and stores progress, such as the id of a cloud operation.
// The sidecar does not announce the object again, so requeue it.
func Pending(progress string) Report { return Report{Outcome: OutcomePending}.WithProgress(progress) }

// WithProgress replaces the stored progress. The empty string forgets an operation that has failed for good.
func (r Report) WithProgress(progress string) Report {
	r.Progress = &progress
	return r
}

// Reply is the answer to [Client.Finish].
type Reply struct {
	// Stamp is set after a success, except that of a delete.
	Stamp               *stamp.Stamp `json:"stamp"`
	RecheckAfterSeconds int64        `json:"recheckAfterSeconds"`
	// Message is the report's, masked, and so safe to put in a condition.
	Message string `json:"message"`
}

// RecheckAfter is when the object next needs work after a success. Otherwise it is zero.
func (r Reply) RecheckAfter() time.Duration {
	return time.Duration(r.RecheckAfterSeconds) * time.Second
}
