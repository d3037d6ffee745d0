package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"myai-relay/relay/protocol"
)

func TestAQRCodeIsShownWholeOrTheCardSaysHowToSeeIt(t *testing.T) {
	colours := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for _, length := range []int{130, 260, 425} {
		invitation := protocol.Invitation{Link: "https://a.example/" + strings.Repeat("x", length-18)}
		for _, window := range []size{{80, 24}, {120, 30}, {80, 40}, {50, 70}, {200, 60}} {
			card, hasCode := invitationCard(invitation, window)
			if !strings.Contains(card, "\n"+invitation.Link+"\n") || hasCode != strings.Contains(card, "█") {
				t.Fatalf("in %v, the card is\n%s", window, card)
			}
			if hasCode {
				_, rest, _ := strings.Cut(card, "█")
				fromCode := colours.ReplaceAllString("█"+rest, "")
				if window.rowsOf(fromCode) > window.rows || widthOf(fromCode) > window.columns {
					t.Errorf("in %v, the code is cut off:\n%s", window, card)
				}
				continue
			}
			var needed size
			_, advice, _ := strings.Cut(card, "phone needs ")
			_, _ = fmt.Sscanf(advice, "%d rows and %d columns", &needed.rows, &needed.columns)
			if _, hasCode := invitationCard(invitation, needed); !hasCode {
				t.Errorf("in %v, the advice does not help:\n%s", window, card)
			}
		}
	}
	if _, hasCode := invitationCard(protocol.Invitation{Link: strings.Repeat("x", 190)}, size{120, 30}); !hasCode {
		t.Error("30 rows do not show the code of a host with one short address")
	}
}
