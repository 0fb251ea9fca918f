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
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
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

// pairFiles name a certificate and its key.
type pairFiles struct{ certificate, key string }

// A role is what a certificate lets its holder be.
type role struct {
	authority, own pairFiles
	// dnsName is "" for a role that is never a server.
	dnsName string
	uses    []x509.ExtKeyUsage
	// command makes the files, and authorityCommand the authority.
	command, authorityCommand string
}

var asMember = role{
	authority: pairFiles{AuthorityFile, AuthorityKeyFile}, own: pairFiles{MemberFile, MemberKeyFile}, dnsName: MemberName,
	uses:    []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	command: "gaggle certs DIR", authorityCommand: "gaggle certs DIR",
}

const memberSubject = "gaggle cluster member"

// Create writes a new authority and a member's certificate to dir. It overwrites nothing.
func Create(dir string, lifetime time.Duration) error {
	return asMember.create(dir, "gaggle cluster authority", memberSubject, lifetime)
}

// AddMember writes to dir a further member's files, signed by the authority in
// authorityDir. It overwrites nothing. The certificate expires with the authority at the latest.
func AddMember(dir, authorityDir string, lifetime time.Duration) (expires time.Time, err error) {
	return asMember.add(dir, authorityDir, memberSubject, lifetime)
}

func (r role) create(dir, authoritySubject, subject string, lifetime time.Duration) error {
	authority, err := issue(&x509.Certificate{
		Subject:        pkix.Name{CommonName: authoritySubject},
		KeyUsage:       x509.KeyUsageCertSign,
		IsCA:           true,
		MaxPathLenZero: true,
	}, nil, lifetime)
	if err != nil {
		return err
	}
	holder, err := r.issue(authority, subject, lifetime)
	if err != nil {
		return err
	}
	return writeNew(dir, slices.Insert(r.files(authority, holder), 1, file{r.authority.key, authority.keyPEM, private}))
}

func (r role) add(dir, authorityDir, subject string, lifetime time.Duration) (expires time.Time, err error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(authorityDir, r.authority.certificate), filepath.Join(authorityDir, r.authority.key))
	if errors.Is(err, fs.ErrNotExist) {
		return expires, fmt.Errorf("cannot read the authority in %s: %w; name the folder that `%s` wrote", authorityDir, err, r.authorityCommand)
	} else if err != nil {
		return expires, fmt.Errorf("cannot read the authority in %s: %w", authorityDir, err)
	}
	if end := pair.Leaf.NotAfter; time.Now().After(end) {
		return expires, fmt.Errorf("the authority in %s expired on %s; `gaggle certs DIR` makes a new one", authorityDir, end.Format(time.DateOnly))
	}
	authority := &identity{certificate: pair.Leaf, key: pair.PrivateKey.(crypto.Signer)}
	holder, err := r.issue(authority, subject, lifetime)
	if err != nil {
		return expires, err
	}
	return holder.certificate.NotAfter, writeNew(dir, r.files(authority, holder))
}

// files are all that a holder needs.
func (r role) files(authority, holder *identity) []file {
	return []file{
		{r.authority.certificate, authority.certificatePEM(), public},
		{r.own.certificate, holder.certificatePEM(), public},
		{r.own.key, holder.keyPEM, private},
	}
}

type identity struct {
	certificate *x509.Certificate
	key         crypto.Signer
	keyPEM      []byte
}

func (id *identity) certificatePEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.certificate.Raw})
}

func (r role) issue(authority *identity, subject string, lifetime time.Duration) (*identity, error) {
	return issue(&x509.Certificate{
		Subject:     pkix.Name{CommonName: subject},
		DNSNames:    strings.Fields(r.dnsName),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: r.uses,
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
