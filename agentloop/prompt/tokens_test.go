package prompt

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	_ "myai-relay/test/seeded"
)

func TestClipNamesTheMissingLines(t *testing.T) {
	var text strings.Builder
	for line := 1; line <= 1000; line++ {
		fmt.Fprintf(&text, "line %d\n", line)
	}
	clipped := Clip(text.String(), 200, "Ask.")
	var first, last int
	_, mark, _ := strings.Cut(clipped, "[Lines ")
	if _, err := fmt.Sscanf(mark, "%d-%d", &first, &last); err != nil {
		t.Fatal(err)
	}
	wantText(t, clipped, fmt.Sprintf("line %d\n[Lines", first-1), fmt.Sprintf("Ask.]\nline %d\n", last+1), "line 1000\n")
}

func TestClipFitsAndKeepsCharactersWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.String().Draw(t, "text")+rapid.SampledFrom([]string{"", "\n", "é\r\n"}).Draw(t, "end"), 50)
		tokens := rapid.IntRange(30, 300).Draw(t, "tokens")
		clipped := Clip(text, tokens, "")
		if !utf8.ValidString(clipped) || EstimateTokens(clipped) > tokens+messageTokens {
			t.Fatalf("%d tokens: %q", EstimateTokens(clipped), clipped)
		}
	})
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
