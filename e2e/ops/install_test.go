//go:build unix

package ops

import (
	"debug/elf"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// newInstallSite has no binary but those that its test installs.
func newInstallSite(t *testing.T) *site {
	if os.Getenv("GAGGLE_TEST_ALL") == "" {
		t.Skip("it builds gaggle again; set GAGGLE_TEST_ALL=1 to run it")
	}
	return newSite(t).with("GAGGLE=")
}

func assertWorks(s *site, gaggle, cluster string) {
	s.t.Helper()
	assert.Equal(s.t, "validation error 0.324\n", s.mustRun(gaggle, "train"))
	assert.Equal(s.t, "gaggle version v1.2.0-rc1\n", s.mustRun(gaggle, "--version"))
	node := s.list("")[0]
	s.mustRun(cluster, "start")
	assert.True(s.t, isOpen(node))
	s.mustRun(cluster, "stop")
}

func TestArchiveAndPackage(t *testing.T) {
	s := newInstallSite(t)
	t.Parallel()
	// With the paths left in, only the packages that use the network are compiled again.
	gaggletest.Binary(t)
	flags := "GOFLAGS=" + strings.TrimSpace(s.mustRun("go", "env", "GOFLAGS")) + " -trimpath=false"
	dist := s.command(flags, "VERSION=v1.2.0-rc1", "TARGETS="+runtime.GOOS+"/"+runtime.GOARCH, "DIST=dist", "bash", filepath.Join(gaggletest.Root(), "scripts/dev/dist.sh"))
	out, err := dist.CombinedOutput()
	require.NoError(t, err, "%s", out)

	name := "gaggle_v1.2.0-rc1_" + runtime.GOOS + "_" + runtime.GOARCH
	s.mustRun("tar", "-xzf", "dist/"+name+".tar.gz")
	assertWorks(s, s.path(name+"/gaggle"), s.path(name+"/scripts/cluster.sh"))
	if runtime.GOOS != "linux" {
		return
	}
	program, err := elf.Open(s.path(name + "/gaggle"))
	require.NoError(t, err)
	defer program.Close()
	assert.Nil(t, program.Section(".interp"), "the program is not static")
	assert.Equal(t, 2, strings.Count(s.mustRun("sh", "-c", "cd dist && sha256sum -c SHA256SUMS"), ": OK"))

	deb, dpkg := "dist/gaggle_v1.2.0-rc1_"+runtime.GOARCH+".deb", gaggletest.Program(t, "dpkg-deb")
	assert.Equal(t, "1.2.0~rc1\n", s.mustRun(dpkg, "--field", deb, "Version"))
	s.mustRun(dpkg, "--extract", deb, "root")
	assertWorks(s, s.path("root/usr/bin/gaggle"), s.path("root/usr/bin/gaggle-cluster"))
	for _, file := range []string{
		"lib/systemd/system/gaggle-compute@.service", "lib/systemd/system/gaggle-coordinator.service", "etc/default/gaggle",
		"lib/systemd/system/gaggle-site.service", "etc/default/gaggle-site",
		"usr/share/bash-completion/completions/gaggle", "usr/share/zsh/vendor-completions/_gaggle", "usr/share/gaggle/scripts/slurm.sh",
	} {
		assert.FileExists(t, s.path("root/"+file))
	}
	assert.Regexp(t, `(?m)^drwxr-xr-x .* \./etc/gaggle/$`, s.mustRun(dpkg, "--contents", deb), "the services' users must reach their TLS files")
}

func TestGoInstall(t *testing.T) {
	s := newInstallSite(t)
	t.Parallel()
	gaggletest.Binary(t) // After it, there is only linking to do.
	out, err := s.command("GOBIN="+s.path("installed"), "go", "install", "-C", gaggletest.Root(), "./cmd/gaggle").CombinedOutput()
	require.NoError(t, err, "%s", out)
	assert.Equal(t, "validation error 0.324\n", s.mustRun(s.path("installed/gaggle"), "train"))
}

func TestBashCompletion(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const complete = `source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gaggle "$1"; echo "${COMPREPLY[*]}"`
	for line, want := range map[string]string{
		"co":                     "compute coordinator",
		"si":                     "site",
		"site --with":            "--withhold",
		"nodes s":                "set shutdown",
		"train letters --rou":    "--rounds",
		"nodes ping --coo":       "--coordinator",
		"train ":                 "",
		"split --out made -- --": "--out",
	} {
		command := []string{"bash", "-c", complete, filepath.Join(gaggletest.Root(), "packaging/completion/gaggle.bash"), gaggletest.Binary(t)}
		got := strings.TrimSpace(s.mustRun(append(command, strings.Split(line, " ")...)...))
		if strings.HasSuffix(line, "--") {
			assert.Contains(t, got, want, line)
		} else {
			assert.Equal(t, want, got, line)
		}
	}
	assert.NoDirExists(t, s.path("made"))
}
