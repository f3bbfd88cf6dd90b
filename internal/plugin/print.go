package plugin

import (
	"encoding/json"
	"io"

	"sigs.k8s.io/yaml"

	"crawloperator.dev/operator/internal/plugin/view"
)

// printAs prints value for "-o json" or "-o yaml".
func printAs[T any](w io.Writer, format string, value T) error {
	if format == "json" {
		encoder := json.NewEncoder(view.Data(w))
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
	document, err := yaml.Marshal(value)
	if err == nil {
		_, err = view.Data(w).Write(document)
	}
	return err
}
