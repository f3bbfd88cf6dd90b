package deploy

import (
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"crawloperator.dev/operator/test/daemon"
	"crawloperator.dev/operator/test/expect"
)

func TestAlertRules(t *testing.T) {
	dependOn(t, configDir+"/monitoring")
	out, err := exec.Command(daemon.Need(t, "promtool"), "test", "rules", configDir+"/monitoring/rules_test.yaml").CombinedOutput()
	if err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestThePrometheusRuleHoldsTheRules(t *testing.T) {
	var rules any
	expect.OK(t, yaml.Unmarshal(read(t, configDir+"/monitoring/rules.yaml"), &rules))
	object := kustomize(t, configDir+"/monitoring")["PrometheusRule crawl-operator-system/crawl-operator"]
	if diff := cmp.Diff(rules, object.Object["spec"]); diff != "" {
		t.Errorf("(-rules.yaml +PrometheusRule):\n%s", diff)
	}
}
