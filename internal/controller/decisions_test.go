package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	api "crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/job/plan"
	"crawloperator.dev/operator/internal/kube/fetcherpod"
)

var noon = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func reportedShard(progress api.Progress) *shard {
	progress.Run = 1
	return &shard{
		name: "prices-0", claim: &corev1.PersistentVolumeClaim{},
		object: &api.CrawlShard{Spec: api.CrawlShardSpec{Run: 1}, Status: api.CrawlShardStatus{Progress: progress}},
	}
}

// viewOf returns a view at noon of a first run that began an hour ago.
func viewOf(shards ...*shard) *view {
	job := &api.CrawlJob{ObjectMeta: metav1.ObjectMeta{Generation: 1}, Status: api.CrawlJobStatus{
		ObservedGeneration: 1, Run: 1, Runs: []api.RunStatus{{Run: 1, Shards: int32(len(shards))}},
		Clock: &api.RunClock{StartTime: metav1.NewTime(noon.Add(-time.Hour))},
	}}
	return &view{
		job: job, spec: job.Spec.WithDefaults(), status: job.Status.DeepCopy(), shards: shards,
		now: noon, options: &Options{Now: func() time.Time { return noon }}, inputs: inputs{usable: true},
	}
}

func podIn(phase corev1.PodPhase, state corev1.ContainerState) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(noon)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{}}},
		Status: corev1.PodStatus{
			Phase: phase, ContainerStatuses: []corev1.ContainerStatus{{Name: fetcherpod.Container, State: state}},
		},
	}
}

func exited(code int32, reason string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason}}
}

func TestNextPodAction(t *testing.T) {
	pending, running := podIn(corev1.PodPending, corev1.ContainerState{}), podIn(corev1.PodRunning, corev1.ContainerState{})
	ended, ending := podIn(corev1.PodSucceeded, exited(0, "")), podIn(corev1.PodRunning, exited(0, ""))
	sidecar := ending.DeepCopy()
	sidecar.Status.ContainerStatuses = append(sidecar.Status.ContainerStatuses,
		corev1.ContainerStatus{Name: "mesh", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}})
	stuck := podIn(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}})
	leaving := running.DeepCopy()
	leaving.DeletionTimestamp = &metav1.Time{Time: noon}
	lease := func(d time.Duration) func(*shard) {
		return func(s *shard) {
			s.object.Annotations = map[string]string{api.AnnotationReadUntil: timestamp(noon.Add(d))}
		}
	}
	for name, test := range map[string]struct {
		progress api.Progress
		pod      *corev1.Pod
		setup    func(*shard)
		outdated bool
		want     podAction
	}{
		"never ran":             {want: startPod},
		"drained in mid-work":   {progress: working(1), pod: ended, want: startPod},
		"only a sidecar left":   {progress: working(1), pod: sidecar, want: startPod},
		"a sidecar stays on":    {progress: finished(1), pod: sidecar, want: stopPod},
		"phase not yet updated": {progress: finished(1), pod: ending, want: leavePod},
		"last pod still leaves": {progress: working(1), pod: leaving, want: leavePod},
		"idle, not due":         {progress: idle(noon.Add(time.Second)), pod: ended, want: leavePod},
		"idle, due":             {progress: idle(noon), pod: ended, want: startPod},
		"finished":              {progress: finished(1), pod: ended, outdated: true, want: leavePod},
		"finished and behind":   {progress: finished(1), setup: func(s *shard) { s.object.Generation++ }, want: startPod},
		"finished another run":  {progress: finished(1), setup: func(s *shard) { s.object.Status.Run = 0 }, want: startPod},
		"leased":                {progress: finished(1), setup: lease(time.Second), want: startPod},
		"lease over":            {progress: finished(1), setup: lease(0), pod: stuck, want: stopPod},
		"done before Running":   {progress: finished(1), pod: pending, want: leavePod},
		"about to exit":         {progress: finished(1), pod: running, outdated: true, want: leavePod},
		"outdated":              {progress: working(1), pod: running, outdated: true, want: replacePod},
		"backing off":           {setup: func(s *shard) { s.restarts.NotBefore = noon.Add(time.Second) }, want: leavePod},
		"given up":              {setup: func(s *shard) { s.restarts.Crashes = maxCrashes }, want: leavePod},
		"suspended":             {setup: func(s *shard) { s.object.Spec.Suspend = true }, pod: stuck, want: stopPod},
		"no claim":              {setup: func(s *shard) { s.claim = nil }, want: leavePod},
	} {
		s := reportedShard(test.progress)
		s.pod = test.pod
		if test.setup != nil {
			test.setup(s)
		}
		if got := viewOf(s).nextPodAction(s, test.outdated); got != test.want {
			t.Errorf("%s: action %d, want %d", name, got, test.want)
		}
	}
}

func reasonOf(p *problem) string {
	if p == nil {
		return ""
	}
	return p.reason
}

