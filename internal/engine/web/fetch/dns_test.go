package fetch

import (
	"context"
	"encoding/binary"
	"net"
	"os"
	"strings"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

// TestMain makes sure that no test can leave this machine: there is no egress proxy, and names are resolved here.
func TestMain(m *testing.M) {
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		_ = os.Unsetenv(name)
		_ = os.Unsetenv(strings.ToLower(name))
	}
	net.DefaultResolver.PreferGo = true
	net.DefaultResolver.Dial = func(context.Context, string, string) (net.Conn, error) {
		client, server := net.Pipe()
		go answerDNS(server)
		return client, nil
	}
	m.Run()
}

// answerDNS puts every name under example.com on loopback, fails for broken.example and knows no other.
func answerDNS(c net.Conn) {
	defer c.Close()
	packet := make([]byte, 1024)
	n, _ := c.Read(packet)
	var m dnsmessage.Message
	if n < 2 || m.Unpack(packet[2:n]) != nil {
		return
	}
	q := m.Questions[0]
	m.Response, m.RecursionAvailable, m.Additionals = true, true, nil
	switch name := q.Name.String(); {
	case strings.HasPrefix(name, "broken.example."):
		m.RCode = dnsmessage.RCodeServerFailure
	case !strings.HasSuffix(name, ".example.com."):
		m.RCode = dnsmessage.RCodeNameError
	case q.Type == dnsmessage.TypeA:
		m.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: q.Name, Class: q.Class},
			Body:   &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}},
		}}
	}
	answer, _ := m.Pack()
	_, _ = c.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(answer))), answer...))
}
