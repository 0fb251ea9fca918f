//go:build unix

package ops

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// newRemoteSite reaches 127.0.0.1 through an sshd of its own, whose home folder is home.
func newRemoteSite(t *testing.T) (s *site, home string) {
	sshd := gaggletest.Program(t, "sshd")
	gaggletest.Program(t, "ssh")
	if os.Geteuid() == 0 && runtime.GOOS == "linux" {
		// Only root's sshd needs it, and normally the service makes it.
		require.NoError(t, os.MkdirAll("/run/sshd", 0o755))
	}
	home, port := t.TempDir(), quietPort(t)
	fill := strings.NewReplacer("DIR", home, "PORT", port, "SOCKETS", socketDir(t))
	put := func(name, text string) {
		require.NoError(t, os.WriteFile(filepath.Join(home, name), []byte(fill.Replace(text)), 0o600))
	}
	for _, key := range []string{"host_key", "user_key"} {
		succeeded(t, gaggletest.Run(t, home, gaggletest.Program(t, "ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key))
	}
	hostKey, err := os.ReadFile(filepath.Join(home, "host_key.pub"))
	require.NoError(t, err)
	put("known_hosts", "[127.0.0.1]:PORT "+string(hostKey))
	// The forced command stands for a login shell that talks, and has a PATH of its own.
	put("sshd_config", `ListenAddress 127.0.0.1:PORT
HostKey DIR/host_key
AuthorizedKeysFile DIR/user_key.pub
PidFile none
StrictModes no
PasswordAuthentication no
KexAlgorithms curve25519-sha256
SetEnv HOME=DIR
ForceCommand printf 'Welcome!'; PATH=DIR/bin:$PATH; exec sh -c "$SSH_ORIGINAL_COMMAND"
`)
	put("ssh config", `Port PORT
IdentityFile DIR/user_key
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile DIR/known_hosts
BatchMode yes
ControlPath SOCKETS/ssh
`)
	gaggletest.Start(t, home, sshd, "-D", "-e", "-f", filepath.Join(home, "sshd_config")).Await("Server listening")
	// Sessions share one connection, since logging in would be most of these tests' work.
	gaggletest.Start(t, home, "ssh", "-F", "ssh config", "-M", "-N", "-o", "PermitLocalCommand=yes", "-o", "LocalCommand=echo connected", "127.0.0.1").Await("connected\n")

	s = newSite(t)
	s.env = append(s.env, fmt.Sprintf("SSH=ssh -F '%s/ssh config'", home), "GAGGLE_SSH_HOSTS=127.0.0.1")
	return s, home
}

// useSmallGaggle saves copying the whole program, for tests that are not about that.
func (s *site) useSmallGaggle() {
	s.env = append(s.env, "GAGGLE="+s.write("small gaggle", fmt.Sprintf("#!/bin/sh\nexec '%s' \"$@\"\n", gaggletest.Binary(s.t))))
}

const remoteBinary = "run dir/hosts/127.0.0.1/gaggle"

func TestClusterOverSSH(t *testing.T) {
	t.Parallel()
	s, _ := newRemoteSite(t)
	s.usePython()
	s.writeLetters()
	gaggle := gaggletest.Binary(t)
	s.mustRun(gaggle, "certs", "my keys")
	s.env = append(s.env, "GAGGLE_TLS=my keys", "GAGGLE_VERBOSE=true")
	nodes := s.list(",0,go,tls", ",0,python")

	assert.Equal(t, 1, strings.Count(s.mustCluster("start").Stderr, "copying gaggle"))
	s.mustRun("cmp", gaggle, remoteBinary)
	assert.NoFileExists(t, s.path("run dir/hosts/127.0.0.1/tls/ca-key.pem"))
	key, err := os.Stat(s.path("run dir/hosts/127.0.0.1/tls/node-key.pem"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), key.Mode())
	assert.Equal(t, "validation error 0.324\n", s.mustRun(gaggle, "train", "letters", "--nodes", "my nodes.txt", "--tls", "my keys"))
	assert.Contains(t, s.mustCluster("logs", nodes[0]).Stdout, "msg=trained", "GAGGLE_VERBOSE reaches the node")

	assert.NotContains(t, s.mustCluster("swap", nodes[1], "go", "--data", "letters").Stderr, "copying")
	running := s.status()
	assert.Equal(t, "go", running[nodes[1]].kind)

	// Another build takes the place of the one that is running.
	s.mustRun("sh", "-c", `cp "$0" newer && echo >>newer`, gaggle)
	assert.Contains(t, s.with("GAGGLE=./newer").mustCluster("start").Stderr, "copying gaggle")
	s.mustRun("cmp", "newer", remoteBinary)
	assert.Equal(t, running, s.status())

	// A host that cannot be reached is not forgotten.
	failed(t, s.with("SSH=false").cluster("stop"), nodes[0]+" may still be running")
	s.mustCluster("stop")
	assertClosed(t, nodes...)
}

func TestHostWithoutTheFolderUsesItsHome(t *testing.T) {
	t.Parallel()
	s, home := newRemoteSite(t)
	s.useSmallGaggle()
	node := s.list("")[0]
	failed(t, s.with("SSH=false").cluster("start"), "cannot work on 127.0.0.1 over ssh", "could not start: "+node)

	assert.Contains(t, s.with("GAGGLE_REMOTE_DIR="+s.path("missing")).mustCluster("start").Stderr, "so its nodes run in "+home)
	assert.FileExists(t, filepath.Join(home, remoteBinary))
	assert.Contains(t, s.mustCluster("stop").Stderr, node+" stopped")
}

func TestHostOfAnotherKind(t *testing.T) {
	t.Parallel()
	s, home := newRemoteSite(t)
	node := s.list("")[0]
	require.NoError(t, os.Mkdir(filepath.Join(home, "bin"), 0o755))
	require.NoError(t, os.Symlink(s.write("uname", "#!/bin/sh\necho NetBSD aarch64\n"), filepath.Join(home, "bin", "uname")))
	failed(t, s.cluster("start"), "127.0.0.1 is netbsd_arm64", "make dist")

	s.write("gaggle_v1_netbsd_arm64/gaggle", fmt.Sprintf("#!/bin/sh\necho from the archive\nexec '%s' \"$@\"\n", gaggletest.Binary(t)))
	require.NoError(t, os.Mkdir(s.path("dist"), 0o755))
	s.mustRun("tar", "-czf", "dist/gaggle_v1_netbsd_arm64.tar.gz", "gaggle_v1_netbsd_arm64")
	s.mustCluster("start")
	assert.Contains(t, s.read(stem(node)+".log"), "from the archive")
}

func TestSwapChecksInPlaceBehindAFirewall(t *testing.T) {
	t.Parallel()
	s, _ := newRemoteSite(t)
	s.useSmallGaggle()
	s.writeLetters()
	node := s.list("")[0]
	s.mustCluster("start")

	// This gaggle reaches no port but the listed one.
	walled := s.with("GAGGLE=" + s.write("walled", fmt.Sprintf(`#!/bin/sh
case $* in *%s) ;; "nodes ping "*) echo down; exit 1 ;; esac
exec '%s' "$@"
`, node, gaggletest.Binary(t))))
	assert.Contains(t, walled.mustCluster("swap", node, "go", "--data", "letters").Stderr, "is checked after the swap")

	require.NoError(t, os.Mkdir(s.path("no data"), 0o755))
	failed(t, walled.with("GAGGLE_REMOTE_DIR="+s.path("no data")).cluster("swap", node, "go", "--data", "letters"), "failed the check", node+" is go again")
	s.mustRun(gaggletest.Binary(t), "doctor", "my nodes.txt", "--data", "letters")
}

func TestSSHMayBeAnyCommandThatTakesAHost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.useSmallGaggle()
	node := s.list("")[0]
	s.env = append(s.env, "GAGGLE_SSH_HOSTS=127.0.0.1", "SSH="+s.write("my ssh", "#!/bin/sh\n[ \"$1\" = 127.0.0.1 ] && shift && exec \"$@\"\n"))
	assert.Contains(t, s.mustCluster("start").Stderr, "copying gaggle")
	s.mustCluster("stop")
	assertClosed(t, node)
}