func TestCrashOf(t *testing.T) {
	evicted, preempted := podIn(corev1.PodFailed, exited(137, "Error")), podIn(corev1.PodFailed, exited(137, "Error"))
	evicted.Status.Reason = "Evicted"
	preempted.Status.Conditions = []corev1.PodCondition{{Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue}}
	for name, test := range map[string]struct {
		pod  *corev1.Pod
		want string
	}{
		"clean exit":  {podIn(corev1.PodSucceeded, exited(0, "Completed")), ""},
		"evicted":     {evicted, ""},
		"preempted":   {preempted, ""},
		"node reboot": {podIn(corev1.PodFailed, exited(137, "ContainerStatusUnknown")), ""},
		"error":       {podIn(corev1.PodFailed, exited(2, "Error")), reasonFetcherCrashing},
		"init failed": {podIn(corev1.PodFailed, corev1.ContainerState{}), reasonFetcherCrashing},
		"OOM":         {podIn(corev1.PodFailed, exited(137, "OOMKilled")), reasonOutOfMemory},
	} {
		if got := reasonOf(crashOf(test.pod)); got != test.want {
			t.Errorf("%s: %q, want %q", name, got, test.want)
		}
	}
}

func TestWaitsBecomeProblemsInTime(t *testing.T) {
	waiting := func(reason string) *corev1.Pod {
		return podIn(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}})
	}
	quiet := podIn(corev1.PodRunning, corev1.ContainerState{})
	quiet.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(noon)},
	}
	for _, test := range []struct {
		pod   *corev1.Pod
		after time.Duration
		want  string
	}{
		{waiting("ImagePullBackOff"), 0, reasonImageUnavailable},
		{waiting("CreateContainerConfigError"), 0, reasonPodNotStarting},
		{waiting("ContainerCreating"), startingPatience, reasonPodNotStarting},
		{quiet, nodePatience, reasonNodeLost},
	} {
		s := reportedShard(working(1))
		s.pod = test.pod
		s.problem = s.diagnose("prices")
		v := viewOf(s)
		if early := v.problemOf(s) != nil; v.sleep() != test.after || early != (test.after == 0) {
			t.Errorf("%s: a problem at once: %v; sleeps %v", test.want, early, v.sleep())
		}
		v.now = noon.Add(test.after)
		if got := reasonOf(v.problemOf(s)); got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestTheNextAttemptIsTheFirstOfAnyIdleShard(t *testing.T) {
	in := func(d time.Duration) *shard { return reportedShard(idle(noon.Add(d))) }
	v := viewOf(in(2*time.Hour), in(time.Hour), reportedShard(finished(1)), in(3*time.Hour))
	if got := v.nextAttempt(); got == nil || !got.Time.Equal(noon.Add(time.Hour)) {
		t.Errorf("next attempt at %v", got)
	}
}

func TestFollowSchedule(t *testing.T) {
	hourly := func(t time.Time) time.Time { return t.Truncate(time.Hour).Add(time.Hour) }
	for name, test := range map[string]struct {
		stored, want time.Duration
		due          bool
	}{
		"not yet":                 {time.Hour, time.Hour, false},
		"on the tick":             {0, 0, true},
		"missed":                  {-5 * time.Hour, -5 * time.Hour, true},
		"a past schedule's tick":  {-time.Minute, time.Hour, false},
		"a later schedule's tick": {9 * time.Hour, time.Hour, false},
	} {
		v := viewOf()
		v.status.NextRunTime = &metav1.Time{Time: noon.Add(test.stored)}
		if due := v.followSchedule(hourly); due != test.due || v.status.NextRunTime.Sub(noon) != test.want {
			t.Errorf("%s: due %v, next at %v", name, due, v.status.NextRunTime)
		}
	}
}

func TestEditAfterAnUnseenFinishGetsANewDeadline(t *testing.T) {
	v := viewOf(reportedShard(finished(1)))
	v.job.Spec.URLs, v.spec.Deadline = []string{"https://shop.example/new"}, &metav1.Duration{Duration: time.Minute}
	v.planShards()
	if got := v.shards[0].newPlan.Deadline; !got.Time.Equal(noon.Add(time.Minute)) {
		t.Errorf("deadline %v", got)
	}
}

func TestRememberKeepsTheIDThatTheJobCarries(t *testing.T) {
	var seen []string
	id := func(n int) string { return strings.Repeat("<", 1000) + fmt.Sprint(n) }
	for n := range 3 * maxSeenIDs {
		seen = remember(seen, "from-git", id(n))
	}
	if len(seen) != maxSeenIDs || len(encode(seen)) > 2<<10 || seen[0] != "from-git" ||
		plan.Unseen(seen, id(3*maxSeenIDs-2)) || !plan.Unseen(seen, id(0)) {
		t.Errorf("seen: %q", seen)
	}
}

func TestChildNamesAreHostNames(t *testing.T) {
	for _, name := range []string{"a", "a.b", strings.Repeat("a", 253), strings.Repeat("a", 50) + "-b", strings.Repeat("a.", 126) + "a"} {
		got := childName(&api.CrawlJob{ObjectMeta: metav1.ObjectMeta{Name: name, UID: "1"}}, 63)
		if faults := validation.IsDNS1123Label(got); len(faults) > 0 {
			t.Errorf("%s: %v", got, faults)
		}
	}
}
