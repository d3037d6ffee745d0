package intent

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatARequestAsksFor(t *testing.T) {
	for want, requests := range map[Kind][]string{
		Change: {
			"Fix the typo", "please rename a to b", "In cart.py, make add raise an error.", "Find the bug and fix it",
			"npm test is red, can you fix it?", "Could you add a flag?", "Write unit tests for @hex.go", "Shipping should be free.",
			"gcd crashes on 0", "Give Ticket a Blocked field", "Corrige le calcul de la TVA", "Peux-tu ajouter un test ?",
			"What a mess. Remove it.", "Write a new module for the totals", "Explain why it fails and fix it", "Show me the parser, then add a test", "Would you track that down and correct it?", "Do this:\n    - add a flag",
		},
		Answer: {
			"What does add do?", "Can you explain how we parse and sort rows?", "How do I fix this and remove the warning?", "Explain why it crashes", "Should I rename it?",
			"Run the tests", "Give me an example", "Make sure that it builds", "Pourquoi ça plante ?", "thanks", "Thanks, that was the bug",
			"Fix nothing yet: don't change any files.", "Summarise this:\n```\nFix the bug\n```", "Wie funktioniert das?",
			"Explain how we parse and sort rows", "Show me where to create and delete a user", "What does this do\n    return a + b",
		},
		Unclear: {"Write a haiku", "Benenne die Funktion um", "I need a function for this", "addition", "Hi, Ana here. Staff no longer pay for uniforms. Thanks!", "Thanks. That was the bug.", "Can you see the bug?", "Could we have it in blue?"},
	} {
		for _, request := range requests {
			if got := Of(request); got != want {
				t.Errorf("%q: got %d, want %d", request, got, want)
			}
		}
	}
}

func TestALongRequestIsJudgedByItsEnds(t *testing.T) {
	log := strings.Repeat("job ended\n", endBytes)
	for request, want := range map[string]Kind{
		"Summarise this log:\n" + log + "Remove the lock.\n" + log: Answer,
		log + "Fix that.": Change,
		"```\n" + log + "```\nFix the first one.\n```\n" + log + "```": Change,
	} {
		if got := Of(request); got != want {
			t.Errorf("%.30q: got %d, want %d", request, got, want)
		}
	}
}

func TestNeedsCommands(t *testing.T) {
	for request, want := range map[string]bool{
		"Fix it and start the app": true, "Start a dev server": true, "Start a charging.go with a function Plates": false,
	} {
		if NeedsCommands(request) != want {
			t.Errorf("%q: want %v", request, want)
		}
	}
}

func TestAnnouncements(t *testing.T) {
	for reply, want := range map[string]bool{
		"I found it. Let me make that edit:":         true,
		"I'll update src/a.ts now.":                  true,
		"Je vais modifier le fichier.":               true,
		"Done. Let me know if you need more.":        false,
		"I'll update the docs too if you want that.": false,
		"Let me check.\n\nIt returns 3.":             false,
		"Let me look. It is in a.go.":                false,
	} {
		if Announces(reply) != want {
			t.Errorf("%q: want %v", reply, want)
		}
	}
}

func TestMayOnlyRename(t *testing.T) {
	for request, want := range map[string]bool{
		"Rename a to b. Don't forget the callers.":       true,
		"Rename a to b, and make sure the tests use it.": true,
		"Rename a to b, but don't touch the tests.":      false,
		"I can't read a. Rename it to b.":                true,
		"Rename a to b, and make it return nothing.":     false,
	} {
		if MayOnlyRename(request) != want {
			t.Errorf("%q: want %v", request, want)
		}
	}
}

func TestTakenAway(t *testing.T) {
	for request, want := range map[string][]string{
		"Add a Delete(id int) method to the Store. It may return ErrNotFound.": nil,
		"Give Store a remove method":                  nil,
		"Remove the retry from Store.Close":           {"the", "retry"},
		"Rename Store's Add to Insert":                {"Add"},
		"Move parse to util.py, and drop Store.flush": {"parse", "flush"},
		"Nobody calls old_total, so delete it":        {"Nobody", "calls", "old_total", "so"},
		"old_total should be removed from Cart":       {"old_total", "should"},
		"Supprime calc_tax de pricing.py":             {"calc_tax"},
		"Remove method flush":                         {"method", "flush"},
	} {
		if got := slices.DeleteFunc(Words(TakenAway(request)), func(word string) bool { return word == "be" }); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}
