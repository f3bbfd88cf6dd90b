package status

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEveryReasonIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/troubleshooting.md")
	if err != nil {
		t.Fatal(err)
	}
	constant := regexp.MustCompile(`(?m)^\t(?:[Rr]eason|[Cc]ondition|Hold|Fault|Limit)\w+ += "(\w+)"`)
	for _, file := range []string{
		"reasons.go", "judge.go", "../../../api/v1alpha1/names.go", "../../../api/v1alpha1/progress_types.go",
	} {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		matches := constant.FindAllStringSubmatch(string(source), -1)
		if len(matches) == 0 {
			t.Errorf("found no reason in %s", file)
		}
		for _, match := range matches {
			if !strings.Contains(string(manual), "`"+match[1]+"`") {
				t.Errorf("%s, of %s, is not explained", match[1], file)
			}
		}
	}
}
