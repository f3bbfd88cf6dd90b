// Package controlplane starts a real API server and etcd, with this project's CRDs installed.
// It has no kubelet, scheduler or garbage collector.
package controlplane

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// startTimeout is long because test packages start their control planes side by side, often on few cores.
const startTimeout = 3 * time.Minute

// ControlPlane is a running API server.
type ControlPlane struct {
	// Config gives an administrator's access.
	Config *rest.Config
	// Kubectl is the path of a kubectl of the server's version.
	Kubectl string

	env *envtest.Environment
}

// Start starts a control plane, first fetching its programs if this machine lacks them.
func Start() (*ControlPlane, error) {
	root, err := RepositoryRoot()
	if err != nil {
		return nil, err
	}
	bin, err := programs()
	if err != nil {
		return nil, err
	}
	env := &envtest.Environment{
		BinaryAssetsDirectory: bin,
		// USE_EXISTING_CLUSTER must never point these tests at someone's current context.
		UseExistingCluster:       new(false),
		CRDDirectoryPaths:        []string{filepath.Join(root, "config", "crd", "bases")},
		ErrorIfCRDPathMissing:    true,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: startTimeout},
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  startTimeout,
	}
	// In a folder of envtest's own, the keys would not outlast a restart.
	server := env.ControlPlane.GetAPIServer()
	if server.CertDir, err = os.MkdirTemp("", "crawl-operator-keys-"); err != nil {
		return nil, err
	}
	server.Configure().
		// Hardened clusters enable this plugin, and it asks more of a controller's role.
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		// Otherwise a watch that is still open holds up Stop for a minute.
		Set("shutdown-watch-termination-grace-period", "1s")
	config, err := env.Start()
	if err != nil {
		_ = (&ControlPlane{env: env}).Stop() // whatever did start; the first error is the one that explains
		return nil, fmt.Errorf("starting the control plane from %s: %w", bin, err)
	}
	return &ControlPlane{Config: config, Kubectl: filepath.Join(bin, "kubectl"), env: env}, nil
}

// Kubeconfig returns Config as the contents of a kubeconfig file.
func (c *ControlPlane) Kubeconfig() []byte { return c.env.KubeConfig }

// Stop ends the servers and removes their data.
func (c *ControlPlane) Stop() error {
	return errors.Join(c.env.Stop(), os.RemoveAll(c.env.ControlPlane.APIServer.CertDir))
}

// Interrupt stops the API server, and after the pause starts it again with the same address, keys and data.
func (c *ControlPlane) Interrupt(pause time.Duration) error {
	server := c.env.ControlPlane.APIServer
	if err := server.Stop(); err != nil {
		return err
	}
	time.Sleep(pause)
	return server.Start()
}

// RepositoryRoot returns the folder of the module that the working directory is in.
func RepositoryRoot() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the repository with go env: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
}
