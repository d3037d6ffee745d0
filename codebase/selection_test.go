package codebase

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var shop = map[string]string{
	"shop/cart.py":       "from shop.tax import add_tax\n\n\ndef total(items):\n    return add_tax(sum(items))\n",
	"shop/tax.py":        "RATE = 0.2\n\n\ndef add_tax(amount):\n    return amount * (1 + RATE)\n",
	"shop/mail.py":       "def send_receipt(address):\n    print('receipt for', address)\n",
	"shop/money.py":      "def cents2str(cents):\n    return str(cents)\n",
	"shop/empty.py":      "",
	"shop/stock.py":      filler(150) + "# Holds items back.\ndef reserve_items(count):\n    left = count\n\n    return left\n\n\n" + filler(150),
	"tests/test_sums.py": "from shop import cart, mail\n\n\ndef test_empty():\n    assert cart.total([]) == 0\n\n\ndef test_sent():\n    mail.send_receipt('a')\n",
	"README.md":          "# Shop\nInstall it with pip.\n",
}

func filler(functions int) string { return strings.Repeat("def other():\n    pass\n", functions) }

func selectFrom(files map[string]string, request string, tokens int, named ...string) []Excerpt {
	var found Findings
	for _, path := range slices.Sorted(maps.Keys(files)) {
		found.Candidates = append(found.Candidates, Candidate{Path: path, Text: files[path], Named: slices.Contains(named, path)})
	}
	return ParseRequest(request).Select(found, Budget{tokens, tokens, func(text string) int { return len(text) / 4 }})
}

func TestSelect(t *testing.T) {
	for _, c := range []struct{ request, named, want string }{
		{"Fix the rounding of add_tax in tax.py", "shop/tax.py", "named shop/tax.py"},
		{"Fill in empty.py", "shop/empty.py", "named shop/empty.py"},
		{"Rename add_tax to with_tax", "", "definition shop/tax.py, use shop/cart.py"},
		{"Renomme la fonction total", "", "definition shop/cart.py, use tests/test_sums.py"},
		{"What does cents2str give?", "", "definition shop/money.py"},
		{"Set RATE to 0.1", "", "definition shop/tax.py"},
		{"What does reserve_items return?", "", "definition shop/stock.py:301-305"},
		{"Why does stock.py:100 fail?", "shop/stock.py", "named shop/stock.py:80-120"},
		{"FAILED tests/test_sums.py::test_empty", "tests/test_sums.py", "named tests/test_sums.py, definition shop/cart.py"},
		{"Who gets the receipts?", "", "search shop/mail.py"},
		{"How do I install it?", "", "search README.md"},
		{"Thanks, that looks good!", "", ""},
		{"Paint a zebra", "", ""},
	} {
		var got []string
		for _, e := range selectFrom(shop, c.request, 1000, c.named) {
			if got = append(got, fmt.Sprint(e.Reason, " ", e.Path)); !e.Whole {
				got[len(got)-1] += fmt.Sprintf(":%d-%d", e.Start, e.End)
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%q brings %q, want %q", c.request, got, c.want)
		}
	}
}

func TestARenameShowsEveryUseBeforeWholeFiles(t *testing.T) {
	files := map[string]string{"tax.py": shop["shop/tax.py"]}
	for i := range 10 {
		files[fmt.Sprint("user", i, ".py")] = filler(40) + "add_tax(1)\n"
	}
	excerpts := selectFrom(files, "Rename add_tax", 1000)
	if len(excerpts) != len(files) || !excerpts[1].Whole || excerpts[10].Whole {
		t.Errorf("got %v", excerpts)
	}
}

func TestAnIndexHitIsShownAsTheFileIsNow(t *testing.T) {
	found := Findings{
		Candidates: []Candidate{{Path: "moved.py", Text: filler(150) + "apple\n"}, {Path: "changed.py", Text: "pear\n"}},
		Indexed:    []Hit{{Path: "changed.py", Text: "apple"}, {Path: "moved.py", Text: "apple"}, {Path: "a.pdf", Start: 1, End: 1, Text: "apple"}},
	}
	got := ParseRequest("fruit").Select(found, Budget{999, 999, func(string) int { return 1 }})
	want := []Excerpt{{"moved.py", 301, 301, "apple\n", false, ReasonSearch}, {"a.pdf", 1, 1, "apple", false, ReasonSearch}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestExcerptsAreTrueToTheirFilesAndWithinTheBudget(t *testing.T) {
	lines := []string{"def add_tax(a):\n", "    add_tax(b)\n", "\n", "}\n", "# é\n", "RATE = 1\n", filler(70), "(", "class", "\r"}
	words := []string{"rename", "add_tax", "RATE", "a.py:3", "test_a.py", "`", "é(", "_", "$", "other", "\xff", "function", "x:"}
	rapid.Check(t, func(r *rapid.T) {
		files := map[string]string{}
		for _, path := range []string{"a.py", "b.py", "test_a.py"} {
			files[path] = strings.Join(rapid.SliceOfN(rapid.SampledFrom(lines), 0, 12).Draw(r, path), "")
		}
		request := strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 5).Draw(r, "request"), " ")
		budget := rapid.IntRange(-10, 1500).Draw(r, "budget")
		spent, shown := 0, map[string]bool{}
		for _, e := range selectFrom(files, request, budget, rapid.SampledFrom([]string{"", "a.py", "test_a.py"}).Draw(r, "named")) {
			if want := strings.Join(strings.SplitAfter(files[e.Path], "\n")[e.Start-1:e.End], ""); e.Text != want || e.Whole != (want == files[e.Path]) {
				r.Fatalf("%v is not %q", e, want)
			}
			for line := e.Start; line <= e.End; line++ {
				if place := fmt.Sprint(e.Path, line); shown[place] {
					r.Fatalf("%s is shown twice", place)
				} else {
					shown[place] = true
				}
			}
			if spent += len(e.Text) / 4; spent > budget {
				r.Fatalf("%d tokens are over the budget", spent)
			}
		}
	})
}
