package tracker

import "strings"

// Search returns the tickets whose title contains the query.
func Search(tickets []Ticket, query string) []Ticket {
	var found []Ticket
	for _, t := range tickets {
		if strings.Contains(t.Title, query) {
			found = append(found, t)
		}
	}
	return found
}

// OwnedBy returns the tickets of one person.
func OwnedBy(tickets []Ticket, owner string) []Ticket {
	var found []Ticket
	for _, t := range tickets {
		if t.Owner == owner {
			found = append(found, t)
		}
	}
	return found
}
