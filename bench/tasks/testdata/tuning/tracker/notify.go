package tracker

import "fmt"

const sender = "tickets@example.com"

// Reminder returns the mail that tells an owner about a late ticket.
func Reminder(t Ticket) string {
	return fmt.Sprintf("From: %s\nTo: %s\n\n%s is late.", sender, t.Owner, Line(t))
}
