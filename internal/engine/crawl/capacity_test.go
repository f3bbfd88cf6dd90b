package crawl

import "testing"

func TestLimitsFitTheCapacity(t *testing.T) {
	const pod, plenty = 512 << 20, 1 << 20
	for name, c := range map[string]struct {
		capacity    capacity
		concurrency int
		want        requestLimits
	}{
		"a default pod":             {capacity{pod, plenty}, 0, requestLimits{256, 2304, 1024}},
		"a small pod":               {capacity{pod / 4, plenty}, 0, requestLimits{64, 576, 256}},
		"1,024 files":               {capacity{pod, 1024}, 0, requestLimits{256, 346, 172}},
		"256 files":                 {capacity{pod, 256}, 0, requestLimits{60, 60, 30}},
		"hardly any files":          {capacity{pod, 64}, 0, requestLimits{1, 1, 1}},
		"the job's own":             {capacity{pod, plenty}, 3, requestLimits{3, 3, 16}},
		"the job's own, above ours": {capacity{pod, plenty}, 5000, requestLimits{5000, 5000, 1024}},
		"the job's own, 256 files":  {capacity{pod, 256}, 256, requestLimits{60, 60, 30}},
	} {
		if got := c.capacity.limits(c.concurrency); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
