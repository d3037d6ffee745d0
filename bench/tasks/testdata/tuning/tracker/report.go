package tracker

import "fmt"

// Line describes a ticket on one line.
func Line(t Ticket) string {
	return fmt.Sprintf("#%d [%s] %s", t.ID, t.Priority, t.Title)
}

// Summary describes the state of the work.
func Summary(s *Store, entries []Entry) string {
	return fmt.Sprintf("%d open, %s logged", len(s.Open()), fmtDur(TotalMinutes(entries)))
}
