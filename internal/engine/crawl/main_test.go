package crawl_test

import (
	"flag"
	"os"
	"sync"
	"testing"
	"testing/synctest"

	"crawloperator.dev/operator/test/site"
)

func TestMain(m *testing.M) {
	if os.Getenv(asChild) != "" {
		crawlUntilKilled()
	}
	// The tests mostly wait for the disk or the real clock, so more can run at once than there are cores.
	// The command line is parsed later, and overrides this.
	if err := flag.Set("test.parallel", "16"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var globalsMade sync.Once

// inBubble runs a test under the fake clock of testing/synctest. It must make its sites and jobs inside.
func inBubble(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	globalsMade.Do(func() { makeGlobals(t) })
	synctest.Test(t, test)
}

// makeGlobals has the engine keep a page's body, outside any bubble. Its compressor is global and makes a channel at
// its first use, and a channel that one bubble has made is fatal to any other.
func makeGlobals(t *testing.T) {
	j := newJob(t, prices, "", "http://shop.example/changed").on(site.InMemory(serve("/changed", site.Reply{Changed: true})))
	j.start().finish()
	j.stop()
}
