//go:build e2e && install

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/test/daemon"
	"crawloperator.dev/operator/test/expect"
	"crawloperator.dev/operator/test/harness"
	"crawloperator.dev/operator/test/site"
)

func monitoringFile(t *testing.T, name string) string {
	content, err := os.ReadFile(configDir + "/monitoring/" + name)
	expect.OK(t, err)
	return string(content)
}

// A notification is what Alertmanager posts to a webhook.
type notification struct {
	GroupLabels map[string]string
	Alerts      []struct{ Labels map[string]string }
}

// startAlertmanager runs the shipped route, changing only where it sends.
func startAlertmanager(t *testing.T) (*daemon.Process, <-chan notification) {
	sent := make(chan notification, 100)
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			t.Error(err)
		}
		sent <- n
	}))
	t.Cleanup(webhook.Close)
	config := regexp.MustCompile(`url: \S+`).ReplaceAllLiteralString(monitoringFile(t, "alertmanager.yaml"), "url: "+webhook.URL)
	return daemon.StartAlertmanager(t, config), sent
}

// scrapeConfig does with the ServiceMonitor what the Prometheus Operator would.
func scrapeConfig(t *testing.T) string {
	var monitor struct {
		Spec struct {
			Selector  struct{ MatchLabels map[string]string }
			Endpoints []struct {
				Port        string
				HonorLabels bool
			}
		}
	}
	expect.OK(t, yaml.Unmarshal([]byte(monitoringFile(t, "service_monitor.yaml")), &monitor))
	var selector []string
	for label, value := range monitor.Spec.Selector.MatchLabels {
		selector = append(selector, label+"="+value)
	}
	endpoint := monitor.Spec.Endpoints[0]
	target := manager(t, "get", "services", "--selector="+strings.Join(selector, ","),
		fmt.Sprintf(`--output=jsonpath={.items[0].spec.clusterIP}:{.items[0].spec.ports[?(@.name==%q)].port}`, endpoint.Port))
	return fmt.Sprintf("{job_name: manager, honor_labels: %t, static_configs: [{targets: [%q], labels: {namespace: %s}}]}",
		endpoint.HonorLabels, target, harness.ManagerNamespace)
}

// dashboardQueries returns those of the panels and of the variables, as Grafana sends them for one namespace.
func dashboardQueries(t *testing.T, namespace string) []string {
	var dashboard struct {
		Panels     []struct{ Targets []struct{ Expr string } }
		Templating struct {
			List []struct{ Type, Query string }
		}
	}
	text := strings.NewReplacer("$namespace", namespace, "$crawljob", ".+", "$__rate_interval", "5m").Replace(monitoringFile(t, "dashboard.json"))
	expect.OK(t, json.Unmarshal([]byte(text), &dashboard))
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	labelValues := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`)
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			// vector(1) has no label, so it removes the series that lack this one.
			queries = append(queries, labelValues.ReplaceAllString(variable.Query, `count by ($2) ($1) unless on ($2) vector(1)`))
		}
	}
	return queries
}

func TestInstallAndMonitor(t *testing.T) {
	claimCluster(t)
	helmInstall(t, chartDir)
	alertmanager, sent := startAlertmanager(t)
	prometheus := daemon.StartPrometheus(t, scrapeConfig(t), monitoringFile(t, "rules.yaml"), alertmanager)
	f := setUp(t, site.Rule{Path: "/reset/*", Replies: []site.Reply{{Fault: site.Reset}}})
	query := func(expression string) []string {
		values, err := prometheus.Query(expression)
		expect.OK(t, err)
		return values
	}
	await := func(expression string) { f.Eventually(expression, func() bool { return len(query(expression)) > 0 }) }
	f.Apply(`
apiVersion: crawloperator.dev/v1alpha1
kind: RetryPolicy
metadata: {name: default}
spec:
  categories: [{name: Network, maxRetries: 0}]
  circuitBreaker: {failures: 0}
  requeue: {categories: []}`)
	// A job is scraped before it starts, so that its counters are seen to rise.
	storm := func(name string) {
		job := f.crawl(name, slices.Concat(f.pages("/p/", 50), f.pages("/reset/", 900)), "maxFailedPercent: 100", "suspend: true")
		await(fmt.Sprintf(`crawl_attempts_total{namespace=%q, crawljob=%q}`, f.Name, name))
		f.Kubectl("crawl", "resume", name)
		job.WaitFor(api.ConditionComplete)
	}

	storm("first")
	f.Eventually("a notification is sent", func() bool { return len(sent) > 0 })
	if n := <-sent; n.GroupLabels["category"] != "Network" || n.Alerts[0].Labels["namespace"] != f.Name {
		t.Errorf("got %+v", n)
	}
	storm("second")
	storm("third")
	await(`sum(crawl_errors_total{category="Network"}) == 2700`)
	await(`count(ALERTS{alertname="CrawlErrors", alertstate="firing"}) == 3`)
	time.Sleep(35 * time.Second) // Longer than group_wait, after which a new group would be sent.
	if len(sent) > 0 {
		t.Errorf("a second notification came within the hour: %+v", <-sent)
	}
	if others := query(`ALERTS{alertname!="CrawlErrors"}`); len(others) > 0 {
		t.Errorf("%d other alerts are pending or firing", len(others))
	}

	queries := dashboardQueries(t, f.Name)
	for _, q := range queries {
		if values := query(q); len(values) == 0 || slices.Contains(values, "NaN") {
			t.Errorf("%s gives %v", q, values)
		}
	}
	t.Logf("ran %d queries of the dashboard", len(queries))
}
