package certs

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"time"
)

// The files for sites. They have an authority of their own, since a member's certificate lets its holder
// ask any node for anything. One folder can hold these beside a member's.
const (
	SiteAuthorityFile    = "site-ca.pem"
	SiteAuthorityKeyFile = "site-ca-key.pem"
	CoordinatorFile      = "coordinator.pem"
	CoordinatorKeyFile   = "coordinator-key.pem"
	SiteFile             = "site.pem"
	SiteKeyFile          = "site-key.pem"
)

// CoordinatorName stands in the certificate that a coordinator shows to sites, in place of a host name.
const CoordinatorName = "coordinator.gaggle.invalid"

var (
	siteAuthority = pairFiles{SiteAuthorityFile, SiteAuthorityKeyFile}

	// Only a coordinator's certificate is for a server, and only a site's for a client, so neither can pose as the other.
	asCoordinator = role{
		authority: siteAuthority, own: pairFiles{CoordinatorFile, CoordinatorKeyFile}, dnsName: CoordinatorName,
		uses: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, command: coordinatorCommand, authorityCommand: coordinatorCommand,
	}
	asSite = role{
		authority: siteAuthority, own: pairFiles{SiteFile, SiteKeyFile},
		uses: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}, command: "gaggle certs DIR --site ID --ca DIR", authorityCommand: coordinatorCommand,
	}
)

const coordinatorSubject, coordinatorCommand = "gaggle coordinator", "gaggle certs DIR --coordinator"

// CreateForSites writes a new authority for sites, and a coordinator's certificate, to dir. It overwrites nothing.
func CreateForSites(dir string, lifetime time.Duration) error {
	return asCoordinator.create(dir, "gaggle site authority", coordinatorSubject, lifetime)
}

// AddCoordinator is [AddMember] for a further coordinator of the same sites.
func AddCoordinator(dir, authorityDir string, lifetime time.Duration) (expires time.Time, err error) {
	return asCoordinator.add(dir, authorityDir, coordinatorSubject, lifetime)
}

// AddSite is [AddMember] for a site, whose id is the certificate's common name.
func AddSite(dir, authorityDir, id string, lifetime time.Duration) (expires time.Time, err error) {
	return asSite.add(dir, authorityDir, id, lifetime)
}

// LoadCoordinator is [Load] for the files that a coordinator shows to sites.
func LoadCoordinator(dir string) (tls.Certificate, *x509.CertPool, error) {
	return asCoordinator.load(dir)
}

// LoadSite is [Load] for a site's files.
func LoadSite(dir string) (tls.Certificate, *x509.CertPool, error) { return asSite.load(dir) }

// Holds reports whether a folder has one of the files that this package names.
func Holds(dir, file string) bool {
	_, err := os.Stat(filepath.Join(dir, file))
	return err == nil
}
