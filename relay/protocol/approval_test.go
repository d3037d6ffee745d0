package protocol

import (
	"encoding/json"
	"os"
	"testing"
)

// client/link/approval.test.ts checks the same vectors.
func TestApprovalHash(t *testing.T) {
	data, err := os.ReadFile("testdata/approval-hashes.json")
	if err != nil {
		t.Fatal(err)
	}
	var vectors []struct {
		Call, Hash string
		Approval   Approval
	}
	if err := json.Unmarshal(data, &vectors); err != nil || len(vectors) == 0 {
		t.Fatal("no vectors:", err)
	}
	for _, vector := range vectors {
		if got := vector.Approval.Hash(vector.Call); got != vector.Hash {
			t.Errorf("%s hashes to %s, want %s", vector.Call, got, vector.Hash)
		}
	}
}
