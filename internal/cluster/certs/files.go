package certs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	public  fs.FileMode = 0o644
	private fs.FileMode = 0o600
)

type file struct {
	name    string
	content []byte
	mode    fs.FileMode
}

// writeNew writes all of the files or none: half a set would block the next try.
func writeNew(dir string, files []file) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for i, f := range files {
		if err := f.create(dir); err != nil {
			for _, written := range files[:i] {
				os.Remove(filepath.Join(dir, written.name))
			}
			return err
		}
	}
	return nil
}

func (f file) create(dir string) error {
	path := filepath.Join(dir, f.name)
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and keys and certificates are never overwritten; name a new folder", path)
	} else if err != nil {
		return err
	}
	_, err = out.Write(f.content)
	if err = errors.Join(err, out.Sync(), out.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

// Load reads a member's files, and checks now what would otherwise fail in every handshake.
func Load(dir string) (member tls.Certificate, authority *x509.CertPool, err error) {
	return asMember.load(dir)
}

func (r role) load(dir string) (holder tls.Certificate, authority *x509.CertPool, err error) {
	authorityPEM, err := os.ReadFile(filepath.Join(dir, r.authority.certificate))
	if err == nil {
		holder, err = tls.LoadX509KeyPair(filepath.Join(dir, r.own.certificate), filepath.Join(dir, r.own.key))
	}
	if errors.Is(err, fs.ErrPermission) {
		return holder, nil, fmt.Errorf("cannot read the TLS files in %s (%w); give that folder to the user who runs gaggle, and let them enter the folders above it", dir, err)
	} else if err != nil {
		return holder, nil, fmt.Errorf("cannot read the TLS files in %s (%w); `%s` makes them", dir, err, r.command)
	}
	authority = x509.NewCertPool()
	if !authority.AppendCertsFromPEM(authorityPEM) {
		return holder, nil, fmt.Errorf("%s holds no certificate; copy it again from the folder that `gaggle certs` made", filepath.Join(dir, r.authority.certificate))
	}
	if _, err := holder.Leaf.Verify(x509.VerifyOptions{Roots: authority, DNSName: r.dnsName, KeyUsages: r.uses[:1]}); err != nil {
		return holder, nil, fmt.Errorf("%s is not valid under %s (%w); `%s` makes new files", filepath.Join(dir, r.own.certificate), r.authority.certificate, err, r.command)
	}
	return holder, authority, nil
}
