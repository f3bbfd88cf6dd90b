package run

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "crawloperator.dev/operator/api/v1alpha1"
)

func TestAnnotatedRedriveIsStrict(t *testing.T) {
	for _, raw := range []string{`1`, `{}`, `{"id":"1","host":["a"]}`, `{"id":"1","categories":["blocked"]}`, `{"id":"1","hosts":["a/b"]}`} {
		job := &api.CrawlJob{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{api.AnnotationRedrive: raw}}}
		if redrive, err := AnnotatedRedrive(job); err == nil {
			t.Errorf("%s gave %v", raw, redrive)
		}
	}
}
