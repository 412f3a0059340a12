package sidecar

import "time"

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
	Stamp               *Stamp `json:"stamp"`
	RecheckAfterSeconds int64  `json:"recheckAfterSeconds"`
}

// RecheckAfter is when the object next needs work after a success. Otherwise it is zero.
func (r Reply) RecheckAfter() time.Duration {
	return time.Duration(r.RecheckAfterSeconds) * time.Second
}

// Stamp names the applied revision. Declare it in a typed status as `lastApplied`, so that status
// updates keep it.
type Stamp struct {
	Hash       string `json:"hash"`
	Generation int64  `json:"generation,omitempty"`
	Evidence   string `json:"evidence"`
}
