package main

import (
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/gaggle/gaggle/internal/cluster/certs"
	"github.com/gaggle/gaggle/internal/learn/params"
)

const maxCertificateDays = 36500

func certsCommand() *cli.Command {
	return &cli.Command{
		Name:      "certs",
		Usage:     "make the files for mutual TLS between Go nodes, or between sites and their coordinator",
		ArgsUsage: "DIR",
		Description: `Writes a new authority (ca.pem, ca-key.pem) and a member's certificate (node.pem,
node-key.pem) to DIR. They name no host, so they work at any address. Nothing is overwritten.
Sites have an authority of their own, which --coordinator makes, and a certificate each.

Examples:
   gaggle certs tls                  then copy all but ca-key.pem to each machine
   gaggle compute 9091 0 --tls tls
   gaggle certs tls-rack4 --ca tls   another key for the same cluster
   gaggle certs head --coordinator   the sites' authority, and their coordinator's key
   gaggle certs va --site va --ca head   then send the folder va to that site`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "ca", Usage: "sign with the authority in `DIR` and make no new one"},
			&cli.BoolFlag{Name: "coordinator", Usage: "make the files that a coordinator shows to sites", DisableDefaultText: true},
			&cli.StringFlag{Name: "site", Usage: "make the files of the site with this `ID`; it needs --ca"},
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
	role, err := roleOf(c)
	if err != nil {
		return err
	}
	if authority := c.String("ca"); authority != "" {
		var expires time.Time
		if expires, err = role.add(dir, authority, lifetime); err == nil && lifetime-time.Until(expires) > time.Hour {
			fmt.Fprintf(c.App.ErrWriter, "warning: the certificate expires with its authority, on %s\n", expires.Format(time.DateOnly))
		}
	} else {
		err = role.create(dir, lifetime)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(c.App.Writer, "Wrote %s. %s\n", dir, role.advice)
	return err
}

// A certificateRole is whom the files are for.
type certificateRole struct {
	create func(dir string, lifetime time.Duration) error
	add    func(dir, authorityDir string, lifetime time.Duration) (time.Time, error)
	advice string
}

func roleOf(c *cli.Context) (role certificateRole, err error) {
	id := c.String("site")
	switch badID := params.CheckName(id); {
	case c.Bool("coordinator") && c.IsSet("site"):
		return role, misuse(c, "--site does not go with --coordinator")
	case c.Bool("coordinator"):
		return certificateRole{certs.CreateForSites, certs.AddCoordinator, fmt.Sprintf(
			"Start the coordinator with --tls DIR, and make each site's files with --site ID --ca DIR.\nWhoever has %s can pose as any site or as the coordinator, so it goes to no site.", certs.SiteAuthorityKeyFile)}, nil
	case !c.IsSet("site"):
		return certificateRole{certs.Create, certs.AddMember, fmt.Sprintf(
			"Copy %s, %s and %s to each machine and start gaggle there with --tls DIR.\nNo machine needs %s, which only signs further keys.",
			certs.AuthorityFile, certs.MemberFile, certs.MemberKeyFile, certs.AuthorityKeyFile)}, nil
	case badID != nil:
		return role, misuse(c, "--site %v", badID)
	case c.String("ca") == "":
		return role, misuse(c, "--site needs --ca DIR, the folder that 'gaggle certs DIR --coordinator' wrote")
	}
	return certificateRole{
		add: func(dir, authorityDir string, lifetime time.Duration) (time.Time, error) {
			return certs.AddSite(dir, authorityDir, id, lifetime)
		},
		advice: fmt.Sprintf("Send the folder to site %s alone, and start 'gaggle site' there with --tls DIR.", id),
	}, nil
}
