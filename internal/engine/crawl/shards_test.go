package crawl_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"crawloperator.dev/operator/test/site"
)

func TestShardsSplitTheSitesBetweenThem(t *testing.T) {
	t.Parallel()
	inBubble(t, func(t *testing.T) {
		lines := []string{"no URL"}
		for n := range 40 {
			lines = append(lines, numbered(fmt.Sprintf("http://shop%d.example/p/", n), 3)...)
		}
		var all []string
		for index := range int32(4) {
			j := newJob(t, "", "", lines...).on(site.InMemory())
			j.plan.Index, j.plan.Shards = index, 4
			// A shard has whole sites, and the first also has the bad line.
			if total := j.start().finish().Counts.Total; total < 9 || total/3*3+int64(1-min(index, 1)) != total {
				t.Errorf("shard %d has %d URLs", index, total)
			}
			all = slices.AppendSeq(all, maps.Keys(j.outcomes()))
		}
		slices.Sort(all)
		if slices.Sort(lines); !slices.Equal(all, lines) {
			t.Errorf("the shards have %v", all)
		}
	})
}
