package main

import (
	"context"
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/mdp/qrterminal/v3"

	"myai-relay/relay/protocol"
	"myai-relay/relay/store"
	"myai-relay/tunnels"
)

const (
	shownInvitationLifetime = 15 * time.Minute
	// firstTunnelWait is how long the first QR code waits for a tunnel that is still starting.
	firstTunnelWait = 8 * time.Second
	// redrawDelay lets tunnels that come up together share one QR code.
	redrawDelay = 500 * time.Millisecond
	// invitationPollInterval notices an expiry, even one that passed while the machine slept.
	invitationPollInterval = 5 * time.Second
)

// showInvitations keeps a good connection string on the terminal until ctx ends.
func (h *host) showInvitations(ctx context.Context) {
	if !h.screen.isTerminal {
		h.screen.say("To pair a device, run \"myai-relay pair\".") // A log is no place for a secret.
		return
	}
	for ctx.Err() == nil && h.awaitsFirstTunnel() {
		h.awaitChange(ctx, redrawDelay)
	}

	var invitation store.Invitation
	shownLink := ""
	for ctx.Err() == nil {
		if !h.screen.isShowing(invitation.ID) || time.Now().After(invitation.ExpiresAt) {
			var err error
			if invitation, err = h.store.Invite("", store.Ordinary, time.Now().Round(0).Add(shownInvitationLifetime)); err != nil {
				h.screen.say("Warning: no invitation could be stored (%v): make room on the disk, then run \"myai-relay pair\".", err)
				return
			}
		}
		if described := h.server.Describe(invitation); described.Link != shownLink {
			shownLink = described.Link
			h.screen.showInvitation(described)
		}
		h.awaitChange(ctx, invitationPollInterval)
	}
}

func (h *host) awaitsFirstTunnel() bool {
	statuses := h.tunnels.Statuses()
	anyIs := func(state tunnels.State) bool {
		return slices.ContainsFunc(statuses, func(status tunnels.Status) bool { return status.State == state })
	}
	return time.Since(h.startedAt) < firstTunnelWait && anyIs(tunnels.Starting) && !anyIs(tunnels.Up)
}

// awaitChange returns shortly after a change, or after limit.
func (h *host) awaitChange(ctx context.Context, limit time.Duration) {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	for changed := h.screen.changed; ; {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
			return
		case <-changed:
			changed = nil
			timer.Reset(redrawDelay)
		}
	}
}

// invitationCard is an invitation as a terminal shows it.
func invitationCard(invitation protocol.Invitation) string {
	return fmt.Sprintf("\n%s\nScan this with a phone, or paste this string into VS Code:\n\n%s\n\n%s\n\n",
		qrCode(invitation.Link), invitation.Link, invitationTerms(invitation))
}

func invitationTerms(invitation protocol.Invitation) string {
	terms := fmt.Sprintf("It admits one device, until %s. Keep it secret.\nThe phone page is served by %s.",
		time.UnixMilli(invitation.ExpiresAt).Format("Mon 15:04"), invitation.PageServedBy)
	if invitation.Guest {
		terms += "\nThat device is a guest: it sees only its own conversations. Your devices see them too."
	}
	if page, err := url.Parse(invitation.Link); err == nil && isLoopbackHost(page.Hostname()) {
		terms += "\nA phone cannot open it there: it needs cloudflared, --lan, --advertise or --router-url."
	}
	return terms
}

func qrCode(text string) string {
	var code strings.Builder
	qrterminal.GenerateWithConfig(text, qrterminal.Config{Level: qrterminal.L, Writer: &code, HalfBlocks: true, QuietZone: qrterminal.QUIET_ZONE})
	if runtime.GOOS == "windows" {
		return code.String() // Its old console prints colour codes as text.
	}
	// The blocks are the light modules, so they must be white on black in a light theme too.
	var coloured strings.Builder
	for line := range strings.Lines(code.String()) {
		fmt.Fprintf(&coloured, "\x1b[97;40m%s\x1b[0m\n", strings.TrimSuffix(line, "\n"))
	}
	return coloured.String()
}
