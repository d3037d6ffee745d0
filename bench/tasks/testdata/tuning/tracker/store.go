package tracker

import (
	"errors"
	"sort"
)

// ErrNotFound is returned for an ID that no ticket has.
var ErrNotFound = errors.New("no such ticket")

// A Store holds tickets in memory.
type Store struct {
	tickets map[int]Ticket
	lastID  int
}

// NewStore returns an empty store.
func NewStore() *Store {
	return &Store{tickets: map[int]Ticket{}}
}

// Add gives the ticket an ID and keeps it.
func (s *Store) Add(t Ticket) (int, error) {
	if err := checkTitle(t.Title); err != nil {
		return 0, err
	}
	s.lastID++
	t.ID = s.lastID
	s.tickets[t.ID] = t
	return t.ID, nil
}

// Get returns the ticket that has the ID.
func (s *Store) Get(id int) (Ticket, error) {
	t, ok := s.tickets[id]
	if !ok {
		return Ticket{}, ErrNotFound
	}
	return t, nil
}

// Close marks a ticket as finished.
func (s *Store) Close(id int) error {
	t, err := s.Get(id)
	if err != nil {
		return err
	}
	t.Closed = true
	s.tickets[id] = t
	return nil
}

// Open returns the unfinished tickets, oldest first.
func (s *Store) Open() []Ticket {
	var open []Ticket
	for _, t := range s.tickets {
		if !t.Closed {
			open = append(open, t)
		}
	}
	sort.Slice(open, func(i, j int) bool { return open[i].ID < open[j].ID })
	return open
}
