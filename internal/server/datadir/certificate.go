package datadir

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"

	"github.com/seedlog/seedlog/internal/platform/files"
)

// certificateFile is a copy of the TLS certificate that logd last served.
const certificateFile = "served.crt"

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
