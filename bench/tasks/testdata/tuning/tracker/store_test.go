package tracker

import "testing"

func TestAddAndGet(t *testing.T) {
	s := NewStore()
	id, _ := s.Add(Ticket{Title: "Fix login"})
	if got, err := s.Get(id); err != nil || got.Title != "Fix login" {
		t.Errorf("Get(%d) = %v, %v", id, got, err)
	}
	if _, err := s.Add(Ticket{}); err == nil {
		t.Error("a ticket without a title was accepted")
	}
}

func TestClose(t *testing.T) {
	s := NewStore()
	id, _ := s.Add(Ticket{Title: "Fix login"})
	if err := s.Close(id); err != nil {
		t.Fatal(err)
	}
	if n := len(s.Open()); n != 0 {
		t.Errorf("%d open tickets after Close, want 0", n)
	}
}

func TestFilters(t *testing.T) {
	tickets := []Ticket{{Title: "Fix login", Owner: "ana"}, {Title: "Write docs", Owner: "bo"}}
	if len(Search(tickets, "docs")) != 1 || len(OwnedBy(tickets, "ana")) != 1 {
		t.Error("each filter should keep one ticket")
	}
}
