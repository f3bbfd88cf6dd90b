package ledger_test

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"crawloperator.dev/operator/api/v1alpha1"
	"crawloperator.dev/operator/internal/engine/admit"
	"crawloperator.dev/operator/internal/engine/failure"
	"crawloperator.dev/operator/internal/engine/frontier"
	"crawloperator.dev/operator/internal/engine/store/ledger"
	"crawloperator.dev/operator/internal/engine/store/output"
	"crawloperator.dev/operator/test/expect"
)

// tinyMemory leaves room for few hosts, so that they are often read back.
const tinyMemory = 1 << 20

func open(t *testing.T, dir string) *ledger.Ledger {
	t.Helper()
	l, err := ledger.Open(dir, tinyMemory, 100)
	expect.OK(t, err)
	return l
}

// commit calls meanwhile before and after the write. Its changes belong to the next commit.
func commit(l *ledger.Ledger, meanwhile func()) error {
	c := l.BeginCommit()
	meanwhile()
	if err := c.Write(output.Ends{}); err != nil {
		return err
	}
	meanwhile()
	l.EndCommit(c)
	return l.Err()
}

// model is what a ledger should hold: each URL's state.
type model map[string]v1alpha1.URLState

// change does one random thing to both.
func (m model) change(l *ledger.Ledger, r *rand.Rand) {
	host := func() string { return fmt.Sprint("host", r.IntN(400)/(1+99*r.IntN(2))) }
	url := fmt.Sprint("\xff/", r.IntN(1500))
	id, _, known := l.Find(admit.KeyOf("", url, nil))
	if !known {
		m[url] = v1alpha1.URLPending
		l.Add(&ledger.Entry{Request: admit.Request{URL: url}, Attempts: ledger.Attempts{State: m[url]}}, admit.KeyOf("", url, nil), host())
		return
	}
	e := l.Entry(id)
	if queue := e.Place.Queue; queue != 0 && r.IntN(2) == 0 {
		e = l.Take(l.Hosts.Get(e.Place.Host), queue, r.Float64())
	}
	switch r.IntN(5) {
	case 0:
		delete(m, e.URL)
		l.Remove(e)
	case 1:
		m[e.URL] = v1alpha1.URLDeadLettered
		l.Finish(e, m[e.URL], failure.Cause{Category: v1alpha1.Server})
	default:
		e.State, m[e.URL] = v1alpha1.URLRetrying, v1alpha1.URLRetrying
		l.Enqueue(e, host(), frontier.Ready+frontier.Queue(r.IntN(2)), time.Unix(1+r.Int64N(5), 0))
	}
}

func (m model) count(states ...v1alpha1.URLState) (n int64) {
	for _, state := range m {
		if slices.Contains(states, state) {
			n++
		}
	}
	return n
}

func TestCommitsAreAllOrNothingAndQueuesHoldEachURLOnce(t *testing.T) {
	for seed := range uint64(5) {
		r, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
		l, now, committed := open(t, dir), model{}, model{}
		for range 30 {
			for range 300 {
				now.change(l, r)
			}
			if r.IntN(4) > 0 {
				committed = maps.Clone(now)
				expect.OK(t, commit(l, func() {
					for range 20 {
						now.change(l, r)
					}
				}))
			} else {
				expect.OK(t, l.Close())
				l, now = open(t, dir), maps.Clone(committed)
			}
		}
		want := v1alpha1.Counts{
			Total: int64(len(now)), Pending: now.count(v1alpha1.URLPending), Retrying: now.count(v1alpha1.URLRetrying),
			DeadLettered: now.count(v1alpha1.URLDeadLettered),
		}
		dead := slices.Collect(l.URLs(ledger.DeadLetters, 0))
		if got := l.Checkpoint.Report.Counts; got != want || int64(len(dead)) != want.DeadLettered {
			t.Fatalf("seed %d: counts %+v and %d dead letters, want %+v", seed, got, len(dead), want)
		}
		drain(t, l, now)
		if left := now.count(v1alpha1.URLPending, v1alpha1.URLRetrying); left > 0 {
			t.Fatalf("seed %d: %d URLs were in no queue", seed, left)
		}
		expect.OK(t, l.Close())
	}
}

// drain takes everything from every queue, and checks that retries come in the order of their times.
func drain(t *testing.T, l *ledger.Ledger, m model) {
	t.Helper()
	for n := range 400 {
		h := l.Hosts.Get(fmt.Sprint("host", n))
		for queue, length := range map[frontier.Queue]int64{frontier.Fresh: h.Backlog.Fresh, frontier.Ready: h.Backlog.Ready, frontier.Retry: h.Backlog.Retries} {
			for range length {
				due := h.Backlog.RetryDue
				e := l.Take(h, queue, 0)
				expect.OK(t, l.Err())
				if m[e.URL] != e.State || e.Finished() || h.Backlog.Retries > 0 && h.Backlog.RetryDue.Before(due) {
					t.Fatalf("took %+v, which should be %q", e, m[e.URL])
				}
				delete(m, e.URL)
			}
		}
	}
}

func TestParkedHostsWakeInOrderAndAgainAfterACrash(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir)
	for name, at := range map[string]int64{"late": 30, "first": 10, "moved": 5, "gone": 1} {
		l.Hosts.Park(l.Hosts.Get(name), time.Unix(at, 0))
	}
	l.Hosts.Park(l.Hosts.Get("moved"), time.Unix(20, 0))
	l.Hosts.Unpark(l.Hosts.Get("gone"))
	for range 2 {
		var woken []string
		for h := l.Hosts.Wake(time.Unix(25, 0)); h != nil; h = l.Hosts.Wake(time.Unix(25, 0)) {
			woken = append(woken, h.Name)
		}
		if next, _ := l.Hosts.NextWake(); !slices.Equal(woken, []string{"first", "moved"}) || next.Unix() != 30 {
			t.Errorf("woke %v, and the next is at %d", woken, next.Unix())
		}
		expect.OK(t, errors.Join(commit(l, func() {}), l.Close()))
		l = open(t, dir)
	}
	expect.OK(t, l.Close())
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	expect.OK(t, os.WriteFile(filepath.Join(dir, "format"), fmt.Appendln(nil, ledger.FormatVersion+1), 0o600))
	_, writing := ledger.Open(dir, tinyMemory, 100)
	_, reading := ledger.OpenStore(dir)
	if files, _ := os.ReadDir(dir); !errors.Is(writing, ledger.ErrNewerFormat) || !errors.Is(reading, ledger.ErrNewerFormat) || len(files) != 1 {
		t.Errorf("got %v and %v, and the folder has %v", writing, reading, files)
	}
}

func TestMissingStoreIsNotTakenForAnEmptyOne(t *testing.T) {
	dir := t.TempDir()
	if _, err := ledger.OpenStore(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an empty folder gives %v", err)
	}
	expect.OK(t, errors.Join(open(t, dir).Close(), os.RemoveAll(filepath.Join(dir, "ledger"))))
	if _, err := ledger.Open(dir, tinyMemory, 100); !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("a folder that lost its database gives %v", err)
	}
}
