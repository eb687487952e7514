//go:build unix

package postgres_test

import (
	"crypto/tls"
	"io"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/seedlog/seedlog/internal/log/postgres"
	"github.com/seedlog/seedlog/internal/log/storetest"
)

func TestTheOptionsOfLibpqAreTaken(t *testing.T) {
	cluster := storetest.Cluster(t)
	url := cluster.Database(t)
	created(t, url)
	_, port, _ := net.SplitHostPort(cluster.Address)
	for _, variant := range []string{
		url + "&keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=5000",
		url + "&keepalives=0&gssencmode=disable&sslcompression=0&load_balance_hosts=random&requiressl=0",
		url + "&ssl_min_protocol_version=TLSv1.2&ssl_max_protocol_version=TLSv1.3&options=-c%20work_mem%3D8MB",
		url + "&application_name=logd@casino.example",
		url + "&fallback_application_name=fallback",
		strings.Replace(url, "127.0.0.1", "database.invalid", 1) + "&hostaddr=127.0.0.1",
		strings.Replace(url, cluster.Address, "", 1) + "&hostaddr=127.0.0.1&port=" + port,
	} {
		holds(t, open(t, variant), "empty")
	}
	must(t, cluster.Await("EXISTS (SELECT FROM pg_stat_activity WHERE application_name = 'fallback')"))
}

func TestAnOptionThatCannotBeKeptIsNamed(t *testing.T) {
	url := storetest.Cluster(t).Database(t)
	for _, option := range []string{
		"gssencmode=require", "requiressl=1", "sslcrl=revoked.pem", "requirepeer=postgres", "keepalives_idle=soon",
		"ssl_min_protocol_version=SSLv3", "ssl_max_protocol_version=TLSv1.1", "hostaddr=127.0.0.1,127.0.0.2", "hostaddr=localhost",
	} {
		name, _, _ := strings.Cut(option, "=")
		_, err := postgres.Open(t.Context(), url+"&"+option)
		storetest.Refused(t, err, "the option "+name)
	}
}

func TestTheLeastVersionOfTLSIsKept(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	offered := make(chan []uint16, 1)
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		_, _ = io.ReadFull(conn, make([]byte, 8)) // the request for TLS
		_, _ = conn.Write([]byte("S"))
		_ = tls.Server(conn, &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			offered <- hello.SupportedVersions
			return nil, io.EOF
		}}).Handshake()
	}()
	_, err = postgres.Open(t.Context(), "postgres://"+listener.Addr().String()+"/log?sslmode=require&ssl_min_protocol_version=TLSv1.3")
	storetest.Refused(t, err, "tls")
	if versions := <-offered; !slices.Equal(versions, []uint16{tls.VersionTLS13}) {
		t.Errorf("the client offered the versions %x", versions)
	}
}
