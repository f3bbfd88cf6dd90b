package plan

import (
	"crypto/sha256"
	"encoding/hex"
)

// The folders of a pod's inputs in which each ConfigMap and each Secret is mounted under its name.
const (
	ConfigMapFolder = "configmaps"
	SecretFolder    = "secrets"
)

// ContentDigest returns the SHA256 of an api.ConfigMapDigest for a key's content.
func ContentDigest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}
