package tracker

import "fmt"

// An Entry is time that was spent on a ticket.
type Entry struct {
	TicketID int
	Minutes  int
}

// TotalMinutes adds up the entries.
func TotalMinutes(entries []Entry) int {
	total := 0
	for _, e := range entries {
		total += e.Minutes
	}
	return total
}

// AverageMinutes returns the mean length of the entries.
func AverageMinutes(entries []Entry) int {
	return TotalMinutes(entries) / len(entries)
}

// fmtDur writes minutes as in "2h05".
func fmtDur(minutes int) string {
	return fmt.Sprintf("%dh%02d", minutes/60, minutes%60)
}
