package child

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func TestNamesAreHostNames(t *testing.T) {
	for _, name := range []string{"a", "a.b", strings.Repeat("a", 253), strings.Repeat("a", 50) + "-b", strings.Repeat("a.", 126) + "a"} {
		got := Name(&api.CrawlJob{ObjectMeta: metav1.ObjectMeta{Name: name, UID: "1"}}, 63)
		if errs := validation.IsDNS1123Label(got); len(errs) > 0 {
			t.Errorf("%s: %v", got, errs)
		}
	}
}
