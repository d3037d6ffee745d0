package folder

import (
	"encoding/json"
	"os"
	"testing"
)

// The client's test of names reads the same file.
func TestSecretNames(t *testing.T) {
	data, err := os.ReadFile("testdata/secret-names.json")
	if err != nil {
		t.Fatal(err)
	}
	var names map[string][]string
	if err := json.Unmarshal(data, &names); err != nil {
		t.Fatal(err)
	}
	for kind, files := range names {
		for _, file := range files {
			if IsSecret(file) != (kind == "secret") {
				t.Errorf("%s should count as %s", file, kind)
			}
		}
	}
}
