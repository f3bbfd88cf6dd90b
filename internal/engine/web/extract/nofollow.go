package extract

import "strings"

// forbiddenBy reads X-Robots-Tag headers. In one, "name:" limits the directives after it to that robot.
func (f *follow) forbiddenBy(headers []string) bool {
	for _, header := range headers {
		applies := true
		for directive := range strings.SplitSeq(strings.ToLower(header), ",") {
			name, rest, ok := strings.Cut(strings.TrimSpace(directive), ":")
			if ok && !strings.HasPrefix(name, "max-") && name != "unavailable_after" && !strings.Contains(name, " ") {
				applies, directive = f.robotName.Is(name) || name == "*", rest
			}
			if applies && forbidsFollowing(directive) {
				return true
			}
		}
	}
	return false
}

func forbidsFollowing(directives string) bool {
	// The none of "max-image-preview: none" is a value, not a directive.
	directives = strings.ReplaceAll(directives, ": ", ":")
	return hasWord(directives, "nofollow") || hasWord(directives, "none")
}

func hasWord(list, word string) bool {
	for w := range strings.FieldsFuncSeq(list, func(r rune) bool { return r <= ' ' || r == ',' || r == ';' }) {
		if strings.EqualFold(w, word) {
			return true
		}
	}
	return false
}
