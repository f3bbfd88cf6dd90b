package fetcher

import (
	"context"
	"errors"
	"log/slog"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/watch"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/kube"
)

const (
	// The first pause is short because a new pod's Role may take a moment to be honoured.
	firstWatchPause = 100 * time.Millisecond
	maxWatchPause   = 3 * time.Second
	watchLifetime   = 5 * time.Minute
)

var errDeleted = errors.New("the CrawlShard was deleted")

// A watchEvent is a version of the shard, or the error that kept it from being read.
type watchEvent struct {
	shard *api.CrawlShard
	err   error
}

// watchShard reports every version of the shard, and every failure to watch it, until ctx ends.
func watchShard(ctx context.Context, client *kube.Client, name string, log *slog.Logger) <-chan watchEvent {
	events := make(chan watchEvent)
	report := func(event watchEvent) {
		select {
		case events <- event:
		case <-ctx.Done():
		}
	}
	go func() {
		pause := firstWatchPause
		for {
			err := watchOnce(ctx, client, name, func(shard *api.CrawlShard) {
				pause = firstWatchPause
				report(watchEvent{shard: shard})
			})
			if err != nil && ctx.Err() == nil {
				if pause == firstWatchPause && !errors.Is(err, errDeleted) {
					log.Warn("cannot watch the shard; trying again", "error", err)
				}
				report(watchEvent{err: err})
			}
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
				pause = min(2*pause, maxWatchPause)
			}
		}
	}()
	return events
}

func watchOnce(ctx context.Context, client *kube.Client, name string, seen func(*api.CrawlShard)) error {
	ctx, cancel := context.WithTimeout(ctx, watchLifetime+time.Minute)
	defer cancel()
	// A Role that names one object allows a watch only with this selector. Version "0" starts from the API server's
	// cache as it is: waiting for that to be current times out where etcd is too old to report its progress.
	w, err := client.Shards.Watch(ctx, metav1.ListOptions{
		FieldSelector:   fields.OneTermEqualSelector(metav1.ObjectNameField, name).String(),
		ResourceVersion: "0",
		TimeoutSeconds:  new(int64(watchLifetime.Seconds())),
	})
	if err != nil {
		return err
	}
	defer w.Stop()
	// The watch says nothing of a deletion that came before it, and may begin with versions older than this one.
	current, err := client.Shards.Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return errDeleted
	} else if err != nil {
		return err
	}
	for event := range w.ResultChan() {
		shard, ok := event.Object.(*api.CrawlShard)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		if order, err := resourceversion.CompareResourceVersion(shard.ResourceVersion, current.ResourceVersion); err == nil && order < 0 {
			continue
		}
		if event.Type == watch.Deleted || shard.DeletionTimestamp != nil {
			return errDeleted
		}
		seen(shard)
	}
	return nil
}
