package controlplane

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"crawloperator.dev/operator/test/expect"
)

func TestLibrariesPrintNothingEvenAfterASlowStart(t *testing.T) {
	captured, err := os.Create(filepath.Join(t.TempDir(), "stderr"))
	expect.OK(t, err)
	defer captured.Close()
	stderr := os.Stderr
	os.Stderr = captured
	defer func() { os.Stderr = stderr }()

	later := time.Now().Add(time.Hour)
	synctest.Test(t, func(*testing.T) {
		time.Sleep(time.Until(later))
		log.Log.Info("starting the control plane")
		klog.Error("the watch ended")
	})
	printed, err := os.ReadFile(captured.Name())
	expect.OK(t, err)
	expect.Equal(t, "standard error", string(printed), "")
}
