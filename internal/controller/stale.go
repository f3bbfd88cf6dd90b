package controller

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// errStale means that the cache is behind the API server, and that the reconcile should be tried again.
var errStale = errors.New("the cache is behind")

// write is the manager's last write to an object.
type write struct {
	resourceVersion string
	time            time.Time
}

func (r *jobReconciler) wrote(o client.Object) {
	r.writes.put(o.GetUID(), write{o.GetResourceVersion(), r.options.Now()})
}

// behind reports whether a cached object predates the manager's own write to it. Old writes do not count,
// because versions go back when etcd is restored.
func (r *jobReconciler) behind(o client.Object) bool {
	last, found := r.writes.get(o.GetUID())
	if !found || r.options.Now().Sub(last.time) > time.Minute {
		return false
	}
	order, err := resourceversion.CompareResourceVersion(o.GetResourceVersion(), last.resourceVersion)
	return err == nil && order < 0
}
