//go:build unix

package ops

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gaggle/gaggle/internal/dev/gaggletest"
)

// A unit is the text of a service's file. Its command is run as systemd would, but on a free port of loopback.
type unit string

func readUnit(t *testing.T, name string) unit {
	text, err := os.ReadFile(filepath.Join(gaggletest.Root(), "packaging/systemd", name))
	require.NoError(t, err)
	return unit(text)
}

func (u unit) values(key string) (values []string) {
	for _, match := range regexp.MustCompile(`(?m)^`+key+`=(.*)$`).FindAllStringSubmatch(string(u), -1) {
		values = append(values, strings.Fields(match[1])...)
	}
	return values
}

func (u unit) start(t *testing.T, dir string, settings ...string) *gaggletest.Process {
	command := strings.NewReplacer("/usr/bin/gaggle", `"$0"`, "%i", "${COORDINATOR_PORT}").Replace(strings.Join(u.values("ExecStart"), " "))
	return gaggletest.Start(t, dir, "env", slices.Concat(u.values("Environment"), []string{"COORDINATOR_PORT=0", "GAGGLE_BIND=127.0.0.1"}, settings,
		[]string{"sh", "-c", "ulimit -c " + u.values("LimitCORE")[0] + "; exec " + command, gaggletest.Binary(t)})...)
}

func (u unit) restartsAfter(status int) bool {
	return status != 0 && !slices.Contains(u.values("RestartPreventExitStatus"), strconv.Itoa(status))
}

func TestServicesRestartAfterACrashAndNotOnABadSetting(t *testing.T) {
	t.Parallel()
	shared := []string{"GAGGLE_TLS=nowhere", "GAGGLE_TLS=spoiled", "GAGGLE_ROOT=nowhere", "GAGGLE_ALLOW=everyone"}
	for name, bad := range map[string][]string{
		"gaggle-compute@.service": {"LOAD=2"},
		"gaggle-coordinator.service": {
			"GAGGLE_CHECKPOINT=/dev/null/saved", "GAGGLE_OUT=/dev/null/models",
			"GAGGLE_HTTP=0 GAGGLE_STATE=/dev/null/state", "GAGGLE_HTTP=0 GAGGLE_STATE=state GAGGLE_NODES=nowhere",
		},
	} {
		u, dir := readUnit(t, name), t.TempDir()
		succeeded(t, gaggletest.Gaggle(t, dir, "certs", "spoiled"))
		require.NoError(t, os.WriteFile(filepath.Join(dir, "spoiled/ca.pem"), nil, 0o644))
		for _, settings := range append(bad, shared...) {
			status := u.start(t, dir, strings.Fields(settings)...).Wait()
			assert.False(t, status == 0 || u.restartsAfter(status), "%s with %s exits %d", name, settings, status)
		}

		server := u.start(t, dir)
		port := server.Await(`msg=listening.* port=(\d+)`)[1]
		assert.True(t, u.restartsAfter(u.start(t, dir, "COORDINATOR_PORT="+port).Wait()), "%s on a port that is in use", name)
		// Go's runtime ends the process on this signal as it does on a panic or when memory runs out.
		server.Signal(syscall.SIGABRT)
		assert.True(t, u.restartsAfter(server.Wait()), "%s after a crash", name)
	}
}

func TestTheSiteServiceIsAsConfinedAsTheOthers(t *testing.T) {
	t.Parallel()
	u, other := readUnit(t, "gaggle-site.service"), readUnit(t, "gaggle-coordinator.service")
	_, confinement, found := strings.Cut(string(other), "\nRestart=")
	require.True(t, found)
	assert.Subset(t, strings.Split(string(u), "\n"), strings.Split("Restart="+confinement, "\n"))
	assert.Equal(t, []string{"any"}, u.values("SocketBindDeny"))
	assert.NotEqual(t, other.values("User"), u.values("User"), "a node could read the site's tables")
}

func TestTheSiteServiceJoinsAndRestartsOnlyAfterACrash(t *testing.T) {
	t.Parallel()
	u, dir := readUnit(t, "gaggle-site.service"), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "rows.csv"), []byte("name,phone,age,ill\na,1,30,no\nb,2,60,yes\n"), 0o644))
	coordinator := gaggletest.Serve(t, dir, "coordinator", "0", "2", "--bind", "127.0.0.1", "--http", "0", "--state", "state")

	// These are the examples of the settings file, with this test's table and coordinator.
	var settings []string
	for _, example := range regexp.MustCompile(`(?m)^#([A-Z_]+=.*)$`).FindAllStringSubmatch(string(readUnit(t, "default-site")), -1) {
		if !strings.HasPrefix(example[1], "GAGGLE_TLS=") {
			settings = append(settings, example[1])
		}
	}
	settings = slices.Clip(append(settings, "TABLES=patients=rows.csv visits=rows.csv", "GAGGLE_JOIN="+coordinator.Address()))
	for _, bad := range []string{"TABLES=", "TABLES=patients=nowhere.csv", "GAGGLE_JOIN=", "GAGGLE_TLS=nowhere", "GAGGLE_WITHHOLD=nothing", "GAGGLE_MIN_COUNT=few"} {
		status := u.start(t, dir, append(settings, bad)...).Wait()
		assert.False(t, status == 0 || u.restartsAfter(status), "with %s it exits %d", bad, status)
	}

	service := u.start(t, dir, settings...)
	service.Await(`msg=joined .*id=cleveland`)
	assert.Contains(t, service.Output(), "table=visits columns=age,ill")
	service.Signal(syscall.SIGABRT)
	assert.True(t, u.restartsAfter(service.Wait()), "after a crash")
}
