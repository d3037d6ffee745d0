package main

import (
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"

	"myai-relay/relay"
	"myai-relay/relay/protocol"
	"myai-relay/tunnels"
)

// maxLANAddresses keeps a machine with many adapters from filling the QR code.
const maxLANAddresses = 2

// virtualAdapter matches adapters that lead to containers and virtual machines, not to the local network.
var virtualAdapter = regexp.MustCompile(`^(docker|br-|veth|virbr|podman|cni|lx[cd]br|vmnet|vboxnet|bridge\d|vEthernet|VirtualBox|VMware)`)

// localAddress is the host:port at which this machine reaches its own listener.
func localAddress(listening *net.TCPAddr) string {
	if listening.IP.IsUnspecified() {
		return net.JoinHostPort("127.0.0.1", strconv.Itoa(listening.Port))
	}
	return listening.String()
}

// advertised returns the direct addresses that the user asked for.
func advertised(c config, listening *net.TCPAddr) []string {
	switch {
	case !c.LAN:
		return c.Advertise
	case !listening.IP.IsUnspecified():
		return append(slices.Clone(c.Advertise), "http://"+listening.String())
	}
	return slices.Concat(c.Advertise, lanAddresses(listening.Port))
}

func lanAddresses(port int) (found []string) {
	adapters, _ := net.Interfaces() // Without them there is no address, and the user is warned of that.
	for _, adapter := range adapters {
		if adapter.Flags&net.FlagRunning == 0 || adapter.Flags&net.FlagPointToPoint != 0 || virtualAdapter.MatchString(adapter.Name) {
			continue
		}
		addresses, _ := adapter.Addrs()
		for _, address := range addresses {
			if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsPrivate() {
				found = append(found, fmt.Sprintf("http://%s:%d", network.IP, port))
			}
		}
	}
	return found[:min(len(found), maxLANAddresses)]
}

// computeReach lists the routes, and picks the one party that serves the phone page.
func computeReach(routerURL, local string, direct []string, statuses []tunnels.Status) relay.Reach {
	reach := relay.Reach{Loopback: "http://" + local, Page: "http://" + local, PageServedBy: "this machine"}
	if len(direct) > 0 {
		reach.Page, reach.PageServedBy = direct[0], "this machine, at "+direct[0]
	} else {
		direct = []string{reach.Loopback}
	}
	for _, address := range direct {
		reach.Routes = append(reach.Routes, protocol.Route{URL: address, Kind: protocol.RouteDirect})
	}
	for _, status := range statuses {
		if status.State != tunnels.Up {
			continue
		}
		route := protocol.Route{URL: status.URL, Kind: protocol.RouteTunnel}
		if status.RevealsIP {
			route.Kind = protocol.RouteRevealing
		}
		reach.Routes = append(reach.Routes, route)
		if status.ServesPage {
			reach.Page, reach.PageServedBy = status.URL, "Cloudflare, through the tunnel "+status.URL
		}
	}
	if routerURL != "" {
		reach.Page, reach.PageServedBy = routerURL, "the site "+routerURL
	}
	return reach
}

// reachWarnings names the direct addresses that cannot lead to the listener as things are.
func reachWarnings(c config, listening *net.TCPAddr) (warnings []string) {
	if c.LAN && len(advertised(c, listening)) == len(c.Advertise) {
		warnings = append(warnings, "This machine has no local network address yet: --lan will advertise one as soon as it does.")
	}
	for _, address := range c.Advertise {
		parsed, _ := url.Parse(address) // The settings were checked.
		if listening.IP.IsLoopback() && !isLoopbackHost(parsed.Hostname()) {
			warnings = append(warnings, fmt.Sprintf(
				"The host listens on %s only, so %s works only through a proxy on this machine: without one, add --listen 0.0.0.0:%d.",
				listening, address, listening.Port))
		}
	}
	return warnings
}
