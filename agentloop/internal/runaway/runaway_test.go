package runaway

import (
	"fmt"
	"math/rand"
	"slices"
	"strings"
	"testing"
)

// cutAt returns how much of a text passes before it is taken for a loop, or -1.
func cutAt(d Detector, text string, literal bool) int {
	for piece := range slices.Chunk([]byte(text), 5) {
		if d.Loops(string(piece), literal) {
			return len(d.text)
		}
	}
	return -1
}

func lines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i))
	}
	return text.String()
}

func TestLoopsAreCutEarly(t *testing.T) {
	random := rand.New(rand.NewSource(1)) //nolint:gosec // A fixed seed.
	shuffled := lines(1000, func(int) string { return fmt.Sprintf("Wait, maybe the cause is in %c after all. ", 'a'+random.Intn(6)) })
	for text, limit := range map[string]int{
		"Well. " + strings.Repeat("I will now fix the file. ", 1000): 3000,
		strings.Repeat("我现在修改文件。", 1000):                             3000,
		strings.Repeat("!", 100_000):                                 17_000,
		shuffled:                                                     3000,
	} {
		if at := cutAt(Detector{Thinking: text == shuffled}, text, false); at < 0 || at > limit {
			t.Errorf("%.40q was cut at %d", text, at)
		}
	}
}

func TestHonestTextPasses(t *testing.T) {
	for _, text := range []string{
		lines(3000, func(i int) string {
			return fmt.Sprintf("Case %d holds for the same reason. Let me check the next one too. ", i)
		}),
		lines(3000, func(i int) string { return fmt.Sprintf("| %d | yes | no |\n", i) }),
		strings.Repeat("| none yet. | none yet. |\n", 300),
		strings.Repeat("{0, 0, 0, 0, 0, 0, 0, 0},\n", 400),
		strings.Repeat("This line fills the fixture.\n", 20),
	} {
		for _, thinking := range []bool{false, true} {
			if at := cutAt(Detector{Thinking: thinking}, text, false); at >= 0 {
				t.Errorf("%.40q was cut at %d", text, at)
			}
		}
	}
	if at := cutAt(Detector{}, strings.Repeat("This line fills the fixture.\n", 300), true); at >= 0 {
		t.Errorf("a file's content was cut at %d", at)
	}
}
