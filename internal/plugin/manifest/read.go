package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

const stdinPath = "-"

// filesIn returns path itself or, for a folder, the manifests directly in it, as kubectl does.
func filesIn(path string) ([]string, error) {
	if info, err := os.Stat(path); path == stdinPath || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Reading the file reports it.
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if files == nil {
		return nil, fmt.Errorf("%s holds no .yaml, .yml or .json file", path)
	}
	return files, nil
}

// readText returns a file's text, without its byte order mark and converted from UTF-16 if it has one.
func readText(path string, stdin io.Reader) (text []byte, err error) {
	if path == stdinPath {
		text, err = io.ReadAll(stdin)
	} else {
		text, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

// document is one YAML document or JSON value of a file.
type document struct {
	line    int
	content any
}

// documents parses a file, leaving out documents that are empty.
func documents(text []byte) ([]document, error) {
	if docs, ok := jsonDocuments(text); ok {
		return docs, nil
	}
	var docs []document
	line := 1
	for _, part := range splitYAML(text) {
		content, err := parseYAML(part)
		if err != nil {
			return nil, syntaxError(part, line)
		}
		if content != nil {
			docs = append(docs, document{line, content})
		}
		line += bytes.Count(part, []byte("\n"))
	}
	return docs, nil
}

// jsonDocuments reads a series of JSON values, which a YAML parser cannot. It fails fast on anything else.
func jsonDocuments(text []byte) (docs []document, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	line, counted := 1, 0
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return docs, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line, counted = line+bytes.Count(text[counted:start], []byte("\n")), start
		doc := document{line: line}
		if utiljson.Unmarshal(raw, &doc.content) != nil {
			return nil, false
		}
		docs = append(docs, doc)
	}
}

// splitYAML cuts text before each "---" line.
func splitYAML(text []byte) [][]byte {
	var parts [][]byte
	start, offset := 0, 0
	for line := range bytes.Lines(text) {
		rest, found := bytes.CutPrefix(line, []byte("---"))
		if found && (len(rest) == 0 || rest[0] <= ' ' || rest[0] == '#') {
			parts = append(parts, text[start:offset])
			start = offset
			if bytes.HasPrefix(rest, []byte("#")) {
				start += len("---") // To kubectl this is a separator and a comment; to YAML it is text.
			}
		}
		offset += len(line)
	}
	return append(parts, text[start:])
}

// parseYAML refuses a repeated key, since one of its values would be lost in silence.
func parseYAML(part []byte) (content any, err error) {
	toJSON := yaml.YAMLToJSONStrict
	if bytes.Contains(part, []byte("<<:")) {
		toJSON = yaml.YAMLToJSON // The strict parser takes an override of a merged key for a repeat.
	}
	data, err := toJSON(part)
	if err != nil {
		return nil, err
	}
	err = utiljson.Unmarshal(data, &content)
	return content, err
}

var lineNumber = regexp.MustCompile(`line \d+`)

// syntaxError parses a bad document again at its place in the file, so that the error has the file's line number.
func syntaxError(part []byte, line int) error {
	_, err := parseYAML(append(bytes.Repeat([]byte("\n"), line-1), part...))
	if !bytes.Contains(part, []byte("Secret")) {
		return err
	}
	// The parser quotes what it cannot read, such as a password that starts with "*".
	where := lineNumber.FindString(err.Error())
	if where == "" {
		where = fmt.Sprintf("the document at line %d", line)
	}
	return fmt.Errorf("%s is not valid YAML: check the indentation, repeat no key, and put values in quotes", where)
}
