package fetcher

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/ledger"
)

// applySpec hands the latest spec to the engine, or leaves it for a later call if the pod is not ready for it.
func (l *link) applySpec(ctx context.Context) error {
	// A finished or paused shard opens no engine for a reader, so that reading cannot change it. An idle one does.
	if l.atRest() || (l.engine != nil && !l.behind()) {
		return nil
	}
	spec, generation := l.shard.Spec.DeepCopy(), l.shard.Generation
	if l.engine == nil && spec.Suspend && l.status.Run == spec.Run && l.status.LedgerID != "" {
		// The shard may have been given up because opening its engine crashes, and its results must stay readable.
		l.status.Activity, l.status.PagesPerMinute, l.status.NextAttemptTime, l.status.Holds = api.Paused, 0, nil, nil
		return l.noteApplied(generation)
	}
	if l.status.Run != spec.Run {
		if err := l.stopEngine(); err != nil {
			return err
		}
	}
	if lack := l.inputs.lacking(spec); lack != "" {
		l.waitFor(lack)
		// The plan that cannot be applied may forbid what the engine is doing, such as reaching a network.
		if spec.Suspend || l.waitedTooLong(time.Now()) {
			return l.stopEngine()
		}
		return nil
	}
	if err := l.volume.Prune(min(spec.OldestRun, spec.Run)); err != nil {
		return err
	}
	var err error
	if l.engine == nil {
		err = l.startEngine(spec)
	} else {
		err = l.engine.Apply(ctx, spec)
	}
	if errors.Is(err, ledger.ErrLocked) {
		l.waitFor("another process to release the ledger")
		return nil
	}
	if err != nil {
		return fmt.Errorf("run %d: %w", spec.Run, err)
	}
	return l.noteApplied(generation)
}

func (l *link) noteApplied(generation int64) error {
	l.log.Info("applied", "generation", generation, "run", l.shard.Spec.Run)
	l.status.ObservedGeneration, l.applied, l.cadence.urgent, l.waitingFor = generation, true, true, ""
	return l.refresh()
}

func (l *link) waitFor(what string) {
	if what != l.waitingFor {
		l.log.Info("waiting", "for", what, "generation", l.shard.Generation)
		l.waitingFor, l.waitingSince = what, time.Now()
	}
}

// mountPatience is longer than the kubelet takes to bring a mount up to date.
const mountPatience = 90 * time.Second

func (l *link) waitedTooLong(now time.Time) bool {
	return l.waitingFor != "" && now.Sub(l.waitingSince) >= mountPatience
}

// withWait returns status with a hold for a wait that has lasted too long, so that users see it and the deadline ends it.
func (l *link) withWait(status api.CrawlShardStatus, now time.Time) api.CrawlShardStatus {
	if !l.waitedTooLong(now) {
		return status
	}
	if run := l.shard.Spec.Run; status.Run != run {
		status.Progress = api.Progress{Run: run}
	}
	status.Activity, status.PagesPerMinute, status.NextAttemptTime = api.Working, 0, nil
	status.Holds = []api.Notice{{Reason: api.HoldInputInvalid, Message: "The fetcher is waiting for " + l.waitingFor +
		". Check that the job's ConfigMaps exist, and delete the pod if one was replaced."}}
	return status
}

// startEngine starts none if the volume lacks the ledger that status speaks of: a fresh crawl would pass for the
// old one, and send its POST requests again.
func (l *link) startEngine(spec *api.CrawlShardSpec) error {
	last := l.status.Progress
	resuming := last.Run == spec.Run && last.LedgerID != ""
	runs, err := l.volume.Runs()
	if err != nil {
		return err
	}
	if resuming && !slices.Contains(runs, spec.Run) {
		l.status.Progress = l.volumeLost(last)
		return nil
	}
	engine, err := l.volume.Open(l.options, spec)
	if err != nil {
		return err
	}
	found, err := engine.Readout().Progress()
	if err != nil {
		return errors.Join(err, engine.Close())
	}
	if resuming && found.LedgerID != last.LedgerID {
		l.status.Progress = l.volumeLost(last)
		return engine.Close()
	}
	engine.Start()
	l.engine, l.cadence.start = engine, time.Now()
	return nil
}

// stopEngine lets requests in flight finish, and leaves the engine's last word in l.status.
func (l *link) stopEngine() error {
	if l.engine == nil {
		return nil
	}
	err := l.engine.Stop()
	if err == nil {
		err = l.refresh()
	}
	err = errors.Join(err, l.engine.Close())
	l.engine = nil
	return err
}
