package daemon

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crawloperator.dev/operator/test/certificate"
	"crawloperator.dev/operator/test/expect"
)

// Nginx serves one folder at two origins.
type Nginx struct {
	// Plain is HTTP/1.1 with no compression. Secure is HTTP/2 with TLS and gzip.
	Plain, Secure string
	// Certificate is Secure's, in PEM. It is signed by itself.
	Certificate string

	process *Process
}

// Access is a line of nginx's log.
type Access struct {
	Path, Protocol, Type, Encoding string
	Status                         int `json:",string"`
}

const nginxConfig = `
daemon off; master_process off; pid nginx.pid;
events {}
http {
  client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
  types { text/html html; text/css css; text/plain txt; image/png png; }
  default_type application/octet-stream;
  log_format fields escape=json '{"path": "$request_uri", "protocol": "$server_protocol", "status": "$status",'
    ' "type": "$sent_http_content_type", "encoding": "$sent_http_content_encoding"}';
  access_log access.log fields;
  root %s;
  server { listen %s; location = /_log { access_log off; return 200; } }
  server { listen %s ssl http2; ssl_certificate tls.crt; ssl_certificate_key tls.key; gzip on; }
}`

// StartNginx serves root at the IP address host. It skips the test if there is no such folder.
func StartNginx(t testing.TB, host, root string) *Nginx {
	t.Helper()
	if _, err := os.Stat(root); err != nil {
		t.Skip(err)
	}
	addresses := freeAddresses(t, host, 2)
	plain, secure := addresses[0].String(), addresses[1].String()
	p := newProcess(t, secure, "nginx", "-p", ".", "-c", "nginx.conf", "-e", "stderr")
	cert, key, err := certificate.SelfSigned(addresses[1].IP, true)
	expect.OK(t, err)
	p.write("tls.crt", cert)
	p.write("tls.key", key)
	p.write("nginx.conf", fmt.Appendf(nil, nginxConfig, root, plain, secure))
	p.Start()
	return &Nginx{Plain: "http://" + plain, Secure: "https://" + secure, Certificate: string(cert), process: p}
}

// TakeLog returns the requests since the last call.
func (n *Nginx) TakeLog() []Access {
	t := n.process.t
	t.Helper()
	// nginx logs a request after answering it. It has one thread, so one more answer means that the log is whole.
	response, err := http.Get(n.Plain + "/_log")
	expect.OK(t, err)
	expect.OK(t, response.Body.Close())
	var log []Access
	for line := range strings.Lines(n.process.read("access.log")) {
		var a Access
		expect.OK(t, json.Unmarshal([]byte(line), &a))
		log = append(log, a)
	}
	expect.OK(t, os.Truncate(filepath.Join(n.process.dir, "access.log"), 0))
	return log
}
