package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/cluster/certs"
)

const maxCertificateDays = 36500

func certsCommand() *cli.Command {
	return &cli.Command{
		Name:      "certs",
		Usage:     "make the files for mutual TLS between Go nodes",
		ArgsUsage: "DIR",
		Description: `Writes a new authority (ca.pem, ca-key.pem) and a member's certificate (node.pem,
node-key.pem) to DIR. They name no host, so they work at any address. Nothing is overwritten.

Examples:
   gaggle certs tls                  then copy all but ca-key.pem to each machine
   gaggle compute 9091 0 --tls tls
   gaggle certs tls-rack4 --ca tls   another key for the same cluster`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "ca", Usage: "sign with the authority in `DIR` and make no new one"},
			&cli.IntFlag{Name: "days", Value: 3650, Usage: "let the certificates expire after `N` days"},
		},
		Action: withArgs(1, 1, makeCerts),
	}
}

func makeCerts(c *cli.Context) error {
	dir, days := c.Args().First(), c.Int("days")
	if days < 1 || days > maxCertificateDays {
		return misuse(c, "--days must be from 1 to %d", maxCertificateDays)
	}
	lifetime := time.Duration(days) * 24 * time.Hour
	var err error
	if authority := c.String("ca"); authority != "" {
		var expires time.Time
		if expires, err = certs.AddMember(dir, authority, lifetime); err == nil && lifetime-time.Until(expires) > time.Hour {
			fmt.Fprintf(c.App.ErrWriter, "warning: the certificate expires with its authority, on %s\n", expires.Format(time.DateOnly))
		}
	} else {
		err = certs.Create(dir, lifetime)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.App.Writer, "Wrote %s. Copy %s, %s and %s to each machine and start gaggle there with --tls DIR.\nNo machine needs %s, which only signs further keys.\n",
		dir, certs.AuthorityFile, certs.MemberFile, certs.MemberKeyFile, certs.AuthorityKeyFile)
	return err
}
