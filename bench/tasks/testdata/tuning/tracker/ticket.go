// Package tracker keeps a team's tickets and the time spent on them.
package tracker

import "time"

// Priority says how soon a ticket must be handled.
type Priority int

const (
	Low Priority = iota
	Normal
	High
)

func (p Priority) String() string {
	switch p {
	case Low:
		return "low"
	case Normal:
		return "normal"
	case High:
		return "high"
	}
	return "unknown"
}

// A Ticket is one piece of work.
type Ticket struct {
	ID       int
	Title    string
	Owner    string
	Priority Priority
	Due      time.Time
	Closed   bool
}

// Overdue reports whether the ticket should have been finished by now.
func (t Ticket) Overdue(now time.Time) bool {
	return !t.Due.IsZero() && now.After(t.Due)
}
