package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"crawloperator.dev/operator/internal/job/status"
	"crawloperator.dev/operator/internal/plugin/cluster"
	"crawloperator.dev/operator/internal/plugin/local"
)

// completionTimeout keeps a cluster that does not answer from freezing the shell.
const completionTimeout = 3 * time.Second

// target is the crawl that a command is about: a job on the cluster, or a folder.
type target struct {
	name, dir string
	// namespace is the value of --namespace.
	namespace *string
}

// bind gives cmd a first argument JOB, or --dir in its place, and then the named arguments.
func (a *app) bind(cmd *cobra.Command, t *target, more ...string) {
	t.namespace = &a.kube.overrides.Context.Namespace
	cmd.Flags().StringVar(&t.dir, "dir", "", "the folder of a local run, in place of JOB")
	_ = cmd.MarkFlagDirname("dir")
	cmd.Args = func(_ *cobra.Command, args []string) error { return t.parse(args, more) }
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 || t.dir != "" {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.jobNames(cmd.Context(), prefix), cobra.ShellCompDirectiveNoFileComp
	}
}

func (t *target) parse(args, more []string) error {
	then := ""
	if len(more) > 0 {
		then = ", and then the " + strings.Join(more, " and ")
	}
	switch {
	case t.dir != "" && len(args) > len(more):
		return errors.New("give a CrawlJob's name or --dir, not both")
	case t.dir != "" && len(args) == len(more):
		return nil
	case t.dir != "" || len(args) != len(more)+1:
		return errors.New("give one CrawlJob's name, or --dir with the folder of a local run" + then)
	}
	t.name = args[0]
	// "kubectl get -o name" and kubectl's own commands put the kind first.
	if kind, name, ok := strings.Cut(t.name, "/"); ok {
		switch kind, _, _ = strings.Cut(strings.ToLower(kind), "."); kind {
		case "crawl", "crawljob", "crawljobs":
			t.name = name
		}
	}
	if len(validation.IsDNS1123Subdomain(t.name)) > 0 {
		return fmt.Errorf("%q is not a CrawlJob's name; for the folder of a local run, use --dir", args[0])
	}
	return nil
}

// words returns the arguments that name the target, for the commands that messages suggest.
func (t *target) words() status.Target {
	switch {
	case t.dir != "":
		return t.folder().Target()
	case *t.namespace != "":
		return status.JobTarget(t.name, *t.namespace)
	}
	return status.Target(t.name)
}

func (t *target) folder() local.Folder { return local.Folder(t.dir) }

func (a *app) cluster() (*cluster.Cluster, error) {
	config, namespace, err := a.kube.load()
	if err != nil {
		return nil, err
	}
	return cluster.New(config, namespace)
}

func (a *app) jobNames(ctx context.Context, prefix string) []string {
	ctx, cancel := context.WithTimeout(ctx, completionTimeout)
	defer cancel()
	c, err := a.cluster()
	if err != nil {
		return nil
	}
	jobs, err := c.Jobs.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	var names []string
	for _, job := range jobs.Items {
		if strings.HasPrefix(job.Name, prefix) {
			names = append(names, job.Name)
		}
	}
	return names
}
