package datadir

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"

	"github.com/seedlog/seedlog/internal/platform/files"
	"github.com/seedlog/seedlog/internal/verify/trust"
)

// certificateFile is a copy of the TLS certificate that logd last served.
const certificateFile = "served.crt"

// SetPolicy replaces the folder's policy.
func (f *Folder) SetPolicy(text []byte) error {
	policy, err := trust.ParsePolicy(text)
	if err != nil || bytes.Equal(text, f.PolicyText) {
		return err
	}
	f.Policy, f.PolicyText = policy, text
	return files.Write(f.Path(PolicyFile), text, files.Public)
}

// KeepCertificate lets the folder's own commands trust the running log, whoever signed its certificate.
func (f *Folder) KeepCertificate(leaf *x509.Certificate) error {
	return files.Write(f.Path(certificateFile), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: leaf.Raw}), files.Public)
}

// Transport reaches the folder's running log. It trusts the kept certificate beside the system's.
func (o Options) Transport() http.RoundTripper {
	kept, err := os.ReadFile(o.Path(certificateFile))
	if err != nil {
		return http.DefaultTransport
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM(kept)
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return transport
}
