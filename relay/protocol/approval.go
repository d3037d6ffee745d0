package protocol

import (
	"crypto/sha256"
	"encoding/hex"
)

// Hash binds a [Decision] to one call and to all that its approval showed.
// approvalHash in client/link/approval.ts is its twin.
func (a Approval) Hash(call string) string {
	hash := sha256.New()
	for _, field := range []string{call, a.Tool, string(a.Reason), a.Path, a.Command, a.Diff} {
		sum := sha256.Sum256([]byte(field))
		hash.Write(sum[:])
	}
	return hex.EncodeToString(hash.Sum(nil))
}
