package tracker

import (
	"strings"
	"testing"
	"time"
)

func TestSummary(t *testing.T) {
	got := Summary(NewStore(), []Entry{{1, 100}, {2, 25}})
	if want := "0 open, 2h05 logged"; got != want {
		t.Errorf("Summary = %q, want %q", got, want)
	}
}

func TestAverageMinutes(t *testing.T) {
	if got := AverageMinutes([]Entry{{1, 30}}); got != 30 {
		t.Errorf("AverageMinutes = %d, want 30", got)
	}
}

func TestReminder(t *testing.T) {
	late := Ticket{ID: 4, Title: "Renew domain", Priority: High, Due: time.Unix(100, 0)}
	if !late.Overdue(time.Unix(200, 0)) {
		t.Error("the ticket should be overdue")
	}
	if got := Reminder(late); !strings.Contains(got, "#4 [high] Renew domain is late.") {
		t.Errorf("Reminder = %q", got)
	}
}
