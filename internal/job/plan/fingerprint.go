package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Fingerprint identifies values of the API's types by their JSON, in which an empty list differs from an absent one.
func Fingerprint(values ...any) string {
	data, _ := json.Marshal(values) // It cannot fail for those types.
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}
