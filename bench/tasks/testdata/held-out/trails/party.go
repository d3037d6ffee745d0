package trails

const walkersPerLeader = 8

// A Party is the people who have signed up for a walk.
type Party struct {
	Walkers []string
}

// Join puts a walker on the list.
func (p *Party) Join(name string) {
	p.Walkers = append(p.Walkers, name)
}

// LeadersNeeded returns how many leaders must go along. A group that is not full needs a leader too.
func (p *Party) LeadersNeeded() int {
	return (len(p.Walkers) + walkersPerLeader - 1) / walkersPerLeader
}
