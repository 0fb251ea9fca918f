// Package certs makes and reads the files for mutual TLS within one cluster.
//
// A cluster has an authority of its own, and a certificate from it means
// "member", whatever the address. So nodes can move without new files.
package certs

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"time"
)

// The files in a folder of certificates. Members need all but AuthorityKeyFile.
const (
	AuthorityFile    = "ca.pem"
	AuthorityKeyFile = "ca-key.pem"
	MemberFile       = "node.pem"
	MemberKeyFile    = "node-key.pem"
)

// MemberName stands in every member's certificate in place of a host name.
const MemberName = "node.gaggle.invalid"

// clockSlack lets a machine whose clock is behind use new files at once.
const clockSlack = 24 * time.Hour

// Create writes a new authority and a member's certificate to dir. It overwrites nothing.
func Create(dir string, lifetime time.Duration) error {
	authority, err := issue(&x509.Certificate{
		Subject:        pkix.Name{CommonName: "gaggle cluster authority"},
		KeyUsage:       x509.KeyUsageCertSign,
		IsCA:           true,
		MaxPathLenZero: true,
	}, nil, lifetime)
	if err != nil {
		return err
	}
	member, err := issueMember(authority, lifetime)
	if err != nil {
		return err
	}
	return writeNew(dir, []file{
		{AuthorityFile, authority.certificatePEM(), public},
		{AuthorityKeyFile, authority.keyPEM, private},
		{MemberFile, member.certificatePEM(), public},
		{MemberKeyFile, member.keyPEM, private},
	})
}

// AddMember writes to dir a further member's files, signed by the authority in
// authorityDir. It overwrites nothing. The certificate expires with the authority at the latest.
func AddMember(dir, authorityDir string, lifetime time.Duration) (expires time.Time, err error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(authorityDir, AuthorityFile), filepath.Join(authorityDir, AuthorityKeyFile))
	if err != nil {
		return expires, fmt.Errorf("cannot read the authority in %s: %w", authorityDir, err)
	}
	if end := pair.Leaf.NotAfter; time.Now().After(end) {
		return expires, fmt.Errorf("the authority in %s expired on %s; `gaggle certs DIR` makes a new one", authorityDir, end.Format(time.DateOnly))
	}
	authority := &identity{certificate: pair.Leaf, key: pair.PrivateKey.(crypto.Signer)}
	member, err := issueMember(authority, lifetime)
	if err != nil {
		return expires, err
	}
	return member.certificate.NotAfter, writeNew(dir, []file{
		{AuthorityFile, authority.certificatePEM(), public},
		{MemberFile, member.certificatePEM(), public},
		{MemberKeyFile, member.keyPEM, private},
	})
}

type identity struct {
	certificate *x509.Certificate
	key         crypto.Signer
	keyPEM      []byte
}

func (id *identity) certificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.certificate.Raw})
}

func issueMember(authority *identity, lifetime time.Duration) (*identity, error) {
	return issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: "gaggle cluster member"},
		DNSNames:    []string{MemberName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, authority, lifetime)
}

// issue makes a key and its certificate. Without a signer, the key signs for itself.
func issue(template *x509.Certificate, signer *identity, lifetime time.Duration) (*identity, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	if signer == nil {
		signer = &identity{certificate: template, key: key}
	}
	now := time.Now()
	template.NotBefore, template.NotAfter, template.BasicConstraintsValid = now.Add(-clockSlack), now.Add(lifetime), true
	// Past its signer's end no peer would accept it, whatever it said.
	if template.NotAfter.After(signer.certificate.NotAfter) {
		template.NotAfter = signer.certificate.NotAfter
	}
	der, err := x509.CreateCertificate(rand.Reader, template, signer.certificate, key.Public(), signer.key)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return &identity{certificate, key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})}, nil
}
