package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"myai-relay/relay/protocol"
	"myai-relay/tunnels"
)

const progressBarWidth = 30

// A screen is what the running host prints. It is safe for concurrent use.
type screen struct {
	isTerminal bool
	// changed wakes the goroutine that shows invitations.
	changed chan struct{}

	// tunnelLines holds the last line printed for each tunnel.
	tunnelLines map[string]string

	mu sync.Mutex
	// showsProgress says that the cursor is at the end of a progress bar.
	showsProgress bool
	// shownInvitation is the ID of the invitation on screen, until a device uses it.
	shownInvitation string
}

func newScreen() *screen {
	return &screen{isTerminal: isTerminal(os.Stdout), changed: make(chan struct{}, 1), tunnelLines: map[string]string{}}
}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// printable keeps text from other programs and devices from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return ' '
		}
		return r
	}, text)
}

// say prints one line, with the time.
func (s *screen) say(format string, args ...any) {
	s.print(time.Now().Format(time.TimeOnly) + "  " + printable(fmt.Sprintf(format, args...)) + "\n")
}

func (s *screen) print(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.showsProgress {
		text = "\n" + text
	}
	s.showsProgress = false
	fmt.Print(text)
}

// progress draws a bar over the last one. Off a terminal it prints nothing.
func (s *screen) progress(label string, done, total int64) {
	if !s.isTerminal || total <= 0 {
		return
	}
	filled := int(min(done, total) * progressBarWidth / total)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.showsProgress = true
	fmt.Printf("\r%s [%-*s] %d of %d MB ", printable(label), progressBarWidth, strings.Repeat("#", filled), done/1e6, total/1e6)
}

// tunnelsChanged is called by one goroutine at a time.
func (s *screen) tunnelsChanged(statuses []tunnels.Status) {
	for _, status := range statuses {
		if line := tunnelLine(tunnelStatus(status)); line != s.tunnelLines[status.Name] {
			s.tunnelLines[status.Name] = line
			s.say("%s", line)
		}
		s.progress(status.Name, status.Download.Done, status.Download.Total)
	}
}

func tunnelLine(tunnel protocol.TunnelStatus) string {
	return strings.TrimSpace(fmt.Sprintf("%-14s %-9s %s", tunnel.Name, tunnel.State, cmp.Or(tunnel.URL, tunnel.Detail)))
}

func (s *screen) paired(pairing protocol.Pairing) {
	s.say("Paired %s.", describeDevice(pairing.Device))
	s.mu.Lock()
	if s.shownInvitation == pairing.Invitation {
		s.shownInvitation = ""
	}
	s.mu.Unlock()
	s.refreshInvitation()
}

func (s *screen) refreshInvitation() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *screen) isShowing(invitation string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return invitation != "" && s.shownInvitation == invitation
}

func (s *screen) showInvitation(id, card string) {
	s.mu.Lock()
	s.shownInvitation = id
	s.mu.Unlock()
	s.print(card)
}
