package main

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"strings"
	"unicode/utf8"

	"github.com/mdp/qrterminal/v3"
	"golang.org/x/term"

	"myai-relay/relay/protocol"
)

// narrowQuietZone is half the standard margin of a QR code, which cameras still read.
const narrowQuietZone = 2

// A size is that of a terminal, or of a text in it.
type size struct{ columns, rows int }

// windowSize is boundless for a terminal that does not tell its size.
func windowSize() size {
	columns, rows, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || columns == 0 || rows == 0 {
		return size{math.MaxInt32, math.MaxInt32}
	}
	return size{columns, rows}
}

// rowsOf counts the rows that a text takes, with the one on which the cursor ends.
func (s size) rowsOf(text string) int {
	rows := 0
	for line := range strings.SplitSeq(text, "\n") {
		rows += 1 + max(0, utf8.RuneCountInString(line)-1)/s.columns
	}
	return rows
}

// shows reports whether a QR code stays whole on the screen once a text has followed it.
func (s size) shows(code, text string) bool {
	return widthOf(code) <= s.columns && s.rowsOf(code+text) <= s.rows
}

func widthOf(code string) int {
	first, _, _ := strings.Cut(code, "\n")
	return utf8.RuneCountInString(first)
}

// invitationCard is an invitation as a terminal shows it. It never holds a QR code that would be cut off.
func invitationCard(invitation protocol.Invitation, window size) (card string, hasCode bool) {
	text := fmt.Sprintf("\n\n%s\n\n%s\n\n", invitation.Link, invitationTerms(invitation))
	after := "\nScan this with a phone, or paste this string into VS Code:" + text
	if code := qrCode(invitation.Link, qrterminal.QUIET_ZONE); window.shows(code, after) {
		return "\n" + whiteOnBlack(code) + after, true
	}
	before, caption := "\nPaste this string into VS Code:"+text, "Scan this. The string is above.\n"
	code := qrCode(invitation.Link, narrowQuietZone)
	if window.shows(code, caption) {
		return before + whiteOnBlack(code) + caption, true
	}
	return before + fmt.Sprintf("The QR code for a phone needs %d rows and %d columns, and this window has %d and %d.\n"+
		"Enlarge the window and run \"myai-relay pair\", or run \"myai-relay console\" to see the code in a browser.\n\n",
		strings.Count(code+caption, "\n")+1, widthOf(code), window.rows, window.columns), false
}

func qrCode(text string, quietZone int) string {
	var code strings.Builder
	qrterminal.GenerateWithConfig(text, qrterminal.Config{Level: qrterminal.L, Writer: &code, HalfBlocks: true, QuietZone: quietZone})
	return code.String()
}

// whiteOnBlack keeps a code readable in a light theme, since its blocks are the light modules.
func whiteOnBlack(code string) string {
	if runtime.GOOS == "windows" {
		return code // Its old console prints colour codes as text.
	}
	var coloured strings.Builder
	for line := range strings.Lines(code) {
		fmt.Fprintf(&coloured, "\x1b[97;40m%s\x1b[0m\n", strings.TrimSuffix(line, "\n"))
	}
	return coloured.String()
}
