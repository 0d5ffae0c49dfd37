package main

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
)

// One of librdkafka's settings, from the file that $DRIVER_SETTINGS names. Besides those there is "tokenauth",
// which makes SCRAM's name and password those of a delegation token.
func setting(name string) string {
	if path := os.Getenv("DRIVER_SETTINGS"); path != "" {
		for line := range strings.Lines(string(must(os.ReadFile(path)))) {
			if value, found := strings.CutPrefix(line, name+"="); found {
				return strings.TrimSpace(value)
			}
		}
	}
	return ""
}

// Nil without TLS.
func tlsConfig() *tls.Config {
	if !strings.HasSuffix(setting("security.protocol"), "SSL") {
		return nil
	}
	config := &tls.Config{RootCAs: x509.NewCertPool()}
	config.RootCAs.AppendCertsFromPEM(must(os.ReadFile(setting("ssl.ca.location"))))
	if certificate := setting("ssl.certificate.location"); certificate != "" {
		own := must(tls.LoadX509KeyPair(certificate, setting("ssl.key.location")))
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &own, nil }
	}
	return config
}

// The Go clients leave it to their user to get one.
func bearerToken() string {
	return setting("sasl.oauthbearer.config")
}

func kerberosPrincipal() (name, realm string) {
	name, realm, _ = strings.Cut(setting("sasl.kerberos.principal"), "@")
	return name, realm
}
