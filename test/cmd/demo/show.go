package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"crawloperator.dev/operator/test/harness"
	"crawloperator.dev/operator/test/story"
)

// A show runs kubectl commands in sight of the user.
type show struct{ cluster harness.Cluster }

func (s show) play(ctx context.Context, manifest string) error {
	fmt.Printf("\n%s", manifest)
	apply := s.announce(ctx, "apply", "-f", "-")
	apply.Stdin = strings.NewReader(manifest)
	if err := apply.Run(); err != nil {
		return err
	}
	if err := s.watchUntilComplete(ctx); err != nil {
		if ctx.Err() == nil {
			s.explainFailure(ctx)
		}
		return err
	}
	for _, args := range [][]string{
		{"describe", "crawl", story.JobName}, {"crawl", "status", story.JobName}, {"crawl", "urls", story.JobName}, {"crawl", "results", story.JobName},
	} {
		if err := s.announce(ctx, args...).Run(); err != nil {
			return fmt.Errorf("kubectl %s: %w", strings.Join(args, " "), err)
		}
	}
	return nil
}

func (s show) watchUntilComplete(ctx context.Context) error {
	watching, stop := context.WithCancel(ctx)
	defer stop()
	watch := s.announce(watching, "get", "crawl", story.JobName, "--watch")
	if err := watch.Start(); err != nil {
		return err
	}
	_, err := s.cluster.Run(ctx, "", "wait", "--for=condition=Complete", "--timeout=2m", "crawl/"+story.JobName)
	time.Sleep(200 * time.Millisecond) // for the watch to print its last line
	stop()
	_ = watch.Wait() // it was killed
	return err
}

// explainFailure prints what it can, and kubectl says why if it cannot.
func (s show) explainFailure(ctx context.Context) {
	_ = s.announce(ctx, "describe", "crawl,pods").Run()
	_ = s.announce(ctx, "logs", "-n", harness.ManagerNamespace, "-l", harness.ManagerLabel).Run()
}

func (s show) announce(ctx context.Context, args ...string) *exec.Cmd {
	fmt.Printf("\n$ kubectl %s\n", strings.Join(args, " "))
	cmd := s.cluster.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}
