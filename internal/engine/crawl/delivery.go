package crawl

import (
	"context"
	"io"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/store/bucket"
	"crawloperator.dev/operator/internal/engine/store/output"
)

const (
	// A segment is sealed and sent after a time that doubles between these. The first comes early, so that a bucket
	// that does not work is noticed early.
	firstSeal, longestSeal = 5 * time.Second, 5 * time.Minute
	// A failed upload is tried again after a time that doubles between these.
	firstUploadWait, longestUploadWait = time.Second, 15 * time.Second
)

// delivery moves results to the job's bucket, one shipment at a time.
type delivery struct {
	busy bool
	// final is the ledger's count of changes when the shipment under way set out to end the run, or else 0.
	final  int64
	cancel context.CancelFunc
	done   chan shipment

	// shipped is how far the logs are known to be in the bucket. It is nil until this process has made sure.
	shipped *shipment
	// err holds up the crawl while the bucket is away.
	err     error
	wait    time.Duration
	retryAt time.Time

	sealEvery time.Duration
	sealedAt  time.Time
}

// shipment is the sealed segments up to two positions and, if revision is set, the manifest that ends the run.
type shipment struct {
	records, warc output.Position
	revision      int
	err           error
	cancelled     bool
}

func newDelivery() delivery {
	return delivery{cancel: func() {}, done: make(chan shipment, 1), sealEvery: firstSeal, sealedAt: time.Now()}
}

// delivered reports whether the bucket holds the whole run as it now stands.
func (c *Crawl) delivered() bool {
	d := &c.state.Delivery
	return c.settings.Crawl.Output.Bucket != nil && d.Revision > 0 && d.Changes == c.state.Changes && c.workDone()
}

// undelivered reports whether the crawl must stay up for the bucket's sake. The deadline ends that wait too.
func (c *Crawl) undelivered(now time.Time) bool {
	d := &c.delivery
	switch {
	case c.settings.Crawl.Output.Bucket == nil || c.delivered() || c.givesUpOnBucket(now):
		return false
	case c.workDone() || d.busy:
		return true
	}
	return c.state.Records.Offset+c.state.WARC.Offset > 0 || c.hasSealedSegments()
}

func (c *Crawl) givesUpOnBucket(now time.Time) bool {
	return c.settings.pastDeadline(now) && (c.delivery.err != nil || c.inputs.err != nil || c.volume.full)
}

func (c *Crawl) hasSealedSegments() bool {
	shipped := c.delivery.shipped
	if shipped == nil {
		shipped = &shipment{}
	}
	return c.state.Records.Segment > shipped.records.Segment || c.state.WARC.Segment > shipped.warc.Segment
}

// deliver starts the next shipment, if one is due.
func (c *Crawl) deliver(ctx context.Context, now time.Time) {
	d, spec := &c.delivery, c.settings.Crawl.Output.Bucket
	if spec == nil || d.final != 0 && d.final != c.state.Changes {
		// An edit has overtaken it. ship reads later commits, so its manifest would no longer match its segments.
		d.cancel()
	}
	if spec == nil {
		d.err = nil
		return
	}
	if d.busy || c.stopping || c.inputs.err != nil || now.Before(d.retryAt) || c.delivered() || c.givesUpOnBucket(now) {
		return
	}
	activity, _ := c.crawlActivity(now)
	if c.workDone() || d.err == nil && (activity != v1alpha1.Working || c.volume.full || now.Sub(d.sealedAt) >= d.sealEvery) {
		c.seal(now)
	}
	if c.err != nil || !c.workDone() && !c.hasSealedSegments() && d.err == nil {
		return
	}
	c.pinDestination(spec)
	s := shipment{records: c.state.Records, warc: c.state.WARC}
	if c.workDone() {
		s.revision, d.final = c.state.Delivery.Revision+1, c.state.Changes
	}
	c.commit(now)
	plan, secret := c.state.Delivery.Plan.DeepCopy(), c.inputs.buckets[spec.SecretRef.Name]
	if c.err == nil {
		d.busy = true
		ctx, d.cancel = context.WithCancel(ctx)
		go func() {
			s.err = c.ship(ctx, plan, secret, &s)
			s.cancelled = ctx.Err() != nil
			d.done <- s
		}()
	}
}

func (c *Crawl) seal(now time.Time) {
	records, err := c.records.Seal()
	c.fail(err)
	warc, err := c.warc.Seal()
	c.fail(err)
	if d := &c.delivery; records != c.state.Records || warc != c.state.WARC {
		d.sealEvery = min(2*d.sealEvery, longestSeal)
		c.commit(now)
	}
	c.delivery.sealedAt = now
}

// pinDestination keeps a run under the prefix of its first upload, so that it stays in one place.
func (c *Crawl) pinDestination(spec *v1alpha1.BucketOutput) {
	s, pinned := c.settings, *spec
	if was := c.state.Delivery.Plan; was != nil {
		pinned.Prefix = was.Crawl.Output.Bucket.Prefix
	}
	c.state.Delivery.Plan = &v1alpha1.CrawlShardSpec{
		JobName: s.JobName, JobUID: s.JobUID, Index: s.Index, Shards: s.Shards, Run: s.Run,
		Crawl: v1alpha1.Crawl{Output: v1alpha1.Output{Bucket: &pinned}},
	}
}

// ship runs beside the loop, and so reads only what is committed.
func (c *Crawl) ship(ctx context.Context, plan *v1alpha1.CrawlShardSpec, secret map[string][]byte, s *shipment) error {
	spec, dir := plan.Crawl.Output.Bucket, c.options.Dir
	b, err := bucket.Open(ctx, spec.SecretRef.Name, secret)
	if err != nil {
		return err
	}
	defer b.Close()
	to := output.NewDestination(b, spec.Prefix, plan)
	if s.revision == 0 {
		if err := to.Upload(ctx, dir, output.Records, s.records); err != nil {
			return err
		}
		return to.Upload(ctx, dir, output.WARC, s.warc)
	}
	progress, err := c.readout.Progress()
	if err != nil {
		return err
	}
	s.revision, err = to.Complete(ctx, dir, output.Completion{
		Revision: s.revision, Counts: progress.Counts, Faults: progress.Faults, Records: s.records, WARC: s.warc,
		DeadLetters: func(w io.Writer) error { return c.readout.WriteDeadLetters(ctx, w) },
	})
	return err
}

func (c *Crawl) settleDelivery(s shipment, now time.Time) {
	d := &c.delivery
	d.cancel()
	switch {
	case s.err == nil:
		d.shipped, d.err, d.wait = &s, nil, 0
		if s.revision > 0 {
			c.state.Delivery.Revision, c.state.Delivery.Changes = s.revision, d.final
		}
	case !s.cancelled:
		d.err, d.wait = s.err, min(max(2*d.wait, firstUploadWait), longestUploadWait)
		d.retryAt = now.Add(d.wait)
	}
	d.busy, d.final = false, 0
}
