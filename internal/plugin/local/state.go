package local

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
)

const (
	stateKind   = "crawloperator.dev/LocalRun"
	stateFormat = 1
)

// State is what a folder remembers between invocations.
type State struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	// Job and Policy are those of the last invocation. The job's UID was made up at the first.
	Job    *api.CrawlJob       `json:"job"`
	Policy api.RetryPolicySpec `json:"policy"`
	// Run is the number of the current run.
	Run int32 `json:"run"`
	// RunIDs and RedriveIDs have been seen, and never fire again.
	RunIDs     []string `json:"runIDs,omitempty"`
	RedriveIDs []string `json:"redriveIDs,omitempty"`
	// Redrives are the current run's.
	Redrives []api.Redrive `json:"redrives,omitempty"`
	// RedriveQueued is set while a redrive awaits the next invocation.
	RedriveQueued bool `json:"redriveQueued,omitempty"`
	// Spent is how much of the deadline the current run has used. Time between invocations is free.
	Spent metav1.Duration `json:"spent"`
}

func newState(job *api.CrawlJob) *State {
	job = job.DeepCopy()
	job.UID = uuid.NewUUID()
	return &State{Kind: stateKind, Format: stateFormat, Job: job}
}

// adopt takes in the manifests of a new invocation.
func (s *State) adopt(job *api.CrawlJob, policy *api.RetryPolicySpec, fresh bool) {
	s.Job.Spec, s.Policy, s.RedriveQueued = job.Spec, *policy, false
	if newID := firstSight(&s.RunIDs, job.Spec.RunID); newID || fresh || s.Run == 0 {
		s.Run++
		s.Redrives, s.Spent.Duration = nil, 0
	}
	if job.Spec.Redrive != nil {
		s.redrive(*job.Spec.Redrive)
	}
}

func (s *State) redrive(r api.Redrive) {
	if firstSight(&s.RedriveIDs, r.ID) {
		s.Redrives = append(s.Redrives, r)
	}
}

func firstSight(seen *[]string, id string) bool {
	if id == "" || slices.Contains(*seen, id) {
		return false
	}
	*seen = append(*seen, id)
	return true
}

// plan gives all of the current run to one shard.
func (s *State) plan(now time.Time) *api.CrawlShardSpec {
	p := plan.ForShard(s.Job, &s.Policy, s.Run)
	p.Redrives = s.Redrives
	spec := s.Job.Spec.WithDefaults()
	if spec.Deadline != nil {
		p.Deadline = new(metav1.NewTime(now.Add(spec.Deadline.Duration - s.Spent.Duration)))
	}
	if spec.RunHistoryLimit != nil {
		p.OldestRun = max(s.Run-*spec.RunHistoryLimit, 0)
	}
	return &p
}

// Redrive queues a redrive for the folder's next invocation.
func (f Folder) Redrive(ctx context.Context, r api.Redrive) error {
	if _, err := f.Load(); err != nil { // Leave no lock file in a folder that is not ours.
		return err
	}
	lock, err := f.lockForWriting(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	s, err := f.Load()
	if err != nil {
		return err
	}
	s.redrive(r)
	s.RedriveQueued = true
	return f.save(s)
}
