// Package daemon runs real servers for the length of a test: nginx, tinyproxy, SeaweedFS, Prometheus and Alertmanager.
// A test is skipped if the program that it needs is not on PATH.
package daemon

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"crawloperator.dev/operator/test/expect"
)

// Process is a server with a folder of its own.
type Process struct {
	// Address is the host and port at which it serves.
	Address string

	t            testing.TB
	program, dir string
	args         []string
	cmd          *exec.Cmd
}

// Need returns the path of a program, or skips the test.
func Need(t testing.TB, program string) string {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Skipf("%s is not on PATH", program)
	}
	return path
}

func newProcess(t testing.TB, address, program string, args ...string) *Process {
	t.Helper()
	p := &Process{Address: address, t: t, program: Need(t, program), dir: t.TempDir(), args: args}
	t.Cleanup(func() {
		p.Stop()
		if t.Failed() {
			output := p.read("output")
			t.Logf("the end of %s's output:\n%s", program, output[max(0, len(output)-2000):])
		}
	})
	return p
}

// Start runs the program, and returns once it accepts connections.
func (p *Process) Start() {
	p.t.Helper()
	output, err := os.Create(filepath.Join(p.dir, "output"))
	expect.OK(p.t, err)
	defer output.Close()
	cmd := exec.Command(p.program, p.args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, output, output
	expect.OK(p.t, cmd.Start())
	p.cmd = cmd
	p.await(func() error {
		conn, err := net.Dial("tcp", p.Address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
}

// Stop kills the program. Its folder stays for the next Start.
func (p *Process) Stop() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // it may have ended by itself
		_ = p.cmd.Wait()
		p.cmd = nil
	}
}

func (p *Process) await(ready func() error) {
	p.t.Helper()
	var err error
	if !expect.Until(func() bool { err = ready(); return err == nil }) {
		p.t.Fatalf("%s did not start: %v", p.program, err)
	}
}

func (p *Process) write(name string, content []byte) {
	p.t.Helper()
	expect.OK(p.t, os.WriteFile(filepath.Join(p.dir, name), content, 0o600))
}

func (p *Process) read(name string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	expect.OK(p.t, err)
	return string(content)
}

// freeAddresses holds each port until it has them all, so that they differ.
func freeAddresses(t testing.TB, host string, n int) []*net.TCPAddr {
	t.Helper()
	addresses := make([]*net.TCPAddr, n)
	for i := range addresses {
		l, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
		expect.OK(t, err)
		defer l.Close()
		addresses[i] = l.Addr().(*net.TCPAddr)
	}
	return addresses
}
