package controlplane

import (
	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Kubernetes' libraries log through two global loggers, and neither suits a demo or a test when it is left unset.
// controller-runtime prints a stack trace if it is first used more than 30 seconds after the program starts, as
// after a slow download. klog reports each watch that ends when the API server stops. Failures come back as errors.
func init() {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
}
