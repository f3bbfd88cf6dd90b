package controller

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// encode returns a value of the API's types as JSON, which cannot fail for them.
func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// digest identifies values by their JSON, in which an empty list differs from an absent one.
func digest(values ...any) string {
	sum := sha256.Sum256(encode(values))
	return hex.EncodeToString(sum[:8])
}

func same[T any](a, b T) bool {
	return string(encode(a)) == string(encode(b))
}
