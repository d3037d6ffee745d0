// Package seeded gives property tests the same cases on every run. Import it
// blank beside rapid. RAPID_SEED or -rapid.seed chooses other cases.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // Defines the flag.
)

func init() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1")
	}
}
