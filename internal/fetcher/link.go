package fetcher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/crawl"
	"crawloperator.dev/operator/internal/engine/serve"
	"crawloperator.dev/operator/internal/kube"
)

const (
	// pollInterval paces the checks of what sends no signal: mounts, the ledger's lock, reads and the lease.
	pollInterval = 250 * time.Millisecond
	// firstContactTimeout turns a pod that can never reach the API server into a crash whose cause is shown.
	firstContactTimeout = 2 * time.Minute
)

// link keeps the engine and a CrawlShard in step. One goroutine uses it.
type link struct {
	client  *kube.Client
	volume  *serve.Volume
	inputs  inputs
	options crawl.Options
	log     *slog.Logger

	shard  *api.CrawlShard
	engine *serve.Crawl // nil while nothing is being crawled
	// applied is set once this pod has acted on a spec. From then on it knows the status better than the API does.
	applied bool
	status  api.CrawlShardStatus
	// accepted is the JSON of the status that the API server is known to hold.
	accepted     []byte
	cadence      cadence
	waitingFor   string
	waitingSince time.Time
}

// run returns nil when the pod is no longer needed, or ctx ends.
func (l *link) run(ctx context.Context, name string) error {
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	sightings := watchShard(watching, l.client, name, l.log)
	err := l.firstContact(ctx, sightings)
	if err == nil {
		err = l.follow(ctx, sightings)
	}
	deleted := errors.Is(err, errDeleted)
	if deleted || (ctx.Err() != nil && errors.Is(err, ctx.Err())) {
		l.log.Info("stopping", "cause", err)
		err = nil
	}
	if err = errors.Join(err, l.stopEngine()); err == nil && l.applied && !deleted {
		l.reportLast(ctx)
	}
	return err
}

func (l *link) firstContact(ctx context.Context, sightings <-chan sighting) error {
	timeout := time.After(firstContactTimeout)
	cause := errors.New("no answer")
	for {
		select {
		case s := <-sightings:
			if s.err == nil || errors.Is(s.err, errDeleted) {
				return l.observe(s)
			}
			cause = s.err
		case <-timeout:
			return fmt.Errorf("cannot read the CrawlShard; check that fetchers may reach the API server: %w", cause)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *link) follow(ctx context.Context, sightings <-chan sighting) error {
	for {
		if err := l.applySpec(ctx); err != nil {
			return err
		}
		if err := l.report(ctx); err != nil {
			return err
		}
		if done, err := l.handOver(); done || err != nil {
			return err
		}
		if err := l.wait(ctx, sightings); err != nil {
			return err
		}
	}
}

func (l *link) wait(ctx context.Context, sightings <-chan sighting) error {
	var changed, failed <-chan struct{}
	if l.engine != nil {
		changed, failed = l.engine.Changed(), l.engine.Ended()
	}
	select {
	case s := <-sightings:
		return l.observe(s)
	case <-changed:
		l.cadence.urgent = true
	case <-failed:
		return l.stopEngine()
	case <-time.After(min(pollInterval, time.Until(l.cadence.due()))):
	case <-ctx.Done():
		return ctx.Err()
	}
	return nil
}

func (l *link) observe(s sighting) (err error) {
	switch {
	case errors.Is(s.err, errDeleted):
		return s.err
	case s.err != nil:
		return nil // The last spec holds while the API server is away.
	case l.shard != nil && l.shard.UID != s.shard.UID:
		return errDeleted
	case l.shard != nil && l.shard.Generation > s.shard.Generation:
		return nil // The answer to a write has overtaken the watch.
	}
	l.shard = s.shard
	if !l.applied {
		l.status = s.shard.Status
		l.accepted, err = json.Marshal(l.status)
	}
	return err
}

// handOver reports whether the pod may exit, and if so has stopped the engine.
func (l *link) handOver() (bool, error) {
	if l.cadence.urgent || l.needed(time.Now()) || l.volume.Reading() {
		return false, nil
	}
	if err := l.stopEngine(); err != nil {
		return false, err
	}
	// The engine may have moved on since the status that was accepted.
	last, err := json.Marshal(l.status)
	l.cadence.urgent = string(last) != string(l.accepted)
	return !l.cadence.urgent, err
}

// needed reports whether the manager, seeing l.status, would want a pod.
func (l *link) needed(now time.Time) bool {
	if now.Before(l.shard.ReadUntil()) {
		return true
	}
	next := l.status.NextAttemptTime
	return !l.atRest() && (l.behind() || l.status.Activity != api.Idle || next == nil || !next.After(now))
}

func (l *link) behind() bool { return l.status.ObservedGeneration < l.shard.Generation }

// atRest reports whether only a new spec can bring more work.
func (l *link) atRest() bool {
	return !l.behind() && (l.status.Activity == api.Finished || l.status.Activity == api.Paused)
}
