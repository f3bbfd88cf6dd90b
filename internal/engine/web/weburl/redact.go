package weburl

import "regexp"

var (
	// The first choice allows for an unescaped / ? or # in a password, which shows as a port that is not a number.
	userinfoAfterSlashes = regexp.MustCompile(
		`(:[/\\]+|^\s*//)(?:[^/\\?#"@:\[]*:\d*[^\d/\\?#"\s,;][^"\s]*[^"\s/]|[^/\\?#"]*)@`)
	userinfoWithNoSlashes = regexp.MustCompile(`^(\s*)[^\s/\\:@"]+:[^\s/\\"]*@`)
)

// Redact hides the user name and password of any URL in raw, which need not parse and may be a whole line of a list.
func Redact(raw string) string {
	raw = userinfoAfterSlashes.ReplaceAllString(raw, "${1}***@")
	return userinfoWithNoSlashes.ReplaceAllString(raw, "${1}***@")
}
