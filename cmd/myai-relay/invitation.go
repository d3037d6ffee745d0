package main

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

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
	// invitationPollInterval notices an expiry, even one that passed while the machine slept, and a larger window.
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
	shownLink, lackedCode := "", false
	for ctx.Err() == nil {
		if !h.screen.isShowing(invitation.ID) || time.Now().After(invitation.ExpiresAt) {
			var err error
			if invitation, err = h.store.Invite("", store.Ordinary, time.Now().Round(0).Add(shownInvitationLifetime)); err != nil {
				h.screen.say("Warning: no invitation could be stored (%v): make room on the disk, then run \"myai-relay pair\".", err)
				return
			}
		}
		described := h.server.Describe(invitation)
		if card, hasCode := invitationCard(described, windowSize()); described.Link != shownLink || lackedCode && hasCode {
			shownLink, lackedCode = described.Link, !hasCode
			h.screen.showInvitation(described.ID, card)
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
