package relay

import (
	"slices"
	"time"

	"myai-relay/e2ee"
	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
)

const (
	requestedInvitationLifetime = 24 * time.Hour
	consoleInvitationLifetime   = time.Minute
)

// Reach says how devices get to the host now.
type Reach struct {
	// Routes are in order of preference.
	Routes []protocol.Route
	// Page is the address of the one party that serves the phone page, and PageServedBy names it.
	Page         string
	PageServedBy string
	// Loopback is the host's address on its own machine.
	Loopback string
}

// SetReach tells connected devices of new routes, and returns them dated. Calls must not overlap.
func (s *Server) SetReach(reach Reach) protocol.RouteList {
	s.mu.Lock()
	before := s.routeListLocked()
	s.mu.Unlock()
	at := before.RoutesAt
	if !slices.Equal(reach.Routes, before.Routes) {
		now := time.Now()
		stored, _ := s.store.DateRoutes(now) // On a full disk, the clock has to do.
		at = max(stored, now.UnixMilli(), at+1)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.reach, s.routesAt = reach, at
	if at != before.RoutesAt {
		s.broadcastLocked(protocol.RoutesChanged.Encode(s.routeListLocked()), func(to *connection) bool { return !to.device.Restricted })
	}
	return s.routeListLocked()
}

func (s *Server) routeListLocked() protocol.RouteList {
	return protocol.RouteList{Routes: s.reach.Routes, RoutesAt: s.routesAt}
}

// Describe returns an invitation with its connection string, which follows the present routes.
func (s *Server) Describe(invitation store.Invitation) protocol.Invitation {
	s.mu.Lock()
	reach := s.reach
	s.mu.Unlock()
	if invitation.Role == store.Console {
		reach = Reach{Routes: []protocol.Route{{URL: reach.Loopback, Kind: protocol.RouteDirect}}, Page: reach.Loopback, PageServedBy: "this machine"}
	}
	invite := e2ee.Invite{Host: s.options.Key.Public, Secret: invitation.Secret, Addresses: linkAddresses(reach.Routes)}
	return protocol.Invitation{
		ID:           invitation.ID,
		Link:         invite.Link(reach.Page),
		ExpiresAt:    invitation.ExpiresAt.UnixMilli(),
		PageServedBy: reach.PageServedBy,
		Guest:        invitation.Role == store.Guest,
	}
}

// routeKinds are in the order in which connection strings number them.
var routeKinds = []protocol.RouteKind{protocol.RouteDirect, protocol.RouteTunnel, protocol.RouteRevealing}

// linkAddresses leaves out a name that gives the host's IP address away, unless no other tunnel is up.
func linkAddresses(routes []protocol.Route) []e2ee.Address {
	discreetTunnel := slices.ContainsFunc(routes, func(r protocol.Route) bool { return r.Kind == protocol.RouteTunnel })
	var addresses []e2ee.Address
	for _, route := range routes {
		if route.Kind != protocol.RouteRevealing || !discreetTunnel {
			addresses = append(addresses, e2ee.Address{URL: route.URL, Kind: byte(slices.Index(routeKinds, route.Kind))})
		}
	}
	return addresses
}

func (r deviceRequests) invite(from *connection, params protocol.InviteParams) (protocol.Invitation, error) {
	role, lifetime := store.Ordinary, requestedInvitationLifetime
	if params.Guest {
		role = store.Guest
	} else if params.Console {
		if !from.device.Admin {
			return protocol.Invitation{}, protocol.ErrAdminOnly
		}
		role, lifetime = store.Console, consoleInvitationLifetime
	}
	madeBy := from.device.ID
	if from.device.Admin {
		madeBy = ""
	}
	invitation, err := r.store.Invite(madeBy, role, time.Now().Add(lifetime))
	return r.Describe(invitation), err
}
