package plan

import (
	"strings"
	"testing"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func TestCostlyRulesAreRefusedByName(t *testing.T) {
	costly := strings.Repeat("a{1000}", 250)
	for _, test := range []struct {
		rule api.ClassifyRule
		want string
	}{
		{api.ClassifyRule{When: strings.Repeat("status in [403, 429] || ", 20) + `headers.exists(h, h.matches("^x-[a-z]{2,9}$"))`}, ""},
		{api.ClassifyRule{When: "status =="}, "when: Invalid value"},
		{api.ClassifyRule{When: "[1]" + strings.Repeat(".map(x, {x: x})", 3) + " == []"}, "when: Forbidden: too costly"},
		{api.ClassifyRule{When: "url.matches('" + costly + "')"}, "when: Forbidden: too costly"},
		{api.ClassifyRule{BodyPattern: costly}, "bodyPattern: Forbidden: too costly"},
		{api.ClassifyRule{CSS: "a[b#=" + costly + "]"}, "css: Forbidden: too costly"},
	} {
		_, err := CompilePolicy(&api.RetryPolicySpec{Classify: []api.ClassifyRule{test.rule}})
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), "spec.classify[0]."+test.want) {
			t.Errorf("%.60v: got %.200v, want %q", test.rule, err, test.want)
		}
	}
}
